"""Compiles a function of a network and some tensors to native code, which is kept in the user's cache."""

import hashlib
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import platformdirs
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.export import Dim
lazy from torch._inductor import aoti_compile_and_package, aoti_load_package

from morphsum.errors import SettingsError

#: From the `tensors` of the arguments to those of the results.
type Native = Callable[[list[Tensor]], list[Tensor]]

#: Only this many functions stay in the cache, the ones used last.
_KEPT = 12
_OPTIONS = {
    # Threads would cost more than they save on tensors this small, and so would calling oneDNN.
    "cpp.threads": 1,
    "freezing": True,
    "max_autotune": True,
    "max_autotune_gemm_backends": "CPP",
    "max_autotune_report_choices_stats": False,
    "autotune_num_choices_displayed": 0,
    # A pool of compiling processes would outlive the compilation.
    "compile_threads": 1,
}
_log = logging.getLogger("morphsum")


def tensors(parts: Sequence[Any]) -> list[Tensor]:
    """Those in nested tuples, in order."""
    found = []
    for part in parts:
        if isinstance(part, Tensor):
            found.append(part.contiguous())
        elif isinstance(part, tuple):
            found += tensors(part)
    return found


def refilled(like: Any, values: Iterator[Tensor]) -> Any:
    """The inverse of `tensors`, for a tensor or named tuples."""
    if isinstance(like, tuple):
        return type(like)(*(refilled(part, values) for part in like))
    return next(values) if isinstance(like, Tensor) else like


def native(
    function: Callable[..., Sequence[Any]],
    network: nn.Module,
    example: Sequence[Any],
    varying: Sequence[tuple[Tensor, int]],
    constants: object,
) -> Native:
    """`function(network, *example)`, for arguments of the same shapes but in the `varying` dimensions.

    `constants` stands for all else that the function depends on, besides the weights and morphsum's code.
    """
    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].glob("*/*.py"))]
    facts = function.__name__, constants, torch.__version__, sorted(torch.cpu.get_capabilities().items())
    content = b"".join([safetensors.torch.save(network.state_dict()), *code, repr(facts).encode()])
    folder = platformdirs.user_cache_path("morphsum") / "compiled"
    path = folder / f"{hashlib.sha256(content).hexdigest()[:32]}.pt2"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            _log.info("Compiling into %s. This is done once.", path)
            _compile(_Flat(function, network, example), varying, path)
        path.touch()
        for old in sorted(folder.glob("*.pt2"), key=lambda file: -file.stat().st_mtime)[_KEPT:]:
            old.unlink(missing_ok=True)
        return cast(Native, aoti_load_package(path).loader.run)
    except (OSError, RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SettingsError(
            f"The search cannot be compiled into {path}: {reason}. It takes a C++ compiler and a folder "
            "that can be written. Provide them, delete that file if it is there, or leave out `compile`."
        ) from error


class _Flat(nn.Module):
    def __init__(self, function: Callable[..., Sequence[Any]], network: nn.Module, example: Sequence[Any]):
        super().__init__()
        self.network, self.example, self._function = network, example, function

    def forward(self, values: list[Tensor]) -> list[Tensor]:
        rest = iter(values)
        return tensors(self._function(self.network, *(refilled(part, rest) for part in self.example)))


@torch.inference_mode(False)
@torch.no_grad()
def _compile(flat: _Flat, varying: Sequence[tuple[Tensor, int]], path: Path) -> None:
    example = tensors(flat.example)
    shapes = [{axis: Dim.DYNAMIC for other, axis in varying if other is part} for part in example]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The tensor attributes .*_flat_weights")  # PyTorch's own RNNs do it
        program = torch.export.export(flat, ([part.clone() for part in example],), dynamic_shapes=(shapes,))
    with tempfile.TemporaryDirectory(dir=path.parent) as aside:
        made = Path(aside, path.name)
        aoti_compile_and_package(program, package_path=str(made), inductor_configs=dict(_OPTIONS))
        made.replace(path)
