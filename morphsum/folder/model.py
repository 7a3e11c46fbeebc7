"""A whole model, and how it is saved and loaded."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from morphsum.errors import ModelError
from morphsum.folder.config import config_files, load_config, read_checked, read_config
from morphsum.folder.files import CARD, CONFIG, LOG, VOCABULARY, WEIGHTS, read_file, reading, replace_files
from morphsum.ids.vocabulary import Vocabulary
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import Settings

_ROUGE = ("rouge1", "rouge2", "rougeL")


class Model(NamedTuple):
    preprocessor: Preprocessor
    settings: Settings
    vocabulary: Vocabulary
    network: PointerGenerator
    #: The README.md that it came with.
    card: str = ""
    #: The step and ROUGE scores of its best validation in training.
    validation: Mapping[str, float] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Only content, with no cache or tensor address, so that equal models have equal fingerprints."""
        stored = self.vocabulary.to_json(), safetensors.torch.save(_weights(self.network, torch.float32))
        return _unpickle, (self.preprocessor, self.settings, *stored, self.card, self.validation)


def _unpickle(prep: Preprocessor, settings: Settings, tokens: str, weights: bytes, *facts: Any) -> Model:
    vocabulary = Vocabulary.from_json(tokens)
    network = _network(vocabulary, settings, safetensors.torch.load(weights))
    return Model(prep, settings, vocabulary, network, *facts)


def _weights(network: PointerGenerator, dtype: torch.dtype) -> dict[str, Tensor]:
    return {name: value.to("cpu", dtype).contiguous() for name, value in network.state_dict().items()}


def all_finite(tensors: Mapping[str, Tensor]) -> bool:
    return all(value.isfinite().all() for value in tensors.values())


class _Uninitialised(TorchFunctionMode):
    """Skips drawing weights that a file will replace, and allocates no more than the file can fill.

    The meta device would import torch's compiler.
    """

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self._left = numbers

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func in (torch.nn.init.normal_, torch.nn.init.uniform_, torch.nn.init.kaiming_uniform_):
            return kwargs["tensor"]
        if func in (torch.empty, torch.zeros):
            self._left -= math.prod(args if isinstance(args[0], int) else args[0])
            if self._left < 0:
                raise ValueError(f"it has fewer weights than {CONFIG} and {VOCABULARY} describe")
        return func(*args, **kwargs or {})


def _network(vocabulary: Vocabulary, settings: Settings, weights: Mapping[str, Tensor]) -> PointerGenerator:
    _survive_forks()
    with torch.random.fork_rng(devices=[]), _Uninitialised(sum(map(torch.numel, weights.values()))):
        network = PointerGenerator(vocabulary.sizes, settings.model).eval()
    network.load_state_dict(weights)
    return network


@cache
def _survive_forks() -> None:
    """OpenMP's threads are not copied by a fork, and a child that asks for them waits forever."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def save_model(folder: Path, model: Model, half: bool = False, card: str = "") -> None:
    """Replace the folder's model, if any, all at once. With `half`, the weights are stored in 16 bits."""
    weights = _weights(model.network, torch.float16 if half else torch.float32)
    if not all_finite(weights):
        way_out = "Save it without `half`." if half else "Train it again with a lower learning_rate."
        raise ModelError(f"Some weights would not be finite in {folder}, so nothing was saved. {way_out}")
    vocabulary = {VOCABULARY: model.vocabulary.to_json().encode()}
    files = config_files(model.preprocessor, model.settings, vocabulary, validation=model.validation)
    files[WEIGHTS] = safetensors.torch.save(weights)
    replace_files(folder, files | ({CARD: card.encode()} if card else {}))


def load_model(folder: Path) -> Model:
    config = read_config(folder)
    with reading(folder / WEIGHTS):
        weights = safetensors.torch.load(read_file(folder, WEIGHTS))
    # Its checksum is checked after the weights are read, to catch a model that came in between.
    with reading(folder / VOCABULARY):
        vocabulary = Vocabulary.from_json(read_checked(folder, config, VOCABULARY).decode())
    prep, settings = load_config(folder, config)
    with reading(folder / WEIGHTS):
        network = _network(vocabulary, settings, weights)
    return Model(prep, settings, vocabulary, network, read_text(folder, CARD), _validation(folder, config))


def read_text(folder: Path, name: str) -> str:
    """The card or the log. Generation needs neither, so one that cannot be read is taken as empty."""
    try:
        return read_file(folder, name).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    except OSError, ModelError:
        return ""


def _validation(folder: Path, config: Mapping[str, Any]) -> dict[str, float] | None:
    """The one in the config, or else the best in the log. A damaged one stops nothing."""
    saved = "validation" in config
    lines = [json.dumps(config["validation"])] if saved else read_text(folder, LOG).split("\n")
    found = []
    for line in lines:
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            record = json.loads(line)
            found.append({name: float(record[name]) for name in ("step", *_ROUGE)})
    return max(found, key=lambda scores: sum(scores[name] for name in _ROUGE), default=None)
