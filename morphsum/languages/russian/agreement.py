"""Chooses among a word's cases by the preposition that governs it and the words that agree with it."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from morphsum.languages.base import Analysis, Choice
from morphsum.languages.caching import Capacity, WordCache
from morphsum.languages.pymorphy import Form, Reading, bare_form
from morphsum.languages.russian.prepositions import GOVERNED_CASES

MODIFIERS = frozenset({"ADJF", "PRTF"})
_MAIN_CASE = {"gen2": "gent", "acc2": "accs", "loc2": "loct"}
_OPENINGS = {preposition: (cases,) for preposition, cases in GOVERNED_CASES.items()}
_TAG = attrgetter("form.tag")


class Cell(NamedTuple):
    """All that agreement sees of a reading."""

    case: str | None
    number: str | None
    gender: str | None


class Ambiguity:
    """The cells of a word's readings. Words share it, so a choice made for one phrase serves many."""

    def __init__(self, key: tuple[Any, ...]) -> None:
        """From whether the likeliest reading is a noun, then each cell."""
        self.is_noun: bool = key[0]
        self.cells = tuple(map(Cell._make, key[1:]))


_shared_ambiguity = WordCache(Ambiguity, Capacity(10_000))


def _of_tags(tags: tuple[str, ...]) -> tuple[tuple[Choice | str, ...], Ambiguity, bool]:
    pos = bare_form(tags[0]).pos
    return tags, _shared_ambiguity[pos == "NOUN", *(bare_form(tag).cell for tag in tags)], pos in MODIFIERS


_by_tags = WordCache(_of_tags, Capacity(20_000))


class Options(Choice):
    """What is kept of the readings of one lemma, which a word's context chooses from.

    As a choice, it is the likeliest.
    """

    __slots__ = ("_choices", "ambiguity", "form", "governs", "modifies")

    def __init__(self, readings: Sequence[Reading]) -> None:
        analysis, form, _, _, _ = readings[0]
        self.analysis, self.form, self.word = analysis, form, None
        self._choices, self.ambiguity, self.modifies = _by_tags[tuple(map(_TAG, readings))]
        #: The start of the phrase that it opens, if it is a preposition.
        self.governs = _OPENINGS.get(analysis.lemma, ()) if form.pos == "PREP" else ()

    def choice(self, number: int) -> Choice:
        """Most readings are never chosen, so each stays a tag until it is."""
        found = (choices := self._choices)[number]
        if isinstance(found, str):
            found = Choice(Analysis(self.analysis.lemma, found))
            self._choices = (*choices[:number], found, *choices[number + 1 :])
        return found


def agrees(modifier: Form | Cell, noun: Form | Cell) -> bool:
    return (
        modifier.case == _MAIN_CASE.get(noun.case or "", noun.case)
        and modifier.number == noun.number
        and (modifier.gender in (None, noun.gender) or noun.gender in (None, "ms-f"))
    )


def choose(options: Sequence[Options]) -> list[Choice]:
    """One analysis for each word: the likeliest, unless its noun phrase rules that out."""
    chosen: list[Choice] = list(options)
    # The cases that a preposition allows, or None; then the ambiguity of each word.
    phrase: tuple[Any, ...] = ()
    last = len(options) - 1
    for index, word in enumerate(options):
        if word.modifies and index < last:
            phrase = (*phrase, word.ambiguity) if phrase else (None, word.ambiguity)
            continue
        if phrase:
            for back, choice in _choices[*phrase, word.ambiguity]:
                chosen[index - back] = options[index - back].choice(choice)
        phrase = word.governs
    return chosen


def _choose_in_phrase(cases: frozenset[str] | None, *phrase: Ambiguity) -> tuple[tuple[int, int], ...]:
    """For modifiers and the word after them: (distance from the end, reading), unless it is the first."""
    allowed = [
        [number for number, cell in enumerate(word.cells) if cases and cell.case in cases]
        or range(len(word.cells))
        for word in phrase
    ]
    chosen = [numbers[0] for numbers in allowed]
    *modifiers, head = phrase
    # The noun takes its likeliest reading that suits the nearest modifier, and the rest follow it.
    for number in allowed[-1] if modifiers and head.is_noun else ():
        agreeing = [_agreeing(word, head.cells[number]) for word in modifiers]
        if agreeing[-1]:
            chosen = [(found or [own])[0] for found, own in zip([*agreeing, [number]], chosen, strict=True)]
            break
    return tuple((back, choice) for back, choice in enumerate(reversed(chosen)) if choice)


_choices: WordCache[tuple[Any, ...], tuple[tuple[int, int], ...]] = WordCache(
    lambda key: _choose_in_phrase(*key), Capacity()
)


@lru_cache(30_000)
def _agreeing(modifier: Ambiguity, noun: Cell) -> tuple[int, ...]:
    return tuple(number for number, cell in enumerate(modifier.cells) if agrees(cell, noun))


def may_modify(modifier: Options, noun: Options) -> bool:
    return any(_agreeing(modifier.ambiguity, cell) for cell in noun.ambiguity.cells)
