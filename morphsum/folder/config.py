"""`config.json` and the fitted state: all that it takes to encode text as a model's training did."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import morphsum
from morphsum import registry
from morphsum.errors import ModelError, PluginError, SettingsError
from morphsum.folder.files import CONFIG, read_file, reading, replace_files, state_file
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import UNREWARDED
from morphsum.settings import Settings

FORMAT = 4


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


def config_files(
    prep: Preprocessor, settings: Settings, others: Mapping[str, bytes], **facts: Any
) -> dict[str, bytes]:
    """The fitted state, `others`, and a config.json that holds their checksums and the `facts`."""
    learned = prep.language.state()
    states = ({"language": learned} if learned else {}) | prep.states()
    files = {state_file(name): state for name, state in states.items()} | dict(others)
    config = {"format": FORMAT, "morphsum": morphsum.__version__, "settings": settings.flat(), **facts}
    config |= {"fitted": list(states), "sha256": {name: _sha256(content) for name, content in files.items()}}
    return files | {CONFIG: _to_json(config | describe_plugins(prep)).encode()}


def save_config(folder: Path, prep: Preprocessor, settings: Settings) -> None:
    replace_files(folder, config_files(prep, settings, {}))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _to_json(config: dict[str, Any]) -> str:
    lines = (f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in config.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def check_format(name: object, config: Mapping[str, Any]) -> None:
    if config["format"] > FORMAT:
        raise ModelError(
            f"{name} has format {config['format']}, from morphsum {config['morphsum']}; "
            f"this version reads up to format {FORMAT}. Upgrade morphsum."
        )


def read_config(folder: Path) -> dict[str, Any]:
    with reading(folder / CONFIG):
        config: dict[str, Any] = json.loads(read_file(folder, CONFIG))
        check_format(folder, config)
    return config


def read_checked(folder: Path, config: Mapping[str, Any], name: str) -> bytes:
    """A file, which must have the checksum that the config records for it, if any."""
    with reading(folder / name):
        content = read_file(folder, name)
        if not content:
            raise ValueError("it is empty")
        if config.get("sha256", {}).get(name) not in (None, _sha256(content)):
            raise ValueError(f"its checksum is not the one in {CONFIG}")
    return content


def load_config(folder: Path, config: Mapping[str, Any] | None = None) -> tuple[Preprocessor, Settings]:
    """`config` is the folder's own, if it has been read already."""
    config = config or read_config(folder)
    with reading(folder / CONFIG) as path:
        states = {name: read_checked(folder, config, state_file(name)) for name in config["fitted"]}
        try:
            # A reward or penalty that the format lacks is off.
            settings = Settings().updated(UNREWARDED | config["settings"])
            # Not `registry.language`, which would take the name for a path.
            language = (
                registry.learned_language(states["language"])
                if "language" in states
                else registry.registered_language(config["language"])
            )
            prep = preprocessor(language, config["encoding"], config["features"], settings.text.options)
        except PluginError as error:
            raise PluginError(f"{folder} needs a plugin that cannot be used. {error}") from error
        except SettingsError as error:
            raise ModelError(f"{path} holds a setting that cannot be used. {error}") from error
        for name, component in prep.components.items():
            if name in states:
                with reading(folder / state_file(name)):
                    component.restore(states[name])
        _check_drift(folder, config, prep)
    return prep, settings


def _check_drift(folder: Path, config: Mapping[str, Any], prep: Preprocessor) -> None:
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
