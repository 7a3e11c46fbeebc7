"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from morphsum.data.files import read_lines
from morphsum.data.header import SAMPLE_SIZE, Record, column_names, find_layout, trimmed
from morphsum.data.table import Row, Table
from morphsum.errors import DataError

DELIMITERS = {"csv": ",", "tsv": "\t"}

_FORMULA = re.compile(r"\t|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?")


def read_delimited(path: Path, encoding: str, delimiter: str) -> Table:
    """Read a table whose extension promises `delimiter`; its header may show another."""
    csv.field_size_limit(2**31 - 1)  # the csv module has no limit per reader
    sample = list(islice(read_lines(path, encoding), SAMPLE_SIZE))
    candidates = dict.fromkeys(delimiter + ",;\t|")
    layouts = {each: found for each in candidates if (found := find_layout(_records(sample, each)))}
    if delimiter not in layouts:
        raise DataError(f"{path} has no rows.")
    delimiter = max(layouts, key=lambda each: layouts[each].plausibility)
    header, body = layout = layouts[delimiter]

    columns = column_names(trimmed(map(_from_cell, header.cells)))
    # Surplus empty cells are harmless if every row has them. In one row alone, they may mean a shift.
    widest = max(len(header.cells), min((len(record.cells) for record in body), default=0))
    spaced = len(columns) > 1 and all(cell.startswith(" ") for cell in header.cells[1 : len(columns)])

    def rows() -> Iterator[Row]:
        records = _records(read_lines(path, encoding), delimiter, len(header.cells), spaced)
        for line, cells, problem in filter(layout.is_data, records):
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


def _records(lines: Iterable[str], delimiter: str, width: int = 0, spaced: bool = False) -> Iterator[Record]:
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
            yield Record(number, cells, problem)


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
