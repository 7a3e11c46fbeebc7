"""Morfeusz's tags, cut down to the grammemes that choose a form."""

from functools import cache
from itertools import product
from typing import NamedTuple

#: The last grammeme of a word that is copied as it is.
FIXED = "fixed"
PERSON, NAME = "person", "name"
CASES = ("nom", "gen", "dat", "acc", "inst", "loc", "voc")
MODIFIERS = frozenset({"adj", "ppas", "pact"})
NOUNS = frozenset({"subst", "ger"})
FINITE = frozenset({"fin", "bedzie", "praet", "cond", "winien", "impt"})
_VERBS = FINITE | {"inf", "imps", "pcon", "pant", "ger", "ppas", "pact"}
_NUMBERS: tuple[str, ...] = ("sg", "pl")
_GENDERS = ("m1", "m2", "m3", "f", "n")
_PERSONS = ("pri", "sec", "ter")
_INFLECTED = _VERBS | {"subst", "adj", "adv", "num", "ppron12", "ppron3", "siebie"}
_MARKED = ("com", "sup", "neg")
#: What else tells forms apart: «pięcioro» from «pięć», «go» and «niego» from «jego».
_VARIETIES = {"num": ("col",), "ppron12": ("nakc",), "ppron3": ("nakc", "praep")}


class Cell(NamedTuple):
    """A place in a paradigm. An empty grammeme agrees with any other."""

    tag: str
    pos: str
    number: str = ""
    #: For a preposition, the case that it governs.
    case: str = ""
    gender: str = ""
    #: PERSON, NAME, or empty for a common word.
    kind: str = ""


@cache
def fixed(pos: str, kind: str = "", gender: str = "") -> Cell:
    """The cell of a word with one form."""
    return Cell(_join(pos, kind, FIXED), pos, gender=gender, kind=kind)


@cache
def cells(morfeusz_tag: str, kind: str) -> tuple[Cell, ...]:
    """The cells that a tag such as `subst:sg:nom.acc:m3` stands for."""
    pos, *grammemes = morfeusz_tag.replace(".", ":").split(":")
    numbers, cases, genders, persons = (
        [grammeme for grammeme in category if grammeme in grammemes] or [""]
        for category in (_NUMBERS, CASES, _GENDERS, _PERSONS)
    )
    if pos == "depr" or (pos in FINITE and persons == [""]):
        return ()
    if pos == "subst" and len(cases) == len(CASES):
        return (fixed(pos, kind, genders[0]),)
    if pos == "prep":
        return tuple(Cell("prep:wok" if "wok" in grammemes else pos, pos, case=case) for case in cases)
    if pos not in _INFLECTED:
        return (fixed(pos),)
    marks = [mark for mark in _MARKED if mark in grammemes]
    marks += [mark for mark in _VARIETIES.get(pos, ()) if mark in morfeusz_tag.split(":")]
    if pos == "ppron12":
        genders = [""]
    found = []
    for number, case, gender in product(numbers, cases, genders):
        # A name that looks like a vocative, such as «Maduro», is nearly always a foreign one.
        if case != "voc" or (pos == "subst" and not kind):
            shown = gender if pos == "subst" else "" if pos == "ger" else agreement(number, case, gender)
            tag = _join(pos, number, case, shown, persons[0], *marks, kind)
            found.append(Cell(tag, pos, number, case, gender if pos in NOUNS else shown, kind))
    return tuple(dict.fromkeys(found))


def agreement(number: str, case: str, gender: str) -> str:
    """As much of a noun's gender as shows in a word that agrees with it."""
    if not gender:
        return ""
    if number == "pl":
        return "" if case not in ("", "nom", "acc") else "m1" if gender == "m1" else "nm1"
    if case == "acc" and gender == "m3":
        return gender
    return gender[0]


def word_of(tag: str) -> str:
    """What all the forms of one word have in common.

    Words that share a lemma never turn into each other: «Nowak» and «Nowakowie», «dobry» and «lepszy»,
    «znany» and «nieznany».
    """
    pos, *grammemes = tag.split(":")
    kept = [*_MARKED, PERSON, NAME]
    if pos == "subst":
        kept += [*_GENDERS, *(_NUMBERS if PERSON in grammemes or NAME in grammemes else ())]
    return _join("verb" if pos in _VERBS else pos, *(g for g in grammemes if g in kept))


def _join(*grammemes: str) -> str:
    return ":".join(filter(None, grammemes))
