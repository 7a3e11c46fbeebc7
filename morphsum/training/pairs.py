"""Reads the clean pairs to train on, and those to validate on."""

import logging
from collections.abc import Sequence
from typing import Any

from morphsum.data import Data, Pair, read_pairs
from morphsum.data.reading import validation_split
from morphsum.errors import DataError
from morphsum.preprocessing.preprocessor import Preprocessor

_log = logging.getLogger("morphsum")


def read_parts(
    data: Data, valid: Data | None, prep: Preprocessor, split: str, dataset_config: str | None, **columns: Any
) -> tuple[list[Pair], list[Pair] | None]:
    """The second part is None if there is no `valid` and the data has no other split to validate on.

    `dataset_config` belongs to `data`, and to a `valid` that names the same Hub dataset.
    """

    def read(source: Data, split: str, config: str | None) -> list[Pair]:
        return _cleaned(read_pairs(source, split=split, dataset_config=config, **columns), prep)

    pairs = read(data, split, dataset_config)
    if valid is not None:
        config = (
            dataset_config if isinstance(valid, str) and isinstance(data, str) and valid == data else None
        )
        return pairs, read(valid, validation_split(valid, config) or "validation", config)
    own = validation_split(data, dataset_config)
    return pairs, read(data, own, dataset_config) if own and own != split else None


def _cleaned(pairs: Sequence[Pair], prep: Preprocessor) -> list[Pair]:
    cleaned = [pair for pair in (Pair(*map(prep.clean, pair)) for pair in pairs) if all(pair)]
    if not cleaned:
        raise DataError("No row has any text once its markup is removed.")
    if len(cleaned) < len(pairs):
        _log.warning("Skipped %d rows that hold nothing but markup.", len(pairs) - len(cleaned))
    return cleaned
