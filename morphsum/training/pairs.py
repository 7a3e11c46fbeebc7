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
    """The second part is None if there is no `valid` and the data has no validation split."""
    pairs = _cleaned(read_pairs(data, split=split, **columns), prep)
    if valid is None and validation_split(data) in (None, split):
        return pairs, None
    source = data if valid is None else valid
    return pairs, _cleaned(
        read_pairs(source, split=validation_split(source) or "validation", **columns), prep
    )


def _cleaned(pairs: Sequence[Pair], prep: Preprocessor) -> list[Pair]:
    cleaned = [pair for pair in (Pair(*map(prep.clean, pair)) for pair in pairs) if all(pair)]
    if not cleaned:
        raise DataError("No row has any text once its markup is removed.")
    if len(cleaned) < len(pairs):
        _log.warning("Skipped %d rows that hold nothing but markup.", len(pairs) - len(cleaned))
    return cleaned
