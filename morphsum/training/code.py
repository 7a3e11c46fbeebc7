"""A digest of the code that encodes a corpus, for when a plugin changes and its revision does not."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from morphsum.preprocessing.preprocessor import Preprocessor


def code_digest(prep: Preprocessor) -> str:
    """Covers the source of the plugins' packages, and the version of every installed distribution.

    A plugin's requirements would not do, since they need not list its dictionary or its parser's model.
    """
    plugins = [prep.language, getattr(prep.language, "base", prep.language), *prep.components.values()]
    installed = sorted({found.name for folder in sys.path for found in Path(folder).glob("*.dist-info")})
    sources = [_source_digest(kind) for kind in map(type, plugins)]
    return hashlib.sha256(repr([installed, sources]).encode()).hexdigest()


@cache
def _source_digest(plugin: type) -> str:
    """Once for a class, since editing a file does not change the code that this process has imported."""
    digest = hashlib.sha256()
    for name in sorted({kind.__module__.partition(".")[0] for kind in plugin.__mro__}):
        module = sys.modules.get(name)
        files = [file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*.py")]
        for file in sorted(files) or [Path(getattr(module, "__file__", None) or "")]:
            with suppress(OSError):  # a built-in module or a notebook has no file
                digest.update(file.read_bytes())
    return digest.hexdigest()
