"""Outputs and references, read once and checked."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from morphsum.errors import DataError


class Pairs(NamedTuple):
    """Two lists of equal, non-zero length."""

    outputs: list[str]
    references: list[str]


def read_pairs(outputs: Iterable[str | None], references: Iterable[str], name: str = "outputs") -> Pairs:
    """Pair texts by position. `name` is what error messages call the outputs."""
    pairs = Pairs(_read_texts(outputs, name, allow_none=True), _read_texts(references, "references"))
    if len(pairs.outputs) != len(pairs.references):
        raise DataError(
            f"{name} has {len(pairs.outputs)} items and references has {len(pairs.references)}. "
            "Pass one output for each reference, with '' for a skipped article."
        )
    if not pairs.references:
        raise DataError(f"{name} and references are empty. Pass at least one pair.")
    return pairs


def _read_texts(items: Iterable[object], name: str, allow_none: bool = False) -> list[str]:
    # Iterating these would yield characters, keys, an arbitrary order or a table's column names.
    misleading = isinstance(items, str | bytes | Mapping | Set) or hasattr(items, "columns")
    # A `datasets` column may offer only __getitem__.
    if misleading or not (isinstance(items, Iterable) or hasattr(items, "__getitem__")):
        raise DataError(
            f"{name} is of type {type(items).__name__}. Pass a list or column of strings, even for one text."
        )
    texts = []
    for index, item in enumerate(items):
        text = "" if item is None and allow_none else item
        if not isinstance(text, str):
            raise DataError(
                f"{name}[{index}] is {reprlib.repr(item)}, not a string. Pass '' to score that pair 0."
            )
        texts.append(text)
    return texts
