"""Keeps the encoder's vectors on disk, if the environment names a folder for them.

That is not an option, since options travel with a saved model: whoever ran it would leave traces of their
articles on disk, in a place that its author chose.
"""

import hashlib
import json
import logging
import math
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import diskcache
import numpy as np
from morphsum.errors import SettingsError

from morphsum_transformers.projection import Vectors

FOLDER, LIMIT = "MORPHSUM_TRANSFORMERS_CACHE", "MORPHSUM_TRANSFORMERS_CACHE_GB"
_DEFAULT_GB = "4"
type Articles = Sequence[Sequence[str]]


def cached(compute: Callable[[Articles], list[Vectors]], articles: Articles, terms: object) -> list[Vectors]:
    """`compute(articles)`, which gives fp16. `terms` is all else that it depends on."""
    if not (folder := os.environ.get(FOLDER)):
        return compute(articles)
    limit = _limit()
    keys = [hashlib.sha256(json.dumps([terms, words]).encode()).hexdigest() for words in articles]
    wanted = dict(zip(keys, articles, strict=True))
    found: dict[str, Vectors] = {}
    with _surviving(folder), _open(folder, limit) as store:
        for key, words in wanted.items():
            content, checksum = store.get(key, tag=True)
            if content and checksum == _checksum(content):
                found[key] = np.frombuffer(content, np.float16).reshape(len(words), -1)
    if missing := {key: words for key, words in wanted.items() if key not in found}:
        found |= zip(missing, compute(list(missing.values())), strict=True)
        with _surviving(folder), _open(folder, limit) as store:
            for key in missing:
                content = found[key].tobytes()
                store.set(key, content, tag=_checksum(content))
    return [found[key] for key in keys]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _limit() -> int:
    text = os.environ.get(LIMIT) or _DEFAULT_GB
    try:
        gigabytes = float(text)
    except ValueError:
        gigabytes = math.nan
    if not 0 < gigabytes < math.inf:
        raise SettingsError(f"{LIMIT} must be a positive number of gigabytes, not {text!r}.")
    return int(gigabytes * 1e9)


def _open(folder: str, limit: int) -> diskcache.Cache:
    # Private, because an article can be largely recovered from its vectors.
    path = Path(folder).expanduser() / "vectors"
    path.mkdir(0o700, parents=True, exist_ok=True)
    return diskcache.Cache(path, size_limit=limit)


@contextmanager
def _surviving(folder: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, diskcache.Timeout) as error:
        _warn_once(folder, str(error))


@cache
def _warn_once(folder: str, reason: str) -> None:
    logging.getLogger("morphsum").warning(
        "The encoder's cache in %s cannot be used (%s), so its vectors are computed anew.", folder, reason
    )
