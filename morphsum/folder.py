"""The model folder: JSON, safetensors and the plugins' fitted state, with no pickle or import path."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from safetensors import SafetensorError

import morphsum
from morphsum.atomic import replace_file
from morphsum.errors import ModelError, MorphsumError
from morphsum.ids.vocabulary import Vocabulary
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.registry import LANGUAGE_FILE
from morphsum.settings import Settings

FORMAT = 1
CONFIG, VOCABULARY, WEIGHTS = "config.json", "vocabulary.json", "model.safetensors"


class Model(NamedTuple):
    preprocessor: Preprocessor
    settings: Settings
    vocabulary: Vocabulary
    network: PointerGenerator


def describe_plugins(prep: Preprocessor) -> dict[str, Any]:
    """The plugins' names and revisions, and how they encode the language's sample."""
    sample = prep.encode(prep.language.sample)
    categorical = {name: sample.features[name] for name, width in prep.columns.items() if width is None}
    return {
        "language": prep.language.name,
        "encoding": prep.encoding_name,
        "features": list(prep.features),
        "revisions": {"language": prep.language.revision}
        | {n: c.revision for n, c in prep.components.items()},
        "sample": prep.language.sample,
        "encoded": {"tokens": sample.tokens, **sample.factors, **categorical},
    }


def save_config(folder: Path, prep: Preprocessor, settings: Settings) -> None:
    states = {name: state for name, component in prep.components.items() if (state := component.state())}
    for name, state in states.items():
        replace_file(folder / f"{name}.bin", state)
    if learned := prep.language.state():
        replace_file(folder / LANGUAGE_FILE, learned)
    config = {"format": FORMAT, "morphsum": morphsum.__version__, "settings": settings.flat()}
    replace_file(
        folder / CONFIG,
        _to_json(
            config | {"fitted": ["language"] * bool(learned) + list(states)} | describe_plugins(prep)
        ).encode(),
    )


def _to_json(config: dict[str, Any]) -> str:
    lines = (f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in config.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def save_model(folder: Path, model: Model, half: bool = False) -> None:
    """With `half`, the weights are stored in 16 bits."""
    dtype = torch.float16 if half else torch.float32
    weights = {
        name: value.to("cpu", dtype).contiguous() for name, value in model.network.state_dict().items()
    }
    replace_file(folder / WEIGHTS, safetensors.torch.save(weights))
    replace_file(folder / VOCABULARY, model.vocabulary.to_json().encode())
    save_config(folder, model.preprocessor, model.settings)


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


def load_config(folder: Path) -> tuple[Preprocessor, Settings]:
    with reading(folder / CONFIG) as path:
        config = json.loads(path.read_bytes())
        if config["format"] > FORMAT:
            raise ModelError(
                f"{folder} has format {config['format']}, from morphsum {config['morphsum']}; "
                f"this version reads up to format {FORMAT}. Upgrade morphsum."
            )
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
    for name, revision in describe_plugins(prep)["revisions"].items():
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
    with torch.random.fork_rng(devices=[]):
        network = PointerGenerator(vocabulary.sizes, settings.model).eval()
    with reading(folder / WEIGHTS) as path:
        network.load_state_dict(safetensors.torch.load(path.read_bytes()))
    return Model(prep, settings, vocabulary, network)
