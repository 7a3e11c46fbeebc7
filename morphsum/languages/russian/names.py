"""Keeps names from turning into common nouns or the other gender. An unsure name is copied as it is."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from morphsum.languages.pymorphy import FIXED, PERSONAL, PROPER, Reading, fixed
from morphsum.languages.russian.agreement import MODIFIERS, agrees

_LONGEST_ACRONYM = 5
_SURNAME_ENDINGS = ("ов", "ев", "ин", "ын")
#: A reading less likely than this share of the best one is not a real alternative.
_PLAUSIBLE = 0.3


def readings_of_capitalised(word: str, lower: str, readings: Sequence[Reading]) -> Sequence[Reading]:
    """The readings of a capitalised word, with names ahead of common words that are no likelier."""
    best = readings[0]
    last = word.rpartition("-")[2]
    if len(last) > 1 and last.isupper() and (len(last) <= _LONGEST_ACRONYM or not best.known):
        is_word = best.known and (FIXED in best.form.grammemes or best.form.grammemes & PROPER)
        return [best] if is_word else [fixed(lower, "NOUN", "Abbr")]
    if not best.known:
        # A guessed plural or verb is how «Цинциннати» becomes «цинциннать».
        guesses = [r for r in readings if r.form.number == "sing" and r.form.pos in ("NOUN", "ADJF")]
        readings = readings if "-" in word else guesses or [fixed(lower, "NOUN", "Prop")]
    elif _looks_like_surname(lower, readings):
        return [fixed(lower, "NOUN", "anim", "masc", "Surn")]
    # «Илон» is not the genitive plural of «Илона».
    readings = [r for r in readings if not {"Name", "plur"} <= r.form.grammemes] or [
        fixed(lower, "NOUN", "Name")
    ]
    return sorted(readings, key=lambda reading: (-reading.score, not reading.form.grammemes & PROPER))


def _looks_like_surname(lower: str, readings: Sequence[Reading]) -> bool:
    """«Рыжиков»: a genitive plural to the dictionary, which has no corpus counts to say so."""
    return (
        lower.endswith(_SURNAME_ENDINGS)
        and len(readings) > 1
        and readings[0].score == readings[-1].score
        and readings[0].form.number == "plur"
        and not any(reading.form.grammemes & PROPER for reading in readings)
    )


def resolve(
    words: Sequence[str], options: list[Sequence[Reading]], fold: Callable[[str], str]
) -> list[Sequence[Reading]]:
    """Narrow each capitalised word to the readings of one lemma, using every mention in the text."""
    lowered = {index: fold(word.lower()) for index, word in enumerate(words) if word[:1].isupper()}
    settled: dict[str, Sequence[Reading]] = {}
    for index, lower in lowered.items():
        if index - 1 in lowered and (found := _after_first_name(lower, options[index], options[index - 1])):
            settled.setdefault(lower, found)
    # A lemma is attested by a settled mention, or by standing in the text with no other reading.
    attested = defaultdict(bool, {readings[0].lemma: True for readings in settled.values()})
    for index, lower in lowered.items():
        attested[lower] |= all(reading.lemma == lower for reading in _plausible(options[index]))
    resolved = list(options)
    for index, lower in lowered.items():
        resolved[index] = (
            _as_modifier(index, words, options)
            or settled.get(lower)
            or _by_lemma(lower, options[index], attested, options[max(index - 1, 0) : index + 2])
        )
    return resolved


def _plausible(readings: Sequence[Reading]) -> list[Reading]:
    return [reading for reading in readings if reading.score >= _PLAUSIBLE * readings[0].score]


def _of_first_lemma(readings: Sequence[Reading]) -> list[Reading]:
    return [reading for reading in readings if reading.lemma == readings[0].lemma]


def _as_modifier(index: int, words: Sequence[str], options: Sequence[Sequence[Reading]]) -> list[Reading]:
    """«Тверской области»: an adjective, though it is also a surname."""
    adjectives = [reading for reading in _plausible(options[index]) if reading.form.pos in MODIFIERS]
    if not adjectives or index + 1 == len(words) or options[index + 1][0].form.pos != "NOUN":
        return []
    fits = any(agrees(adjective.form, noun.form) for adjective in adjectives for noun in options[index + 1])
    return _of_first_lemma(adjectives) if fits else []


def _after_first_name(
    lower: str, readings: Sequence[Reading], before: Sequence[Reading]
) -> Sequence[Reading]:
    """The readings that agree with a first name. A word with none is a surname that does not inflect."""
    if not (before[0].known and before[0].form.grammemes & {"Name", "Patr"}):
        return []
    first_names = [reading.form for reading in _plausible(before) if reading.form.grammemes & PERSONAL]
    genders = {gender for form in first_names for gender in form.grammemes & {"masc", "femn"}}
    if len(genders) != 1:
        return []
    agreeing = [r for r in readings if any(agrees(form, r.form) for form in first_names)]
    if FIXED in first_names[0].grammemes and readings[0].form.grammemes & PERSONAL:
        agreeing = [r for r in _of_first_lemma(readings) if r.form.gender in genders]
    agreeing.sort(key=lambda reading: not reading.form.grammemes & PERSONAL)
    if agreeing:
        return _of_first_lemma(agreeing)
    if readings[0].known and readings[0].form.grammemes & (PROPER - {"Surn"}):
        return []
    return [fixed(lower, "NOUN", "anim", genders.pop(), "Surn")]


def _by_lemma(
    lower: str,
    readings: Sequence[Reading],
    attested: defaultdict[str, bool],
    neighbourhood: Sequence[Sequence[Reading]],
) -> Sequence[Reading]:
    """The readings of the lemma that the dictionary or the rest of the text vouches for."""
    best = readings[0]
    if best.known and not best.form.grammemes & PERSONAL:
        return _of_first_lemma(readings)
    plausible = _plausible(readings)
    if best.known:
        plausible = [reading for reading in plausible if reading.form.grammemes & PERSONAL]
        if len({reading.lemma for reading in plausible}) == 1:
            return plausible
    if any({"VERB", "femn"} <= neighbour[0].form.grammemes for neighbour in neighbourhood):
        woman = [r for r in plausible if r.known and {"femn", "nomn"} <= r.form.grammemes]
        if woman:
            return woman
    vouched = [r for r in readings if attested[r.lemma] and (r.known or r.lemma != lower)]
    adjectival = [r for r in plausible if not r.known and r.lemma.endswith(("ский", "цкий"))]
    if vouched or adjectival:
        return _of_first_lemma(vouched or adjectival)
    return [fixed(lower, "NOUN", "Surn" if best.known else "Prop")]
