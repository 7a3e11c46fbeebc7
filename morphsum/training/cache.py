"""Keeps encoded corpora on disk, a file each, under a digest of all that went into them."""

import hashlib
import io
import json
import logging
import os
import shutil
import tempfile
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, NamedTuple

import morphsum
from morphsum.data import Pair
from morphsum.data.spooling import Block, cache_folder, scratch_files
from morphsum.folder import Model, describe_plugins
from morphsum.ids.arrays import Corpus
from morphsum.ids.building import build
from morphsum.ids.counting import Counts
from morphsum.ids.extending import extend
from morphsum.ids.storing import read_corpus, write_corpus
from morphsum.ids.vocabulary import Vocabulary
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import Settings
from morphsum.training.base import identity
from morphsum.training.code import code_digest

#: Only this many corpora stay, the ones used last.
_KEPT = 12
_COMPLETE, _PARTIAL = ".corpus", ".partial"
#: A partial file that has not been written to for this long was left by a killed run.
_ABANDONED_SECONDS = 600
#: A file ends with its CRC-32, which makes the CRC-32 of the whole this number.
_INTACT = 0x2144DF1C
_log = logging.getLogger("morphsum")


class Facts(NamedTuple):
    """What a later run would otherwise need the texts for."""

    #: The fingerprint of no pairs, which tells whether the plugins still encode as they did, and that of all.
    recipe: str
    fingerprint: str
    #: What the plugins have learned.
    states: dict[str, bytes]
    held: list[Pair]
    #: The 5th and the 25th percentile of the headlines' lengths.
    short: list[int]
    #: What was logged about bad rows, and what the data was called in it.
    warnings: list[str]
    name: str


class Entry(NamedTuple):
    facts: Facts
    vocabulary: Vocabulary
    corpus: Corpus


def fingerprint(blocks: Iterable[Block], prep: Preprocessor, settings: Settings, base: Model | None) -> str:
    """Stands for clean pairs and the way that they are encoded. Checkpoints record it."""
    text = {name: value for name, value in asdict(settings.text).items() if value is not None}
    digest = hashlib.sha256(json.dumps([describe_plugins(prep), text, settings.model.copy]).encode())
    digest.update(b"".join([prep.language.state(), *prep.states().values()]))
    if base:
        digest.update(identity(base).encode())
    for block in blocks:
        digest.update(b"".join(b"%b\t%b\n" % row for row in block))
    return digest.hexdigest()[:32]


def entry_path(prep: Preprocessor, settings: Settings, base: Model | None, *data: object) -> Path:
    """Unlike the fingerprint, it is known before any text is cleaned and any plugin is fitted."""
    plugins = [prep.language.name, prep.revisions, code_digest(prep), base and identity(base)]
    described = json.dumps([data, plugins, asdict(settings.text), settings.model.copy])
    key = hashlib.sha256(described.encode() + prep.language.state()).hexdigest()[:32]
    return cache_folder() / f"{morphsum.__version__}-{key}{_COMPLETE}"


def load(path: Path) -> Entry | None:
    """None if it is missing or damaged."""
    try:
        with path.open("rb") as file:
            if _checksum(file) != _INTACT:
                return None
            entry = _read(file)
    except OSError, ValueError, LookupError, TypeError:
        return None
    with suppress(OSError):
        os.utime(path)
    _sweep(_KEPT)
    return entry


def store(
    path: Path | None,
    facts: Facts,
    counts: Counts,
    prep: Preprocessor,
    settings: Settings,
    base: Model | None,
) -> Entry:
    """Choose the vocabulary and write the ids: to `path` if there is one and it can be, else to scratch."""
    arguments = (counts, prep, settings.text, settings.model.copy)
    vocabulary = extend(base.vocabulary, *arguments) if base else build(*arguments)
    tables = counts.tables(vocabulary)
    states = {name: b64encode(state).decode() for name, state in facts.states.items()}
    header = facts._asdict() | {"states": states, "vocabulary": vocabulary.to_json()}

    def write(file: IO[bytes]) -> None:
        write_corpus(file, counts.shapes(tables), counts.renumbered(tables), header)

    if path:
        try:
            _publish(path, write)
        except OSError as error:
            _log.warning("The encoded corpus was not cached: %s", error)
        else:
            # Another run may have replaced it already, with subwords of its own.
            if (entry := load(path)) and entry.facts.fingerprint == facts.fingerprint:
                return entry
    for file in scratch_files():
        with suppress(OSError), file:
            write(file)
            return _read(file)
    write(memory := io.BytesIO())
    return _read(memory)


def _read(file: IO[bytes]) -> Entry:
    corpus, header = read_corpus(file)
    vocabulary = Vocabulary.from_json(header.pop("vocabulary"))
    header["states"] = {name: b64decode(state) for name, state in header["states"].items()}
    header["held"] = [Pair(*pair) for pair in header["held"]]
    return Entry(Facts(**header), vocabulary, corpus)


def _checksum(file: IO[bytes]) -> int:
    """It leaves the file at its end."""
    file.seek(0)
    checksum = 0
    while chunk := file.read(2**20):
        checksum = zlib.crc32(chunk, checksum)
    return checksum


def _publish(path: Path, write: Callable[[IO[bytes]], None]) -> None:
    """Write aside, under a name of this run's own and for its owner only, and then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(_KEPT - 1)
    descriptor, aside = tempfile.mkstemp(_PARTIAL, dir=path.parent)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            write(file)
            file.write(_checksum(file).to_bytes(4, "little"))
            file.flush()
            os.fsync(descriptor)
        Path(aside).replace(path)
    finally:
        Path(aside).unlink(missing_ok=True)


def _sweep(kept: int) -> None:
    """Other runs may be sweeping too, and Windows keeps a file that is in use."""
    times = {}
    for entry in cache_folder().glob("*"):
        with suppress(OSError):
            times[entry] = entry.stat().st_mtime
    complete = sorted((entry for entry in times if entry.suffix != _PARTIAL), key=times.__getitem__)[::-1]
    cutoff = time.time() - _ABANDONED_SECONDS
    for entry in complete[kept:] + [e for e in times if e.suffix == _PARTIAL and times[e] < cutoff]:
        with suppress(OSError):
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
