"""Chooses among a word's readings by its capitals, its neighbours and its other mentions."""

from collections.abc import Sequence
from itertools import pairwise

from morphsum_pl.dictionary import Reading, copied
from morphsum_pl.priors import pair_cost
from morphsum_pl.tags import NAME, PERSON, fixed

_ACRONYM_LENGTH = 4
#: A reading that costs this much more than the best one is dropped.
_BEAM = 4.5


def candidates(word: str, readings: Sequence[Reading], opens_sentence: bool) -> list[Reading]:
    """The readings that suit a word's capitals, the likeliest first."""
    lower, capital = word.lower(), word[:1].isupper()
    if not readings:
        pos = "dig" if word[:1].isdigit() else "ign" if any(map(str.isalnum, word)) else "interp"
        readings = [copied(lower, fixed(pos, NAME if capital and pos == "ign" else ""))]
    elif 1 < len(word) <= _ACRONYM_LENGTH and word[-1].isupper() and all(r.cost > -2 for r in readings):
        return [copied(lower, fixed("subst", NAME))]
    cost_of_name = 8.0 if not capital else 1.5 if opens_sentence else -3.5
    costed = (r._replace(cost=r.cost + cost_of_name) if r.cell.kind else r for r in readings)
    ranked = sorted(costed, key=lambda reading: (reading.cost, len(reading.analysis.lemma), reading.analysis))
    if capital and not opens_sentence and not any(r.cell.kind and r.cell.pos != "ign" for r in ranked):
        # After a first name, it is a surname that the dictionary lacks.
        ranked.append(copied(lower, fixed("ign", PERSON), ranked[0].cost + 2.0))
    best: dict[object, Reading] = {}
    for reading in ranked:
        if reading.cost < ranked[0].cost + _BEAM:
            best.setdefault(reading.cell, reading)
    return list(best.values())


def choose(words: Sequence[str], options: Sequence[Sequence[Reading]]) -> list[Reading]:
    """One reading for each word. After «Anna Nowak», a bare «Nowak» is a woman too."""
    chosen = _cheapest_path(options)
    people = {
        (last.analysis.lemma, last.cell.gender)
        for first, last in pairwise(chosen)
        if first.cell.kind == last.cell.kind == PERSON and last.cell.gender in ("", first.cell.gender)
    }
    if not people:
        return chosen
    narrowed = list(options)
    for index, word in enumerate(words):
        if word[:1].isupper():
            known = [
                reading
                for reading in options[index]
                if reading.cell.kind == PERSON and (reading.analysis.lemma, reading.cell.gender) in people
            ]
            narrowed[index] = known or options[index]
    unchanged = all(reading in readings for reading, readings in zip(chosen, narrowed, strict=True))
    return chosen if unchanged else _cheapest_path(narrowed)


def _cheapest_path(options: Sequence[Sequence[Reading]]) -> list[Reading]:
    """Viterbi's algorithm."""
    if not options:
        return []
    costs = [reading.cost for reading in options[0]]
    pointers = []
    for before, readings in pairwise(options):
        previous, costs, sources = costs, [], []
        for reading in readings:
            totals = [
                cost + pair_cost(left.cell, reading.cell) for cost, left in zip(previous, before, strict=True)
            ]
            lowest = min(totals)
            costs.append(lowest + reading.cost)
            sources.append(totals.index(lowest))
        pointers.append(sources)
    path = [costs.index(min(costs))]
    for sources in reversed(pointers):
        path.append(sources[path[-1]])
    return [readings[index] for readings, index in zip(options, reversed(path), strict=True)]
