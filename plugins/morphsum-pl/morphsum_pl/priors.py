"""Morfeusz lists readings in no order. These costs say which are less likely, alone and side by side."""

from collections.abc import Sequence
from functools import lru_cache

from morphsum_pl.tags import FINITE, MODIFIERS, NOUNS, PERSON, Cell, agreement

_PARTS_OF_SPEECH = {
    **dict.fromkeys(("prep", "conj", "comp", "part", "ppron3", "ppron12", "siebie"), -3.0),
    **dict.fromkeys(("adv", "num", "pred", "bedzie", "winien"), -1.0),
    **dict.fromkeys(("ger", "pact", "ppas"), 1.0),
    **dict.fromkeys(("impt", "interj", "frag", "brev", "adjp", "adjc", "adja", "romandig"), 4.0),
}
_CASES = {"gen": 0.3, "acc": 0.4, "inst": 0.6, "dat": 2.0, "loc": 2.0, "voc": 5.0}
_OBSOLETE = ("daw.", "przest.", "arch.", "gwar.", "niepopr.")
_NEUTRAL = ("hom.", "char.", "po_liczebniku")
#: Everyday words that share a form with a rarer one: «lata» is seldom the plural of «lato».
_FREQUENT = """być mieć móc musieć chcieć mówić wiedzieć stać zostać dać iść rok człowiek dzień
    tydzień miesiąc czas raz pan kraj świat miasto dom rząd sąd poseł minister praca prawo sprawa wojna
    ten ta sam jeden cały nowy inny wielki duży mały dobry nasz swój jaki taki który
    to maj oko droga stan rada woda głowa strona pieniądz dziecko kobieta mężczyzna pies dane wszyscy
    wszystko wybory wybór cena liga gra pałac zdjęcie możliwość
    Polska Polski Niemcy Włochy Czechy Węgry Chiny Izrael Gaza Polak"""
_FREQUENT_LEMMAS = frozenset(_FREQUENT.split())
#: Particles, conjunctions and adjectives that are rarer than the words spelled like them.
_RARE = frozenset({"ze", "ta", "ci", "nim", "im", "może", "były", "trwały", "stały", "okazały"})


def is_obsolete(labels: Sequence[str]) -> bool:
    return any(mark in label for label in labels for mark in _OBSOLETE)


def style_cost(labels: Sequence[str]) -> float:
    if not labels:
        return 0.0
    return 5.0 if is_obsolete(labels) else 0.1 if all(label in _NEUTRAL for label in labels) else 1.5


def cost(lemma: str, cell: Cell, names: Sequence[str], labels: Sequence[str]) -> float:
    total = _PARTS_OF_SPEECH.get(cell.pos, 0.0) + style_cost(labels)
    if lemma in _FREQUENT_LEMMAS:
        total += 3.0 if cell.kind == PERSON else -3.2
    total += 2.5 * (lemma in _RARE) + 2.0 * (":praep" in cell.tag)
    if cell.pos == "prep":
        return total - 0.1
    total += _CASES.get(cell.case, 0.0)
    if cell.number == "pl":
        total += 3.0 if cell.kind == PERSON else 1.2 if cell.kind else 0.5
    if cell.kind == PERSON:
        total += -0.5 if "imię" in names else 0.8 if cell.gender == "m1" else 1.0
    elif cell.pos == "subst":
        # Many adjectives are also listed as nouns for people, and many short words as indeclinable nouns.
        total += 0.2 * (cell.gender in ("m1", "m2")) + 1.0 * (not cell.case)
    return total + 1.0 * (":pri" in cell.tag or ":sec" in cell.tag) + 1.0 * (":neg" in cell.tag)


@lru_cache(200_000)
def pair_cost(left: Cell, right: Cell) -> float:
    """Government and agreement between neighbours."""
    if left.pos == "prep":
        if right.pos in FINITE or right.pos == "prep":
            return 3.0
        if not right.case:
            return 0.0
        if left.case != right.case:
            return 3.0
        return -1.5 - _CASES.get(right.case, 0.0) - 2.0 * (":praep" in right.tag)
    if right.pos == "prep":
        return 0.0
    if left.kind == right.kind == PERSON and left.pos != "ign":
        same = _fits(left.case, right.case) and _fits(left.gender, right.gender)
        return -3.0 - _CASES.get(right.case, 0.0) if same and _fits(left.number, right.number) else 0.0
    if right.pos in FINITE:
        return 2.0 if left.pos in FINITE else -0.8 * (left.case == "nom" and _agree(left, right))
    if not right.case:
        return 0.0
    if left.pos in MODIFIERS or (left.pos in NOUNS and right.pos in MODIFIERS) or left.pos == "num":
        if left.case == right.case and _agree(left, right):
            return -2.0 - _CASES.get(right.case, 0.0)
    elif left.pos in NOUNS and right.pos in NOUNS:
        if left.gender == "m1" and right.kind == PERSON and left.case == right.case:
            return -1.0 - _CASES.get(right.case, 0.0)
        return -1.0 * (right.case == "gen")
    elif left.pos in FINITE or left.pos in ("inf", "imps"):
        return -0.6 * (right.case == "acc")
    return 0.0


def _agree(left: Cell, right: Cell) -> bool:
    one, other = (
        agreement(cell.number, "" if right.pos in FINITE else cell.case, cell.gender)
        if cell.pos in NOUNS
        else cell.gender
        for cell in (left, right)
    )
    return left.number == right.number and _fits(one, other)


def _fits(one: str, other: str) -> bool:
    return one == other or not one or not other
