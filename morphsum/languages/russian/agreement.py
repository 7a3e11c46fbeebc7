"""Chooses among a word's cases by the preposition that governs it and the words that agree with it."""

from collections.abc import Sequence

from morphsum.languages.pymorphy import Form, Reading
from morphsum.languages.russian.prepositions import GOVERNED_CASES

MODIFIERS = frozenset({"ADJF", "PRTF"})
_MAIN_CASE = {"gen2": "gent", "acc2": "accs", "loc2": "loct"}


def agrees(modifier: Form, noun: Form) -> bool:
    return (
        modifier.case == _MAIN_CASE.get(noun.case or "", noun.case)
        and modifier.number == noun.number
        and (modifier.gender in (None, noun.gender) or noun.gender in (None, "ms-f"))
    )


def choose(options: Sequence[Sequence[Reading]]) -> list[Reading]:
    """One reading for each word: the likeliest, unless its noun phrase rules that out."""
    chosen = [readings[0] for readings in options]
    cases = None
    modifiers: list[int] = []
    for index, readings in enumerate(options):
        first = readings[0]
        if cases and len(readings) > 1:
            readings = [reading for reading in readings if reading.form.case in cases] or readings
            chosen[index] = readings[0]
        if first.form.pos in MODIFIERS:
            modifiers.append(index)
            continue
        if modifiers and first.form.pos == "NOUN":
            _agree([options[position] for position in modifiers], readings, chosen, index)
        modifiers = []
        cases = GOVERNED_CASES.get(first.lemma) if first.form.pos == "PREP" else None
    return chosen


def _agree(
    modifiers: Sequence[Sequence[Reading]], nouns: Sequence[Reading], chosen: list[Reading], index: int
) -> None:
    """Give the noun at `index` its likeliest reading that suits the nearest modifier, and match the rest."""
    for noun in nouns:
        if any(agrees(reading.form, noun.form) for reading in modifiers[-1]):
            chosen[index] = noun
            for position, readings in enumerate(modifiers, index - len(modifiers)):
                chosen[position] = next((r for r in readings if agrees(r.form, noun.form)), chosen[position])
            return
