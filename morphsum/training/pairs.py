"""Reads and cleans the pairs to train on, and those to validate on."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tqdm.auto import tqdm

from morphsum.data import Data, Pair
from morphsum.data.corpus import PairReader, open_pairs
from morphsum.data.files import extensions
from morphsum.data.reading import validation_split
from morphsum.data.spooling import Block, Spool, SpooledPairs, decoded, in_blocks
from morphsum.errors import DataError
from morphsum.languages import Language
from morphsum.preprocessing.cleaning import clean
from morphsum.training.leaks import repeated_headlines_warning, repeats_headline
from morphsum.workers import Workers

_log = logging.getLogger("morphsum")


def open_parts(
    data: Data,
    valid: Data | None,
    split: str,
    dataset_config: str | None,
    text_column: str | None = None,
    target_column: str | None = None,
    file_encoding: str = "utf-8",
    target_file: str | os.PathLike[str] | None = None,
    valid_target_file: str | os.PathLike[str] | None = None,
) -> tuple[PairReader, PairReader | None]:
    """The second part is None if there is no `valid` and the data has no other split to validate on.

    `dataset_config` belongs to `data`, and to a `valid` that names the same Hub dataset.
    """

    if valid is None and valid_target_file is not None:
        raise DataError(f"--valid-target-file {valid_target_file} needs its articles. Pass them as --valid.")
    read = partial(
        open_pairs, text_column=text_column, target_column=target_column, file_encoding=file_encoding
    )
    pairs = read(data, target_file=target_file, split=split, dataset_config=dataset_config)
    if valid is not None:
        config = (
            dataset_config if isinstance(valid, str) and isinstance(data, str) and valid == data else None
        )
        return pairs, read(
            valid,
            target_file=valid_target_file,
            split=(not valid_target_file and validation_split(valid, config)) or "validation",
            dataset_config=config,
            option="--valid-target-file",
        )
    own = None if target_file else validation_split(data, dataset_config)
    return pairs, read(data, split=own, dataset_config=dataset_config) if own and own != split else None


class Source:
    """Training data and its digest. Files are hashed unparsed; anything else is read once, into `spool`."""

    def __init__(self, reader: PairReader, spool: Spool, file_encoding: str) -> None:
        self.reader, self._spool = reader, spool
        self._stamp = self._file_stamp()
        self.blocks: Iterable[Block]
        if self._stamp:
            way = [
                list(map(extensions, reader.table.files)),
                reader.table.sheet,
                reader.columns,
                file_encoding,
            ]
            self.blocks, digest = in_blocks(reader), hashlib.sha256(json.dumps(way).encode())
            for path in reader.table.files:
                try:
                    with path.open("rb") as file:
                        digest.update(hashlib.file_digest(file, "sha256").digest())
                except OSError as error:
                    raise DataError(f"{path} cannot be read: {error.strerror}.") from error
        else:
            self.blocks, digest = spool, hashlib.sha256()
            for block in in_blocks(reader):
                spool.append(block)
                # No UTF-8 holds this byte.
                digest.update(b"".join(b"%b\xff%b\xff" % row for row in block))
        self.digest = digest.hexdigest()
        self.warnings: list[str] = []

    @property
    def changed(self) -> bool:
        """Whether a file was written to after it was hashed, so that the digest may not be its rows'."""
        return self._file_stamp() != self._stamp

    def cleaned(self, spool: Spool, language: Language, workers: Workers, progress: bool) -> SpooledPairs:
        """This uses the source up."""
        with self._spool, progress_bar("Cleaning", self.reader.table.size, progress) as bar:
            pairs = SpooledPairs(spool, _cleaned(self.blocks, language, workers, self.warnings, bar))
        if self._stamp:
            self.warnings[:0] = self.reader.warnings
        return pairs

    def _file_stamp(self) -> list[tuple[int, ...]] | None:
        """None for a folder too, which has no format: there the names matter as well as the content."""
        table = self.reader.table
        with suppress(OSError):
            if table.format and all(path.is_file() for path in table.files):
                statuses = [path.stat() for path in table.files]
                return [(status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses]
        return None


def read_clean(reader: PairReader, language: Language, workers: Workers) -> list[Pair]:
    blocks = _cleaned(in_blocks(reader), language, workers, [], progress_bar("", None, False))
    return [decoded(row) for block in blocks for row in block]


def progress_bar(stage: str, pairs: int | None, shown: bool) -> tqdm[Any]:
    return tqdm(desc=stage, total=pairs, unit="pair", disable=not shown, leave=False)


def _cleaned(
    blocks: Iterable[Block], language: Language, workers: Workers, warnings: list[str], bar: tqdm[Any]
) -> Iterator[Block]:
    read = kept = repeats = 0
    example = b""
    for block in workers.map(partial(_clean_block, language), blocks):
        usable = list(filter(all, block))
        read, kept = read + len(block), kept + len(usable)
        for _, target in filter(repeats_headline, usable):
            repeats, example = repeats + 1, example or target
        bar.update(len(block))
        yield usable
    if not kept:
        raise DataError("No row has any text once its markup is removed.")
    if kept < read:
        warnings.append(f"Skipped {read - kept} rows that hold nothing but markup.")
        _log.warning("%s", warnings[-1])
    if warning := repeated_headlines_warning(repeats, kept, example.decode()):
        warnings.append(warning)
        _log.warning("%s", warning)


def _clean_block(language: Language, block: Block) -> Block:
    pairs = map(decoded, block)
    return [(clean(text, language).encode(), clean(target, language).encode()) for text, target in pairs]
