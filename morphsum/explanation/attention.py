"""Reduces a candidate's attention to a table that a person can read."""

from itertools import groupby
from typing import NamedTuple

from morphsum.explanation.passages import Span
from morphsum.generation.candidates import Candidate, Word

#: A smaller share of a word's attention gets no cell of its own, and counts towards the row's rest.
LEAST_PERCENT = 5


class Cell(NamedTuple):
    percent: int
    #: Empty neighbours share a cell, which keeps a long summary's table small.
    width: int = 1


class Row(NamedTuple):
    word: Word
    cells: list[Cell]
    rest: int


class AttentionMap(NamedTuple):
    columns: list[Span]
    rows: list[Row]


def attention_map(candidate: Candidate) -> AttentionMap:
    """A row for each word that the model wrote, and a column for each word that it looked at."""
    words = [word for word in candidate.words if any(word.attention)]
    kept = sorted({at for word in words for at, share in enumerate(word.attention) if _percent(share)})
    return AttentionMap([candidate.article.spans[at] for at in kept], [_row(word, kept) for word in words])


def _percent(share: float) -> int:
    return round(100 * share) if 100 * share >= LEAST_PERCENT else 0


def _row(word: Word, kept: list[int]) -> Row:
    cells: list[Cell] = []
    for filled, run in groupby((_percent(word.attention[at]) for at in kept), bool):
        percents = list(run)
        cells += map(Cell, percents) if filled else [Cell(0, len(percents))]
    return Row(word, cells, round(100 * sum(share for share in word.attention if not _percent(share))))
