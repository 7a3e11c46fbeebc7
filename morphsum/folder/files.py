"""A model's files: read only from inside their folder, and replaced all at once."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import morphsum
from morphsum.atomic import sync_folder, write_durably, writing
from morphsum.errors import ModelError, MorphsumError
from morphsum.registry import LANGUAGE_FILE

CONFIG, VOCABULARY, WEIGHTS = "config.json", "vocabulary.json", "model.safetensors"
CARD, LOG = "README.md", "metrics.jsonl"
#: A model is written into the first. Renaming that to the second is the moment when it replaces the old one.
_PARTIAL, _INCOMING = ".incoming.partial", ".incoming"
_FITTED = re.compile(r"language|(?:encoding|feature)-[^/\\:\0]+")


def state_file(name: str) -> str:
    """The file of what "language", or a component such as "encoding-bpe", has learned."""
    if not _FITTED.fullmatch(name):
        raise ModelError(f"{CONFIG} lists {name!r} as fitted, which is not a plugin's name. Copy it again.")
    return LANGUAGE_FILE if name == "language" else f"{name}.bin"


def model_files(config: Mapping[str, Any]) -> list[str]:
    """The files that the model with this config.json cannot be loaded without."""
    return [CONFIG, VOCABULARY, *map(state_file, config["fitted"]), WEIGHTS]


@contextmanager
def reading(path: Path, way_out: str = "Copy it again.") -> Iterator[Path]:
    """Turns whatever a missing or damaged file raises into a ModelError."""
    try:
        yield path
    except MorphsumError:
        raise
    except FileNotFoundError as error:
        raise ModelError(f"{path} is missing. Copy the whole model folder.") from error
    except PermissionError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Change its permissions.") from error
    except Exception as error:  # plugins parse their own state, and `tokenizers` raises a bare Exception
        reason = " ".join(str(error).split())[:200]
        raise ModelError(f"{path} is damaged or from another model ({reason}). {way_out}") from error


def confined(folder: Path, name: str | Path) -> Path:
    """The path of a folder's file, unless it is a link that leads out, a pipe or a device."""
    path = folder / name
    root, target = Path(os.path.realpath(folder)), Path(os.path.realpath(path))
    # The Hub's cache links a snapshot's files to its repository's blobs, or to those of the whole cache.
    repositories = [above.parent for above in root.parents if above.name == "snapshots"]
    homes = [root, *(above / "blobs" for found in repositories for above in (found, found.parent))]
    # Some installers link each of a package's files to their own cache.
    bundled = Path(os.path.normpath(folder)).is_relative_to(Path(morphsum.__file__).parent)
    if not (bundled or any(map(target.is_relative_to, homes))):
        raise ModelError(
            f"{path} is a link to {target}, outside its folder. "
            "If you trust it, copy the folder with its links followed, as `cp -RL` does."
        )
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110 (it never raises)
        raise ModelError(f"{path} is not an ordinary file. Copy the folder again.")
    return path


def read_file(folder: Path, name: str) -> bytes:
    """A file of the model that was saved last, even if it has not been moved into place yet."""
    with suppress(FileNotFoundError):
        return confined(folder, Path(_INCOMING, name)).read_bytes()
    return confined(folder, name).read_bytes()


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """After a crash at any point, `read_file` gives either all the old files or all the new."""
    partial = folder / _PARTIAL
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _move_in(folder)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            for name, content in files.items():
                with writing(folder / name):
                    write_durably(partial / name, content)
            sync_folder(partial)
            partial.rename(folder / _INCOMING)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        sync_folder(folder)
        _move_in(folder)


def _move_in(folder: Path) -> None:
    """The old weights go first and the new come last, so a copy of the visible files is never a mixture."""
    incoming = folder / _INCOMING
    if incoming.is_symlink():
        incoming.unlink()
    if not incoming.exists():
        return
    names = sorted(path.name for path in incoming.iterdir())
    if CONFIG in names:
        if WEIGHTS in names:
            (folder / WEIGHTS).unlink(missing_ok=True)
        for name in _state_files(folder) - set(names):
            (folder / name).unlink(missing_ok=True)
    for name in sorted(names, key=lambda name: (name != CONFIG, name == WEIGHTS)):
        (incoming / name).replace(folder / name)
    sync_folder(folder)
    incoming.rmdir()


def _state_files(folder: Path) -> set[str]:
    """Those of the model in place. A config.json that is damaged, or another program's, lists none."""
    with suppress(ModelError), reading(folder / CONFIG):
        return set(map(state_file, json.loads(confined(folder, CONFIG).read_bytes())["fitted"]))
    return set()
