"""Keeps encoded corpora on disk, under a digest of all that went into them."""

import hashlib
import json
import logging
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import platformdirs

import morphsum
from morphsum.data import Pair
from morphsum.folder import VOCABULARY, Model, describe_plugins
from morphsum.ids.arrays import Corpus
from morphsum.ids.building import build
from morphsum.ids.extending import extend
from morphsum.ids.vocabulary import Vocabulary
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import Settings
from morphsum.training.base import identity

#: Only this many corpora stay, the ones used last.
_KEPT = 12
_log = logging.getLogger("morphsum")


def fingerprint(pairs: Sequence[Pair], prep: Preprocessor, settings: Settings, base: Model | None) -> str:
    digest = hashlib.sha256(
        json.dumps([describe_plugins(prep), asdict(settings.text), settings.model.copy]).encode()
    )
    digest.update(b"".join([prep.language.state(), *(part.state() for part in prep.components.values())]))
    if base:
        digest.update(identity(base).encode())
    for pair in pairs:
        digest.update(f"{pair.text}\t{pair.target}\n".encode())
    return digest.hexdigest()[:32]


def encoded_corpus(
    pairs: Sequence[Pair],
    prep: Preprocessor,
    settings: Settings,
    base: Model | None,
    key: str,
    progress: bool,
) -> tuple[Vocabulary, Corpus]:
    """The vocabulary and ids of the pairs whose fingerprint is `key`."""
    folder = platformdirs.user_cache_path("morphsum") / "corpora" / f"{morphsum.__version__}-{key}"
    try:
        cached = Vocabulary.from_json((folder / VOCABULARY).read_text("utf-8")), Corpus.load(folder)
        folder.touch()
    except (OSError, ValueError, EOFError):
        arguments = (pairs, prep, settings.text, settings.model.copy, progress)
        vocabulary, corpus = extend(base.vocabulary, *arguments) if base else build(*arguments)
        try:
            _store(folder, vocabulary, corpus)
        except OSError as error:
            _log.warning("The encoded corpus was not cached: %s", error)
        return vocabulary, corpus
    _log.info("Using the encoded corpus cached in %s.", folder)
    return cached


def _store(folder: Path, vocabulary: Vocabulary, corpus: Corpus) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    entries = sorted(folder.parent.iterdir(), key=lambda entry: entry.stat().st_mtime, reverse=True)
    for stale in (folder, *entries[_KEPT - 1 :]):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        aside = Path(scratch, "corpus")
        aside.mkdir(mode=0o700)
        corpus.save(aside)
        (aside / VOCABULARY).write_text(vocabulary.to_json(), "utf-8")
        aside.rename(folder)
