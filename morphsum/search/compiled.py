"""The search's own step, compiled to native code for one article at a time.

In PyTorch a step for one article is some 300 calls, and nearly all of its time is their overhead.
"""

import copy
import hashlib
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import platformdirs
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional

from morphsum.errors import SettingsError
from morphsum.model.decoder import State
from morphsum.model.network import PointerGenerator
from morphsum.search.constraints import Progress
from morphsum.search.endings import Endings
from morphsum.search.step import Articles, Beam, Search

Step = Callable[[Articles, Beam, int], tuple[Beam, Endings]]

#: Only this many compiled steps stay in the cache, the ones used last.
_KEPT = 8
#: The compiler takes a length of 1 for a constant, also in a part of a tensor.
_SPARE_HISTORY = 4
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


class Compiled:
    """It is compiled for the first search of one article that it meets, and serves all that are alike."""

    def __init__(self, network: PointerGenerator) -> None:
        self._network = network
        self._kind: tuple[object, ...] | None = None

    def start(self, search: Search, articles: Articles, beam: Beam) -> tuple[Step, Beam] | None:
        """The step and its first beam, unless this search is not of the kind that was compiled."""
        if len(articles.number) > 1 or articles.runs or articles.prefix:
            return None
        kind, beam = _kind(search, beam), _widened(beam, search.width)
        if self._kind is None:
            self._run, self._kind = _load(self._network, search, articles, beam, kind), kind
        if kind != self._kind:
            return None
        fixed, states = _tensors((search.lexicon, articles)), len(State._fields)

        def step(_: Articles, beam: Beam, time: int) -> tuple[Beam, Endings]:
            inputs = [*fixed, *_tensors(beam), torch.tensor(float(time))]
            scores, parents, pieces, *carried, finished, ended, tiers = self._run(inputs)
            after = State(*carried[:states]), Progress(*carried[states:])
            endings = Endings(articles.number, beam.parents, beam.pieces, ended, tiers)
            return Beam(scores, parents, pieces, *after, None, finished), endings

        return step, beam


def _kind(search: Search, beam: Beam) -> tuple[object, ...]:
    """All that a step reads and that is no tensor. Limits and rewards reach it as tensors."""
    settings = search.settings
    rewarded = bool(settings.overlap_reward or settings.novelty_penalty)
    scoring = settings.beam, settings.length_penalty, settings.block_repeats, rewarded
    return scoring, search.width, beam.finished.shape[1], search.lexicon.has_pieces


def _widened(beam: Beam, width: int) -> Beam:
    """A first beam, with the shapes of any later one. All of its hypotheses but one are dead."""
    first = torch.zeros(width, dtype=torch.long)
    copies = (part.index_select(1, first) for part in _tensors(beam)[1:-1])
    scores = functional.pad(beam.scores, (0, width - 1), value=-torch.inf)
    wide: Beam = _refilled(beam, iter([scores, *copies, beam.finished]))
    history = functional.pad(wide.progress.history, (0, _SPARE_HISTORY))
    return wide._replace(progress=wide.progress._replace(history=history))


def _tensors(parts: Sequence[Any]) -> list[Tensor]:
    found = []
    for part in parts:
        if isinstance(part, Tensor):
            found.append(part.contiguous())
        elif isinstance(part, tuple):
            found += _tensors(part)
    return found


def _refilled(parts: Any, tensors: Iterator[Tensor]) -> Any:
    """The inverse of `_tensors`, for named tuples."""
    if isinstance(parts, tuple):
        return type(parts)(*(_refilled(part, tensors) for part in parts))
    return next(tensors) if isinstance(parts, Tensor) else parts


class _FlatStep(nn.Module):
    """`Search.step`, from tensors to tensors."""

    def __init__(self, network: PointerGenerator, search: Search, articles: Articles, beam: Beam) -> None:
        super().__init__()
        self.network, self._search, self._parts = network, search, (search.lexicon, articles, beam)

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        rest = iter(tensors)
        lexicon, articles, beam = (_refilled(part, rest) for part in self._parts)
        search = replace(self._search, network=self.network, lexicon=lexicon)
        beam, endings = search.step(articles, beam, cast(int, next(rest)))
        return [*_tensors(beam), endings.scores, endings.tiers]


def _load(
    network: PointerGenerator, search: Search, articles: Articles, beam: Beam, kind: object
) -> Callable[[list[Tensor]], list[Tensor]]:
    """From the user's cache, where it is put first if need be."""
    from torch._inductor import aoti_load_package

    precision = articles.memory.states.dtype
    weights = safetensors.torch.save(network.state_dict())
    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].glob("*/*.py"))]
    machine = torch.__version__, sorted(torch.cpu.get_capabilities().items())
    facts = kind, precision, network.settings, search.lexicon.first_piece_names_word, machine
    digest = hashlib.sha256(b"".join([weights, *code, repr(facts).encode()])).hexdigest()[:32]
    path = platformdirs.user_cache_path("morphsum") / "compiled" / f"{digest}.pt2"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            _log.info("Compiling the search into %s. This is done once, and takes about a minute.", path)
            plain = copy.deepcopy(network).requires_grad_(False).eval().to(precision)
            _compile(plain, search, articles, beam, path)
        path.touch()
        for old in sorted(path.parent.glob("*.pt2"), key=lambda file: -file.stat().st_mtime)[_KEPT:]:
            old.unlink(missing_ok=True)
        return cast(Callable[[list[Tensor]], list[Tensor]], aoti_load_package(path).loader.run)
    except (OSError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SettingsError(
            f"The search cannot be compiled into {path}: {reason}. It takes a C++ compiler and a folder "
            "that can be written. Provide them, delete that file if it is there, or leave out `compile`."
        ) from error


@torch.inference_mode(False)
@torch.no_grad()
def _compile(network: PointerGenerator, search: Search, articles: Articles, beam: Beam, path: Path) -> None:
    from torch._inductor import aoti_compile_and_package

    lexicon, step = search.lexicon, _FlatStep(network, search, articles, beam)
    inputs = [tensor.clone() for tensor in _tensors((lexicon, articles, beam, torch.tensor(0.0)))]
    # These vary with the article and the headline. The exporter tells which equal sizes are constants.
    sizes = lexicon.slots.shape[1], len(lexicon.entries), len(lexicon.paradigms), 1 + _SPARE_HISTORY
    shapes = [[Dim.AUTO if size in sizes else Dim.STATIC for size in part.shape] for part in inputs]
    program = torch.export.export(step, (inputs,), dynamic_shapes=(shapes,))
    with tempfile.TemporaryDirectory(dir=path.parent) as aside:
        made = Path(aside, path.name)
        aoti_compile_and_package(program, package_path=str(made), inductor_configs=dict(_OPTIONS))
        made.replace(path)
