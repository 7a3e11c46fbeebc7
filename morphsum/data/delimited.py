"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from morphsum.data.files import read_lines
from morphsum.data.table import GENERATED, TARGETS, TEXT, Row, Table, fold
from morphsum.errors import DataError

DELIMITERS = {"csv": ",", "tsv": "\t"}

_SAMPLE_LINES = 200
_HEADER_WITHIN = 10  # records
_USUAL_COLUMNS = {TEXT, GENERATED, *TARGETS}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?")


class _Record(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def usual_columns(self) -> set[str]:
        return _USUAL_COLUMNS.intersection(map(fold, self.cells))


class _Layout(NamedTuple):
    delimiter: str
    header: _Record
    body: list[_Record]  # a sample

    @property
    def agreement(self) -> float:
        """The share of records that are as wide as the header."""
        fits = [len(record.cells) == len(self.header.cells) and not record.problem for record in self.body]
        return sum(fits) / len(fits) if fits else 1.0

    @property
    def plausibility(self) -> tuple[int, bool, float]:
        return len(self.header.usual_columns), self.header.filled > 1, self.agreement


def read_delimited(path: Path, encoding: str, delimiter: str) -> Table:
    """Read a table whose extension promises `delimiter`; its header may show another."""
    csv.field_size_limit(2**31 - 1)  # the csv module has no limit per reader
    sample = list(islice(read_lines(path, encoding), _SAMPLE_LINES))
    layouts = [layout for each in dict.fromkeys(delimiter + ",;\t|") if (layout := _layout(sample, each))]
    if not layouts or layouts[0].delimiter != delimiter:
        raise DataError(f"{path} has no rows.")
    delimiter, header, body = max(layouts, key=lambda layout: layout.plausibility)

    names = [_from_cell(cell).strip() for cell in header.cells]
    while not names[-1]:
        names.pop()
    columns = tuple(name or f"column {number}" for number, name in enumerate(names, 1))
    # Surplus empty cells are harmless if every row has them. In one row alone, they may mean a shift.
    widest = max(len(header.cells), min((len(record.cells) for record in body), default=0))
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in header.cells[1 : len(names)])

    def rows() -> Iterator[Row]:
        for line, cells, problem in _records(
            read_lines(path, encoding), delimiter, len(header.cells), spaced
        ):
            if line <= header.line or (len(names) > 1 and cells == header.cells):
                continue
            if not len(columns) <= len(cells) <= widest or "".join(cells[len(columns) :]).strip():
                problem = problem or (
                    f"{len(cells)} cell{'s' * (len(cells) > 1)} where the header has {len(columns)}; "
                    f"a cell that holds {delimiter!r} or a line break needs double quotes"
                )
                cells = [*cells[: len(columns) - 1], delimiter.join(cells[len(columns) - 1 :])]
            yield Row(
                dict(zip(columns, map(_from_cell, cells), strict=False)), f"{path}, line {line}", problem
            )

    return Table(str(path), columns, rows)


def _layout(lines: Sequence[str], delimiter: str) -> _Layout | None:
    """Find the header, which may stand below a title."""
    records = [record for record in _records(lines, delimiter) if record.filled]
    layouts = [_Layout(delimiter, top, records[i + 1 :]) for i, top in enumerate(records[:_HEADER_WITHIN])]
    widest_above = 0
    for layout in layouts:
        usual = layout.header.usual_columns
        if len(usual) > 1 or (usual - set(TARGETS) and layout.header.filled > widest_above):
            return layout
        widest_above = max(widest_above, layout.header.filled)
    wide = next((layout for layout in layouts if layout.header.filled > 1), None)
    if wide and wide.body and wide.agreement > 0.5:
        return wide
    return layouts[0] if layouts else None


def _records(lines: Iterable[str], delimiter: str, width: int = 0, spaced: bool = False) -> Iterator[_Record]:
    """Split lines into records, leaving out blank ones. A stray quote affects only the line that it is on."""
    source = enumerate(lines, 1)
    returned: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while numbered := returned.popleft() if returned else next(source, None):
            taken.append(numbered)
            yield numbered[1]

    def is_bare_row(line: str) -> bool:
        return delimiter == "\t" and width > 1 and line.count("\t") + 1 == width

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True))
        except StopIteration:
            return
        except csv.Error:
            cells = None
        number, first = taken[0]
        problem = None
        # Much TSV is written with no quoting at all: lines that are whole rows by themselves are rows.
        if cells is None or (
            is_bare_row(first) and (len(cells) != width or (len(taken) > 1 and is_bare_row(taken[-1][1])))
        ):
            returned.extendleft(reversed(taken[1:]))
            cells = first.removesuffix("\n").split(delimiter)
            if delimiter != "\t":
                problem = 'a double quote is unbalanced; inside a quoted cell, write it as ""'
        if any(cell.strip() for cell in cells) or (width == 1 and first.strip() == '""'):
            yield _Record(number, cells, problem)


def to_line(cells: Iterable[str], delimiter: str) -> str:
    """One record. An apostrophe keeps a spreadsheet from taking a cell for a formula."""
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(
        "'" + cell if _is_formula(cell) else cell for cell in cells
    )
    return line.getvalue().removesuffix("\r\n") + "\n"


def _from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def _is_formula(cell: str) -> bool:
    # Looking past apostrophes gives one more to a cell that has some already, so reading undoes it exactly.
    cell = cell.lstrip("'")
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)
