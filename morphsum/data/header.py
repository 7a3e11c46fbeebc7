"""Finds the header among the first rows of a spreadsheet, where a title may stand above it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from morphsum.data.table import GENERATED, TARGETS, TEXT, fold

#: A layout is judged by this many lines or rows.
SAMPLE_SIZE = 200

_HEADER_WITHIN = 10  # records
_USUAL_COLUMNS = {TEXT, GENERATED, *TARGETS}


class Record(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def is_caption(self) -> bool:
        """Whether it is one cell that is unlike a column's name, as a title or `sep=,` is."""
        return self.filled == 1 and not {" ", "="}.isdisjoint("".join(self.cells).strip())

    @property
    def usual_columns(self) -> set[str]:
        return _USUAL_COLUMNS.intersection(map(fold, self.cells))


class Layout(NamedTuple):
    header: Record
    body: list[Record]  # a sample

    @property
    def agreement(self) -> float:
        """The share of records that are as wide as the header."""
        fits = [len(record.cells) == len(self.header.cells) and not record.problem for record in self.body]
        return sum(fits) / len(fits) if fits else 1.0

    @property
    def plausibility(self) -> tuple[int, bool, float]:
        return len(self.header.usual_columns), self.header.filled > 1, self.agreement

    def is_data(self, record: Record) -> bool:
        """Whether it stands below the header and does not repeat it, as in files that were joined."""
        header = self.header
        return record.line > header.line and not (record.cells == header.cells and header.filled > 1)


def find_layout(sample: Iterable[Record]) -> Layout | None:
    """None if no cell is filled."""
    records = [record for record in sample if record.filled]
    layouts = [Layout(top, records[i + 1 :]) for i, top in enumerate(records[:_HEADER_WITHIN])]
    widest_above = 0
    for layout in layouts:
        usual = layout.header.usual_columns
        if len(usual) > 1 or (usual - set(TARGETS) and layout.header.filled > widest_above):
            return layout
        if not layout.header.is_caption:
            widest_above = max(widest_above, layout.header.filled)
    wide = next((layout for layout in layouts if layout.header.filled > 1), None)
    if wide and wide.body and wide.agreement > 0.5:
        return wide
    return layouts[0] if layouts else None


def column_names(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(cell.strip() or f"column {number}" for number, cell in enumerate(cells, 1))


def trimmed(cells: Iterable[str]) -> list[str]:
    """Without the blank cells at the end."""
    kept = list(cells)
    while kept and not kept[-1].strip():
        kept.pop()
    return kept
