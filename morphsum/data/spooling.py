"""Keeps what is too large for memory in nameless files, which vanish however the process ends."""

import logging
import os
import pickle
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched, chain, groupby
from pathlib import Path
from typing import IO, Any, Self

import platformdirs

from morphsum.data.corpus import Pair

#: Pairs in UTF-8, which passes between files and processes far faster than strings do.
type Block = Sequence[tuple[bytes, bytes]]

BLOCK_ROWS = 512
_BYTES_IN_MEMORY = 2**24


def cache_folder() -> Path:
    return platformdirs.user_cache_path("morphsum") / "corpora"


def scratch_files(buffering: int = -1) -> Iterator[IO[bytes]]:
    """One in each place that allows it. The system's temporary folder comes last, as it is often memory."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    for folder in (cache_folder(), None):
        with suppress(OSError):
            yield tempfile.TemporaryFile(buffering=buffering, dir=folder)  # noqa: SIM115


class Spool:
    """Objects in order. The first few stay in memory, and so do those that no disk has room for."""

    def __init__(self) -> None:
        self._items: list[bytes | tuple[IO[bytes], int, int]] = []
        self._room = _BYTES_IN_MEMORY
        # A failed write would stay in a buffer, and break every later read.
        self._places = scratch_files(buffering=0)
        self._files: list[IO[bytes]] = []
        self._writable: IO[bytes] | None = None
        self._warned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._items.clear()
        for file in self._files:
            file.close()

    def append(self, item: object) -> None:
        content = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._room -= len(content)
        self._items.append((self._room < 0 and self._write(content)) or content)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self._items)))

    def __getitem__(self, index: int) -> Any:
        item = self._items[index]
        if not isinstance(item, bytes):
            file, start, size = item
            file.seek(start)
            item = file.read(size)
        return pickle.loads(item)

    def _write(self, content: bytes) -> tuple[IO[bytes], int, int] | None:
        while file := self._writable or next(self._places, None):
            if file is not self._writable:
                self._writable = file
                self._files.append(file)
            with suppress(OSError):
                start = file.seek(0, os.SEEK_END)
                if file.write(content) == len(content):
                    return file, start, len(content)
            self._writable = None
        if not self._warned:
            self._warned = True
            logging.getLogger("morphsum").warning(
                "Neither %s nor the temporary folder has room, so the corpus is held in memory.",
                cache_folder(),
            )
        return None


class SpooledPairs:
    """Pairs that can be read many times, though never all at once."""

    def __init__(self, spool: Spool, blocks: Iterable[Block]) -> None:
        self._spool, self._starts = spool, [0]
        for block in blocks:
            spool.append(block)
            self._starts.append(self._starts[-1] + len(block))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        return chain.from_iterable(self._spool)

    def take(self, rows: Sequence[int]) -> list[Pair]:
        found: dict[int, Pair] = {}
        for number, group in groupby(sorted(rows), lambda row: bisect_right(self._starts, row) - 1):
            block = self._spool[number]
            found |= {row: decoded(block[row - self._starts[number]]) for row in group}
        return [found[row] for row in rows]


def blocks_of[T](rows: Iterable[T]) -> Iterator[tuple[T, ...]]:
    return batched(rows, BLOCK_ROWS, strict=False)


def in_blocks(pairs: Iterable[Pair]) -> Iterator[Block]:
    return blocks_of((text.encode(), target.encode()) for text, target in pairs)


def decoded(row: tuple[bytes, bytes]) -> Pair:
    return Pair(row[0].decode(), row[1].decode())
