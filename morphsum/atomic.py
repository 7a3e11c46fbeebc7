"""Writing that a crash cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from morphsum.errors import ModelError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a full disk, or any other refusal of the system, into a ModelError."""
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. What was saved before is intact; correct that and retry."
        ) from error


def write_durably(path: Path, content: bytes, mode: str = "xb") -> None:
    """The default mode makes a new file, and so never writes through a link."""
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make the renames so far outlast a power cut. Windows and some network file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Write aside, then rename: `path` holds either its old content or all of the new."""
    aside = path.with_name(f".{path.name}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        aside.unlink(missing_ok=True)
        try:
            write_durably(aside, content)
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)
    sync_folder(path.parent)
