"""Chooses among a word's cases by the preposition that governs it and the words that agree with it."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from morphsum.languages.base import Analysis
from morphsum.languages.pymorphy import Form, Reading
from morphsum.languages.russian.prepositions import GOVERNED_CASES

MODIFIERS = frozenset({"ADJF", "PRTF"})
_MAIN_CASE = {"gen2": "gent", "acc2": "accs", "loc2": "loct"}
_ANALYSIS, _CELL = attrgetter("analysis"), attrgetter("form.case", "form.number", "form.gender")


class Cell(NamedTuple):
    """All that agreement sees of a reading."""

    case: str | None
    number: str | None
    gender: str | None


class Ambiguity:
    """The cells of a word's readings. Words share it, so a choice made for one phrase serves many."""

    def __init__(self, *cells: tuple[str | None, str | None, str | None]) -> None:
        self.cells = tuple(map(Cell._make, cells))


_shared_ambiguity = lru_cache(10_000)(Ambiguity)


class Options:
    """What is kept of the readings that a word's context chooses from."""

    __slots__ = ("ambiguity", "analyses", "form", "governs", "likeliest", "modifies")

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.analyses: tuple[Analysis, ...] = tuple(map(_ANALYSIS, readings))
        self.ambiguity = _shared_ambiguity(*map(_CELL, readings))
        self.likeliest, self.form = self.analyses[0], readings[0].form
        pos = self.form.pos
        self.modifies = pos in MODIFIERS
        self.governs = GOVERNED_CASES.get(self.likeliest.lemma) if pos == "PREP" else None


def agrees(modifier: Form | Cell, noun: Form | Cell) -> bool:
    return (
        modifier.case == _MAIN_CASE.get(noun.case or "", noun.case)
        and modifier.number == noun.number
        and (modifier.gender in (None, noun.gender) or noun.gender in (None, "ms-f"))
    )


def choose(options: Sequence[Options]) -> list[Analysis]:
    """One analysis for each word: the likeliest, unless its noun phrase rules that out."""
    chosen = [word.likeliest for word in options]
    cases = None
    phrase: list[Ambiguity] = []
    last = len(options) - 1
    for index, word in enumerate(options):
        if word.modifies and index < last:
            phrase.append(word.ambiguity)
            continue
        if cases or phrase:
            for back, choice in _choices(cases, word.form.pos == "NOUN", *phrase, word.ambiguity):
                chosen[index - back] = options[index - back].analyses[choice]
            phrase = []
        cases = word.governs
    return chosen


@lru_cache(30_000)
def _choices(
    cases: frozenset[str] | None, ends_in_noun: bool, *phrase: Ambiguity
) -> tuple[tuple[int, int], ...]:
    """For modifiers and the word after them: (distance from the end, reading), unless it is the first."""
    allowed = [
        [number for number, cell in enumerate(word.cells) if cases and cell.case in cases]
        or range(len(word.cells))
        for word in phrase
    ]
    chosen = [numbers[0] for numbers in allowed]
    *modifiers, head = phrase
    # The noun takes its likeliest reading that suits the nearest modifier, and the rest follow it.
    for number in allowed[-1] if modifiers and ends_in_noun else ():
        agreeing = [_agreeing(word, head.cells[number]) for word in modifiers]
        if agreeing[-1]:
            chosen = [(found or [own])[0] for found, own in zip([*agreeing, [number]], chosen, strict=True)]
            break
    return tuple((back, choice) for back, choice in enumerate(reversed(chosen)) if choice)


@lru_cache(30_000)
def _agreeing(modifier: Ambiguity, noun: Cell) -> tuple[int, ...]:
    return tuple(number for number, cell in enumerate(modifier.cells) if agrees(cell, noun))


def may_modify(modifier: Options, noun: Options) -> bool:
    return any(_agreeing(modifier.ambiguity, cell) for cell in noun.ambiguity.cells)
