"""The model folder: JSON, safetensors and the plugins' fitted state, with no pickle or import path."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch.overrides import TorchFunctionMode

import morphsum
from morphsum.atomic import replace_file
from morphsum.errors import ModelError, MorphsumError
from morphsum.ids.vocabulary import Vocabulary
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.registry import LANGUAGE_FILE
from morphsum.settings import Settings

FORMAT = 2
CONFIG, VOCABULARY, WEIGHTS = "config.json", "vocabulary.json", "model.safetensors"
CARD, LOG = "README.md", "metrics.jsonl"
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
        stored = self.vocabulary.to_json(), _weights(self.network, torch.float32)
        return _unpickle, (self.preprocessor, self.settings, *stored, self.card, self.validation)


def _unpickle(prep: Preprocessor, settings: Settings, tokens: str, weights: bytes, *facts: Any) -> Model:
    vocabulary = Vocabulary.from_json(tokens)
    network = _blank_network(vocabulary, settings)
    network.load_state_dict(safetensors.torch.load(weights))
    return Model(prep, settings, vocabulary, network, *facts)


def _weights(network: PointerGenerator, dtype: torch.dtype) -> bytes:
    return safetensors.torch.save(
        {name: value.to("cpu", dtype).contiguous() for name, value in network.state_dict().items()}
    )


class _Uninitialised(TorchFunctionMode):
    """Skips drawing weights that a file will replace. The meta device would import torch's compiler."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func in (torch.nn.init.normal_, torch.nn.init.uniform_, torch.nn.init.kaiming_uniform_):
            return kwargs["tensor"]
        return func(*args, **kwargs or {})


def _blank_network(vocabulary: Vocabulary, settings: Settings) -> PointerGenerator:
    _survive_forks()
    with torch.random.fork_rng(devices=[]), _Uninitialised():
        return PointerGenerator(vocabulary.sizes, settings.model).eval()


@cache
def _survive_forks() -> None:
    """OpenMP's threads are not copied by a fork, and a child that asks for them waits forever."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def describe_plugins(prep: Preprocessor) -> dict[str, Any]:
    """The plugins' names and revisions, and how they encode the language's sample."""
    sample = prep.encode(prep.language.sample)
    categorical = {name: sample.features[name] for name, width in prep.columns.items() if width is None}
    return {
        "language": prep.language.name,
        "encoding": prep.encoding_name,
        "features": list(prep.features),
        "revisions": prep.revisions,
        "sample": prep.language.sample,
        "encoded": {"tokens": sample.tokens, **sample.factors, **categorical},
    }


def model_files(config: Mapping[str, Any]) -> list[str]:
    """The files that the model with this config.json cannot be loaded without."""
    fitted = [LANGUAGE_FILE if name == "language" else f"{name}.bin" for name in config["fitted"]]
    return [CONFIG, VOCABULARY, *fitted, WEIGHTS]


def save_config(folder: Path, prep: Preprocessor, settings: Settings, **facts: Any) -> None:
    states = prep.states()
    for name, state in states.items():
        replace_file(folder / f"{name}.bin", state)
    if learned := prep.language.state():
        replace_file(folder / LANGUAGE_FILE, learned)
    config = {"format": FORMAT, "morphsum": morphsum.__version__, "settings": settings.flat(), **facts}
    replace_file(
        folder / CONFIG,
        _to_json(
            config | {"fitted": ["language"] * bool(learned) + list(states)} | describe_plugins(prep)
        ).encode(),
    )


def _to_json(config: dict[str, Any]) -> str:
    lines = (f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in config.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def save_model(folder: Path, model: Model, half: bool = False, **facts: Any) -> None:
    """With `half`, the weights are stored in 16 bits. `facts` are added to config.json."""
    replace_file(folder / WEIGHTS, _weights(model.network, torch.float16 if half else torch.float32))
    replace_file(folder / VOCABULARY, model.vocabulary.to_json().encode())
    save_config(folder, model.preprocessor, model.settings, **facts)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Turns whatever a missing or damaged file raises into a ModelError."""
    try:
        yield path
    except MorphsumError:
        raise
    except FileNotFoundError as error:
        raise ModelError(f"{path} is missing. Copy the whole model folder.") from error
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:200]
        raise ModelError(f"{path} is damaged or from another model ({reason}). Copy it again.") from error


def check_format(name: object, config: Mapping[str, Any]) -> None:
    if config["format"] > FORMAT:
        raise ModelError(
            f"{name} has format {config['format']}, from morphsum {config['morphsum']}; "
            f"this version reads up to format {FORMAT}. Upgrade morphsum."
        )


def load_config(folder: Path) -> tuple[Preprocessor, Settings]:
    with reading(folder / CONFIG) as path:
        config = json.loads(path.read_bytes())
        check_format(folder, config)
        settings = Settings().updated(config["settings"])
        prep = preprocessor(
            folder if "language" in config["fitted"] else config["language"],
            config["encoding"],
            config["features"],
            settings.text.options,
        )
        for name, component in prep.components.items():
            if name in config["fitted"]:
                with reading(folder / f"{name}.bin") as state:
                    component.restore(state.read_bytes())
        _check_drift(folder, config, prep)
    return prep, settings


def _check_drift(folder: Path, config: dict[str, Any], prep: Preprocessor) -> None:
    way_out = "Install the versions that it was trained with, or train it again."
    for name, revision in prep.revisions.items():
        if config["revisions"][name] != revision:
            raise ModelError(
                f"{folder} needs revision {config['revisions'][name]} of its {name.replace('-', ' ')} "
                f"plugin, and revision {revision} is installed. {way_out}"
            )
    sample = prep.encode(config["sample"])
    columns = {"tokens": sample.tokens, **sample.factors, **sample.features}
    for name, recorded in config["encoded"].items():
        if columns[name] != recorded:
            raise ModelError(
                f"A dictionary, stemmer or parser has changed since {folder} was trained: "
                f"its sample text now gives other {name}. {way_out}"
            )


def load_model(folder: Path) -> Model:
    prep, settings = load_config(folder)
    with reading(folder / VOCABULARY) as path:
        vocabulary = Vocabulary.from_json(path.read_text("utf-8"))
    network = _blank_network(vocabulary, settings)
    with reading(folder / WEIGHTS) as path:
        network.load_state_dict(safetensors.torch.load(path.read_bytes()))
    return Model(prep, settings, vocabulary, network, _card(folder), _validation(folder))


def _card(folder: Path) -> str:
    try:
        return (folder / CARD).read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def _validation(folder: Path) -> dict[str, float] | None:
    """A saved copy has it in config.json, a training folder in its log. A damaged one stops nothing."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        saved = "validation" in config
        lines = [json.dumps(config["validation"])] if saved else (folder / LOG).read_text("utf-8").split("\n")
    except (OSError, ValueError):
        return None
    found = []
    for line in lines:
        with suppress(ValueError, LookupError, TypeError):
            record = json.loads(line)
            found.append({name: float(record[name]) for name in ("step", *_ROUGE)})
    return max(found, key=lambda scores: sum(scores[name] for name in _ROUGE), default=None)
