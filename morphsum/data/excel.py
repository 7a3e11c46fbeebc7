"""Excel workbooks. Importing this module imports openpyxl."""

import logging
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from morphsum.data.files import ZIP, read_seekable, refuse_foreign
from morphsum.data.header import SAMPLE_SIZE, Layout, Record, column_names, find_layout, trimmed
from morphsum.data.json import to_text
from morphsum.data.table import TEXT, CellError, Row, Table, fold, listed
from morphsum.errors import DataError

#: Excel's own limits. It counts characters in UTF-16 units.
_CELL_CHARACTERS, _SHEET_ROWS, _DIGITS = 32_767, 1_048_576, 15
_PLAIN_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(?:\.(?P<fraction>0+))?(?P<percent>%)?")
# What XML forbids or would turn into a line feed, and an underscore that would read as an escape.
_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[\dA-Fa-f]{4})")
_log = logging.getLogger("morphsum")


def read_workbook(path: Path, wanted: str) -> Table:
    """Read the visible sheet that has data. Of several, `wanted` names one."""
    with _open(path) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        layouts = {sheet.title: layout for sheet in visible if (layout := _layout(sheet))}
    title = _choose(path, layouts, wanted)
    layout, name = layouts[title], f"{path}, sheet {title!r}" if len(layouts) > 1 else str(path)
    header = layout.header.cells
    layout = layout._replace(header=layout.header._replace(cells=trimmed(header)))
    columns = column_names(header)

    def rows() -> Iterator[Row]:
        with _open(path) as book:
            for line, cells, _ in filter(layout.is_data, _records(book[title])):
                # Unlike in CSV, a cell to the right of the header is no sign that the others have shifted.
                names = column_names([*header, *[""] * (len(cells) - len(header))])
                yield Row(dict(zip_longest(names, cells, fillvalue="")), f"{name}, row {line}")

    return Table(name, columns, rows, sheet=title)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    with read_seekable(path) as stream:
        refuse_foreign(path, stream.read(8), allowed=ZIP)
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles and drawings, which are not read
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            yield book
        except Exception as error:  # zipfile, the XML parsers and openpyxl share no base class
            raise DataError(
                f"{path} is not an Excel workbook, or is damaged: {error}. Save it as .xlsx again, "
                "or give it the extension of its real format."
            ) from error


def _choose(path: Path, layouts: Mapping[str, Layout], wanted: str) -> str:
    if not layouts:
        raise DataError(f"{path} has no rows.")
    if len(layouts) == 1:
        return next(iter(layouts))
    if named := [title for title in layouts if fold(title) == fold(wanted)]:
        return named[0]
    with_articles = [title for title, layout in layouts.items() if TEXT in layout.header.usual_columns]
    if len(with_articles) != 1:
        raise DataError(
            f"{path} has data on the sheets {listed(list(layouts))}. "
            "Name one with --split, or save it as a file of its own."
        )
    _log.warning("Only the sheet %r of %s is read: no other has a column %r.", with_articles[0], path, TEXT)
    return with_articles[0]


def _layout(sheet: Any) -> Layout | None:
    sample = list(islice(_records(sheet), SAMPLE_SIZE))
    width = max((len(record.cells) for record in sample), default=0)
    return find_layout(Record(line, cells + [""] * (width - len(cells))) for line, cells, _ in sample)


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # many programs state a wrong size, and rows beyond it would be lost
    for number, row in enumerate(sheet.iter_rows(), 1):
        if cells := trimmed(map(_shown, row)):
            yield Record(number, cells)


def _shown(cell: Any) -> str:
    match value := cell.value:
        case str() if cell.data_type == "e":
            return CellError(value)
        case str():
            # A character beyond the basic plane may come as two escapes.
            return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return to_text(value)


def _number(value: float, style: str | None) -> str:
    general = str(value) if isinstance(value, int) else f"{value:.{_DIGITS}g}"
    if not (plain := _PLAIN_FORMAT.fullmatch(style or "")):
        return general
    places = len(plain["fraction"] or "")
    width = (value < 0) + len(plain["whole"]) + (places and places + 1)
    with localcontext(rounding=ROUND_HALF_UP):
        grouping, kind = "," if plain["grouped"] else "", plain["percent"] or "f"
        return format(Decimal(general), f"0{width}{grouping}.{places}{kind}")


class Sheet:
    """Rows that wait in openpyxl's temporary file, since a workbook is an archive that is packed last."""

    def __init__(self, path: Path | None, columns: Sequence[str]) -> None:
        self._path, self._columns = path, columns
        self._book = openpyxl.Workbook(write_only=True)
        self._sheet = self._book.create_sheet()
        self._rows = 0
        self.add([{column: column for column in columns}])

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if self._rows + len(rows) > _SHEET_ROWS:
            raise DataError(
                f"{self._path} cannot be written: a sheet holds {_SHEET_ROWS:,} rows. "
                "A .csv or .jsonl output has no limit."
            )
        for row in rows:
            self._rows += 1
            self._sheet.append([self._cell(row.get(column), column) for column in self._columns])

    def write(self, stream: IO[bytes]) -> None:
        # An archive is written out of order, which a compressed stream does not allow.
        with tempfile.TemporaryFile(dir=self._path and self._path.parent) as archive:
            self._book.save(archive)
            archive.seek(0)
            shutil.copyfileobj(archive, stream)

    def _cell(self, value: object, column: str) -> object:
        if type(value) in (int, float) and isinstance(value, int | float) and abs(value) < 10**_DIGITS:
            return value
        text = to_text(value)
        escaped = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(escaped.encode("utf-16-le")) // 2 > _CELL_CHARACTERS:
            raise DataError(
                f"{self._path}, row {self._rows}: {column!r} is too long for a cell, which holds "
                f"{_CELL_CHARACTERS:,} characters. A .csv or .jsonl output has no limit."
            )
        cell = WriteOnlyCell(self._sheet, escaped)
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula and "#N/A" for an error
        if text.startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True  # so that it stays text after it is edited
        return cell
