"""Rows and columns, whatever they were read from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from morphsum.data.files import Format
from morphsum.errors import DataError

TEXT = "text"
TARGETS = ("title", "summary")
GENERATED = "generated"

# Where records carry their own keys, the columns are the keys of this many.
SAMPLE_ROWS = 1000

# Only for suggesting an option in a message: a column is never chosen by a guess.
_LIKELY = {
    "--text-column": ("body", "article", "content", "document", "source", "текст"),
    "--target-column": ("headline", "highlights", "abstract", "target", "заголовок"),
}


class CellError(str):
    """What a spreadsheet shows for a formula that failed, such as #NAME?."""


class Row(NamedTuple):
    """One record. A malformed one keeps its turn, with a `problem` and whatever values could be read."""

    values: dict[str, Any]
    place: str
    problem: str | None = None

    def text(self, column: str, *, allow_empty: bool = False) -> str:
        """The text in a column, or a DataError that says why the row has none."""
        if self.problem:
            raise DataError(f"{self.place}: {self.problem}.")
        value = self.values.get(column)
        if is_blank(value):
            if allow_empty and column in self.values:
                return ""
            raise DataError(f"{self.place}: {column!r} is {'empty' if column in self.values else 'missing'}.")
        if isinstance(value, CellError):
            raise DataError(f"{self.place}: {column!r} holds the spreadsheet error {value}, not text.")
        if not isinstance(value, str):
            raise DataError(f"{self.place}: {column!r} holds {type(value).__name__} {value!r:.40}, not text.")
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise DataError(
                f"{self.place}: {column!r} holds half a character, {value[error.start]!r}."
            ) from None
        return value


@dataclass(frozen=True)
class Table:
    """A stream of rows. Each iteration starts afresh, unless the source is itself an iterator."""

    name: str
    columns: tuple[str, ...]
    rows: Callable[[], Iterator[Row]]
    files: tuple[Path, ...] = ()  # all that the rows are read from
    format: Format | None = None
    sheet: str | None = None  # of a workbook
    schema: Any = None  # a Parquet file's pyarrow.Schema
    size: int | None = None  # the number of rows, where it is known without reading them
    is_text: bool = False  # whether this is plain text: one article, given as one row

    def __post_init__(self) -> None:
        if twice := repeated(self.columns):
            raise DataError(f"{self.name} has more than one column named {twice[0]!r}. Rename one of them.")

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def reads(self, path: Path) -> bool:
        """Whether writing to `path` would destroy some of the input."""
        return path.exists() and any(file.exists() and file.samefile(path) for file in self.files)

    def text_column(self, name: str | None = None) -> str:
        return self.column([TEXT] if name is None else [name], "--text-column")

    def target_column(self, name: str | None = None) -> str:
        return self.column(TARGETS if name is None else [name], "--target-column")

    def column(self, names: Sequence[str], option: str) -> str:
        """The first of `names` that the table has, in its own spelling. Messages point to `option`."""
        for name in names:
            if name in self.columns:
                return name
            matches = [column for column in self.columns if fold(column) == fold(name)]
            if len(matches) > 1:
                raise DataError(
                    f"{self.name} has the columns {listed(matches)}. Pass one of them as {option}."
                )
            if matches:
                return matches[0]
        likely = next((column for column in self.columns if fold(column) in _LIKELY.get(option, ())), "NAME")
        raise DataError(
            f"{self.name} has no column {' or '.join(map(repr, names))}. "
            f"Its columns are {listed(self.columns)}. Pass {option} {likely}."
        )


def record_row(record: object, place: str) -> Row:
    if not isinstance(record, Mapping):
        return Row({}, place, f"expected a record with named fields, found {record!r:.40}")
    return Row({str(key): value for key, value in record.items()}, place)


def record_columns(name: str, rows: Iterable[Row]) -> tuple[str, ...]:
    """The keys of the first records, in order of appearance."""
    sample = list(islice(rows, SAMPLE_ROWS))
    if columns := tuple(dict.fromkeys(key for row in sample for key in row.values)):
        return columns
    if sample and sample[0].problem:
        raise DataError(f"{sample[0].place}: {sample[0].problem}.")
    raise DataError(f"{name} has no rows.")


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and value != value)


def fold(header: str) -> str:
    return " ".join(header.split()).casefold()


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def listed(columns: Sequence[str], most: int = 20) -> str:
    shown = [repr(column if len(column) <= 40 else column[:40] + "…") for column in columns[:most]]
    return ", ".join(shown) + (f" and {len(columns) - most} more" if len(columns) > most else "")
