"""Writing that a crash cannot leave half done."""

import os
from pathlib import Path

from morphsum.errors import ModelError


def replace_file(path: Path, content: bytes) -> None:
    """Write aside, then rename: `path` holds either its old content or all of the new."""
    aside = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with aside.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    except OSError as error:
        if aside.is_file():
            aside.unlink()
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. What was saved before is intact."
        ) from error
