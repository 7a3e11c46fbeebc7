"""Keeps names from turning into common nouns or the other gender. An unsure name is copied as it is."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from morphsum.languages.pymorphy import FIXED, PERSONAL, PROPER, Reading, fixed
from morphsum.languages.russian.agreement import MODIFIERS, Options, agrees, may_modify

_LONGEST_ACRONYM = 5
_SURNAME_ENDINGS = ("ов", "ев", "ин", "ын")
#: A reading less likely than this share of the best one is not a real alternative.
_PLAUSIBLE = 0.3


class Name(Options):
    """A capitalised word, with all that can be said of it out of context."""

    __slots__ = ("is_first_name", "is_lemma", "lower", "modifier", "readings", "sure", "usual", "woman")

    def __init__(self, lower: str, readings: Sequence[Reading]) -> None:
        super().__init__(readings)
        self.lower, self.readings = lower, readings
        plausible = _plausible(readings)
        self.is_first_name = readings[0].known and not self.form.grammemes.isdisjoint(("Name", "Patr"))
        self.is_lemma = {reading.analysis.lemma for reading in plausible} == {lower}
        sure = _by_dictionary(readings, plausible)
        #: Whether the dictionary vouches for one lemma.
        self.sure = bool(sure)
        usual = sure or _unvouched(lower, readings[0].known, plausible)
        #: What it is narrowed to if the text says nothing of it; None if it stays as it is.
        self.usual = None if sure and len(sure) == len(readings) else Options(usual)
        women = [] if sure else _women(_personal(plausible))
        #: What it is narrowed to beside a feminine verb.
        self.woman = Options(women) if women else None
        adjectives = [reading for reading in plausible if reading.form.pos in MODIFIERS]
        #: Its readings as a modifier, and what it is narrowed to if any of them suits the next word.
        self.modifier = (Options(adjectives), Options(of_first_lemma(adjectives))) if adjectives else None


class Evidence(NamedTuple):
    """All that a text says of its names, and so all that a text after it needs of it."""

    #: The lower-cased words that followed a first name, with the readings that agree with it.
    settled: dict[str, Options]
    #: The lemmas of settled words, and of words that stood in the text with no other reading.
    attested: set[str]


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
    if len(readings) == 1:
        return readings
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


def resolve(options: Sequence[Options], before: Evidence | None) -> tuple[list[Options], Evidence]:
    """Narrow each capitalised word to the readings of one lemma, using every mention in the text."""
    names = {index: word for index, word in enumerate(options) if type(word) is Name}
    settled, attested = (before.settled.copy(), before.attested.copy()) if before else ({}, set())
    for index, name in names.items():
        if name.is_first_name and (last := names.get(index + 1)) and (found := _after_first_name(last, name)):
            settled.setdefault(last.lower, found)
    attested.update([name.lower for name in names.values() if name.is_lemma])
    attested.update([word.analysis.lemma for word in settled.values()])
    resolved = list(options)
    for index, name in names.items():
        resolved[index] = (
            (name.modifier and _as_modifier(*name.modifier, options[index + 1 : index + 2]))
            or settled.get(name.lower)
            or (None if name.sure else _by_text(name, attested, options[max(index - 1, 0) : index + 2]))
            or name.usual
            or name
        )
    return resolved, Evidence(settled, attested)


def _plausible(readings: Sequence[Reading]) -> list[Reading]:
    least = _PLAUSIBLE * readings[0].score
    return [reading for reading in readings if reading.score >= least]


def of_first_lemma(readings: Sequence[Reading]) -> Sequence[Reading]:
    if len(readings) == 1:
        return readings
    lemma = readings[0].analysis.lemma
    return [reading for reading in readings if reading.analysis.lemma == lemma]


def _as_modifier(modifier: Options, narrowed: Options, following: Sequence[Options]) -> Options | None:
    """«Тверской области»: an adjective, though it is also a surname."""
    fits = following and following[0].form.pos == "NOUN" and may_modify(modifier, following[0])
    return narrowed if fits else None


@lru_cache(5_000)
def _after_first_name(name: Name, before: Name) -> Options | None:
    """The readings that agree with a first name. A word with none is a surname that does not inflect."""
    readings = name.readings
    first_names = [r.form for r in _plausible(before.readings) if r.form.grammemes & PERSONAL]
    genders = {gender for form in first_names for gender in form.grammemes & {"masc", "femn"}}
    if len(genders) != 1:
        return None
    agreeing = [r for r in readings if any(agrees(form, r.form) for form in first_names)]
    if FIXED in first_names[0].grammemes and name.form.grammemes & PERSONAL:
        agreeing = [r for r in of_first_lemma(readings) if r.form.gender in genders]
    agreeing.sort(key=lambda reading: not reading.form.grammemes & PERSONAL)
    if agreeing:
        return Options(of_first_lemma(agreeing))
    if readings[0].known and name.form.grammemes & (PROPER - {"Surn"}):
        return None
    return Options([fixed(name.lower, "NOUN", "anim", genders.pop(), "Surn")])


def _by_dictionary(readings: Sequence[Reading], plausible: Sequence[Reading]) -> Sequence[Reading]:
    """The readings of the lemma that the dictionary vouches for, if there is one."""
    if not readings[0].known:
        return []
    if PERSONAL.isdisjoint(readings[0].form.grammemes):
        return of_first_lemma(readings)
    personal = _personal(plausible)
    return personal if len(of_first_lemma(personal)) == len(personal) else []


def _personal(readings: Sequence[Reading]) -> list[Reading]:
    return [reading for reading in readings if not PERSONAL.isdisjoint(reading.form.grammemes)]


def _women(readings: Sequence[Reading]) -> list[Reading]:
    return [reading for reading in readings if reading.known and {"femn", "nomn"} <= reading.form.grammemes]


def _unvouched(lower: str, known: bool, plausible: Sequence[Reading]) -> Sequence[Reading]:
    surnames = [r for r in plausible if not r.known and r.analysis.lemma.endswith(("ский", "цкий"))]
    return of_first_lemma(surnames) if surnames else [fixed(lower, "NOUN", "Surn" if known else "Prop")]


def _by_text(name: Name, attested: set[str], neighbourhood: Sequence[Options]) -> Options | None:
    """The readings of the lemma that the rest of the text vouches for, if there is one."""
    if name.woman and any(w.form.pos == "VERB" and "femn" in w.form.grammemes for w in neighbourhood):
        return name.woman
    for reading in name.readings:
        if (lemma := reading.analysis.lemma) in attested and (reading.known or lemma != name.lower):
            return _of_lemma(name, lemma)
    return None


@lru_cache(5_000)
def _of_lemma(name: Name, lemma: str) -> Options:
    return Options([reading for reading in name.readings if reading.analysis.lemma == lemma])
