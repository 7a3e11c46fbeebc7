"""Morfeusz's dictionary, seen as readings of words and tables of forms."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import morfeusz2
import regex

from morphsum.languages import Analysis
from morphsum_pl import priors
from morphsum_pl.tags import FIXED, NAME, PERSON, Cell, cells, word_of

_WORD = regex.compile(r"(?=.{1,50}\Z)(?:\d+-)?\p{Latin}+(?:['’-]\p{Latin}+)*")
_COMPOUND = regex.compile(r"((?:\d+-|\w+o-|e-)+)(\w{4,})")
_word_of = lru_cache(5_000)(word_of)

#: A form, its lemma with a homonym's mark, a tag, the classes of name, and the labels of style.
_Entry = tuple[str, str, str, list[str], list[str]]


class Reading(NamedTuple):
    """One way to read a word."""

    analysis: Analysis
    cell: Cell
    #: Lower is likelier.
    cost: float = 0.0


def copied(word: str, cell: Cell, cost: float = 0.0) -> Reading:
    return Reading(Analysis(word, cell.tag), cell, cost)


class Dictionary:
    """Analysis and generation of lower-cased words. A lemma and a tag name exactly one form."""

    def __init__(self) -> None:
        # "composite" keeps «zrobiłbym» in one piece.
        self._morfeusz = morfeusz2.Morfeusz(praet="composite", case_handling=morfeusz2.IGNORE_CASE)
        self._lock = threading.Lock()
        self._words = lru_cache(40_000)(self._tabulate)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        if tag.endswith(FIXED):
            return {tag: lemma}
        return self._words(lemma).get(_word_of(tag), {})

    def readings(self, word: str) -> list[Reading]:
        """Nothing for a word that the dictionary lacks, or knows only in pieces, such as «żebym»."""
        prefix, entries = self._analyse(word)
        readings = []
        for _, lexeme, morfeusz_tag, names, labels in entries:
            bare = lexeme.partition(":")[0]
            lemma = prefix + bare.lower()
            for cell in cells(morfeusz_tag, _kind(lexeme, morfeusz_tag, names)):
                cost = priors.cost(bare, cell, names, labels)
                if cell.tag.endswith(FIXED):
                    readings.append(copied(word, cell, cost))
                    continue
                forms = self.paradigm(lemma, cell.tag)
                tag = next((tag for tag in _variants(cell.tag) if forms.get(tag) == word), None)
                if tag:
                    readings.append(Reading(Analysis(lemma, tag), cell, cost + (tag != cell.tag)))
        return readings

    def _analyse(self, word: str) -> tuple[str, list[_Entry]]:
        """The part that never changes, as in «polsko-niemiecki», and the entries that span all the rest."""
        if not _WORD.fullmatch(word):
            return "", []
        compound = _COMPOUND.fullmatch(word)
        prefix, rest = compound.groups() if compound else ("", word)
        with self._lock:
            edges = self._morfeusz.analyse(rest)
        return prefix, [entry for _, _, entry in edges if entry[0] == rest and entry[2] != "ign"]

    def _tabulate(self, lemma: str) -> dict[str, dict[str, str]]:
        """The forms, by tag, of each word that has this lemma."""
        prefix, entries = self._analyse(lemma)
        spellings = sorted({entry[1].partition(":")[0] for entry in entries})
        with self._lock:
            entries = [
                e for s in spellings if prefix + s.lower() == lemma for e in self._morfeusz.generate(s)
            ]
        words: dict[str, dict[str, str]] = {}
        for spelling, lexeme, morfeusz_tag, names, labels in sorted(entries, key=_style):
            form = prefix + spelling.lower()
            for cell in cells(morfeusz_tag, _kind(lexeme, morfeusz_tag, names)):
                forms = words.setdefault(_word_of(cell.tag), {})
                if cell.tag not in forms or not priors.is_obsolete(labels):
                    for tag in _variants(cell.tag):
                        if forms.setdefault(tag, form) == form:
                            break
        return words


def _style(entry: _Entry) -> float:
    return priors.style_cost(entry[4])


def _kind(lexeme: str, morfeusz_tag: str, names: Sequence[str]) -> str:
    # The names of peoples, such as «Polak», are common nouns with a capital.
    if lexeme.partition(":")[0].islower() or "nazwa_pospolita" in names:
        return ""
    is_place = "nazwa_geograficzna" in names and not morfeusz_tag.endswith("m1")
    return PERSON if "imię" in names or ("nazwisko" in names and not is_place) else NAME


@cache
def _variants(tag: str) -> tuple[str, ...]:
    """The tags of the forms that share a cell, such as «meczów» and «meczy»."""
    return tag, f"{tag}:v2", f"{tag}:v3"
