"""JSON Lines and JSON arrays."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

from morphsum.data.files import read_lines
from morphsum.data.table import Row, Table, record_columns, record_row, repeated
from morphsum.errors import DataError

_PIECE_CHARACTERS = 2**20
_NOT_SPACE = re.compile(r"\S")


def read_json(path: Path, encoding: str) -> Table:
    def rows() -> Iterator[Row]:
        first = next(filter(None, map(str.strip, read_lines(path, encoding, _PIECE_CHARACTERS))), "")
        if first.startswith("[") or first == "{":
            document = _Document(path, read_lines(path, encoding, _PIECE_CHARACTERS))
            for number, record in enumerate(document.records(), 1):
                yield record_row(record, f"{path}, record {number}")
        else:
            for number, line in enumerate(read_lines(path, encoding), 1):
                if line := line.strip():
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
        return record_row(_DECODER.decode(line), place)
    except json.JSONDecodeError as error:
        return Row({}, place, f"not valid JSON ({error.msg}: column {error.colno})")
    except (ValueError, RecursionError) as error:
        return Row({}, place, f"not valid JSON ({error})")


class _Document:
    """Arrays, or objects indented over several lines, one after another. It holds only a window of text."""

    def __init__(self, path: Path, pieces: Iterator[str]) -> None:
        self._path, self._pieces = path, pieces
        self._window, self._at = "", 0
        #: The lines before the window, and the characters before it in its first line.
        self._lines = self._columns = 0

    def records(self) -> Iterator[object]:
        while opening := self._peek():
            if opening != "[":
                yield self._value()
                continue
            self._at += 1
            first = True
            while (following := self._peek()) != "]":
                if not first and following != ",":
                    raise self._invalid("Expecting ',' delimiter", self._at)
                self._at += not first
                first = False
                yield self._value()
            self._at += 1

    def _peek(self) -> str:
        """Move to the next character that is not a space, and give it. There is none at the end."""
        while not (found := _NOT_SPACE.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._advance():
                return ""
        self._at = found.start()
        return found[0]

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if not self._advance():
                    raise self._invalid(error.msg, error.pos) from error
            except (ValueError, RecursionError) as error:
                raise DataError(f"{self._path} is not valid JSON: {error}.") from error
            else:
                # A number may go on past the window, even after a point or an exponent's sign.
                if end + 2 < len(self._window) or not self._advance():
                    self._at = end
                    return value

    def _advance(self) -> bool:
        """Drop what is read and at least double the rest, unless the file has ended."""
        more, wanted = [], max(len(self._window) - self._at, _PIECE_CHARACTERS)
        while wanted > 0 and (piece := next(self._pieces, None)) is not None:
            more.append(piece)
            wanted -= len(piece)
        if more:
            self._lines, self._columns = self._before(self._at)
            self._window, self._at = self._window[self._at :] + "".join(more), 0
        return bool(more)

    def _before(self, at: int) -> tuple[int, int]:
        breaks = self._window.count("\n", 0, at)
        return self._lines + breaks, at - self._window.rfind(
            "\n", 0, at
        ) - 1 if breaks else self._columns + at

    def _invalid(self, reason: str, at: int) -> DataError:
        lines, columns = self._before(at)
        return DataError(f"{self._path} is not valid JSON: {reason}: line {lines + 1} column {columns + 1}.")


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
