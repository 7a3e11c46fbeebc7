"""Guards the output folder against being overwritten, shared by two runs, or resumed with other settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from morphsum.errors import ModelError, SettingsError
from morphsum.folder import CONFIG, LOG, VOCABULARY, WEIGHTS, load_config
from morphsum.folder.files import confined
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import Settings
from morphsum.training.checkpoint import CHECKPOINT


def check_folder(folder: Path, resume: bool, overwrite: bool) -> bool:
    """Whether there is a run to resume. Refuses to train over a model unasked."""
    if resume and overwrite:
        raise SettingsError("Pass --resume or --overwrite, not both.")
    if folder.is_file():
        raise ModelError(f"{folder} is a file. Pass a folder as the output.")
    has_checkpoint = confined(folder, CHECKPOINT).exists()
    # A run that died before its first checkpoint leaves only its log, which is of no use.
    names = [CONFIG, WEIGHTS, VOCABULARY] + [LOG] * (not (folder / CHECKPOINT.parent / CONFIG).exists())
    taken = [name for name in names if (folder / name).exists()]
    if has_checkpoint and not (resume or overwrite):
        raise ModelError(
            f"{folder} already holds a model. Choose another folder, or pass --resume to continue its "
            "training, or --overwrite to replace it."
        )
    if taken and not (has_checkpoint or overwrite):
        raise ModelError(
            f"{folder} already holds {taken[0]} and no checkpoint. Choose another, or pass --overwrite."
        )
    return resume and has_checkpoint


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        (folder / CHECKPOINT.parent).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(confined(folder, CHECKPOINT.parent / "lock"), timeout=0):
            yield
    except filelock.Timeout as error:
        raise ModelError(f"Another run is training into {folder}. Choose another folder.") from error
    except OSError as error:
        raise ModelError(f"Cannot write to {folder}: {error.strerror}.") from error


def resumed_preprocessor(folder: Path, asked: Preprocessor, settings: Settings) -> Preprocessor:
    """The fitted preprocessor of the run in `folder`, which must have had the same settings."""

    def fixed(prep: Preprocessor, settings: Settings) -> dict[str, Any]:
        plugins = {
            "language": prep.language.name,
            "encoding": prep.encoding_name,
            "features": list(prep.features),
        }
        return plugins | vars(settings.text) | vars(settings.model) | vars(settings.training)

    prep, earlier = load_config(folder / CHECKPOINT.parent)
    before = fixed(prep, earlier)
    for name, value in fixed(asked, settings).items():
        if value != before[name]:
            raise SettingsError(
                f"{folder} was started with {name}={before[name]!r}, not {value!r}. Pass the same."
            )
    return prep
