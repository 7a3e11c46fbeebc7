"""JSON Lines and JSON arrays."""

import json
import math
from collections.abc import Iterator, Mapping
from datetime import date, time
from itertools import chain
from pathlib import Path
from typing import Any

from morphsum.data.files import read_lines
from morphsum.data.table import Row, Table, record_columns, record_row, repeated
from morphsum.errors import DataError


def read_json(path: Path, encoding: str) -> Table:
    def rows() -> Iterator[Row]:
        lines = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
        first = next(lines, None)
        if first is None:
            return
        if first[1].lstrip().startswith("[") or first[1].strip() == "{":
            yield from _document_rows(path, "".join(read_lines(path, encoding)))
        else:
            for number, line in chain([first], lines):
                yield _line_row(line, f"{path}, line {number}")

    return Table(str(path), record_columns(str(path), rows()), rows)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"the key {repeated(key for key, _ in pairs)[0]!r} occurs twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, strict=False)


def _line_row(line: str, place: str) -> Row:
    try:
        return record_row(_DECODER.decode(line.strip()), place)
    except json.JSONDecodeError as error:
        return Row({}, place, f"not valid JSON ({error.msg}: column {error.colno})")
    except (ValueError, RecursionError) as error:
        return Row({}, place, f"not valid JSON ({error})")


def _document_rows(path: Path, document: str) -> Iterator[Row]:
    """Arrays, or objects indented over several lines, one after another."""
    records: list[object] = []
    position = 0
    while position < len(document):
        if document[position].isspace():
            position += 1
            continue
        try:
            value, position = _DECODER.raw_decode(document, position)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path} is not valid JSON: {error}.") from error
        records += value if isinstance(value, list) else [value]
    for number, record in enumerate(records, 1):
        yield record_row(record, f"{path}, record {number}")


def to_json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def to_text(value: object) -> str:
    """A value as one cell of text: nothing for a null, JSON for a number, a list or a mapping."""
    plain = _plain(value)
    return "" if plain is None else plain if isinstance(plain, str) else to_json(plain)


def _plain(value: object) -> object:
    """The nearest value that JSON can hold."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None if math.isnan(value) else str(value)
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | set():
            return [_plain(item) for item in value]
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)
