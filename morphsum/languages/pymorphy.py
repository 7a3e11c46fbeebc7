"""A pymorphy dictionary, seen as readings of words and tables of endings.

A tag holds the grammemes that matter to agreement. It is unique within its paradigm (the second form with
the same grammemes gets "V2"), so a lemma and a tag name exactly one form: «лет», not «годов».
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

lazy from pymorphy3 import MorphAnalyzer

from morphsum.languages.base import Analysis
from morphsum.languages.caching import Capacity, WordCache
lazy from morphsum.languages.automata import Automata
lazy from morphsum.languages.compounds import Compounds

PERSONAL = frozenset({"Name", "Surn", "Patr"})
PROPER = PERSONAL | {"Geox", "Orgn"}
#: The last grammeme of a word that has one form.
FIXED = "Fixd"
_NOT_STANDARD = frozenset({"Infr", "Slng", "Arch", "Erro", "Dist", "Abbr"})
_GENDERS = ("masc", "femn", "neut", "ms-f")
_NUMBERS = ("sing", "plur")
_CASES = ("nomn", "gent", "datv", "accs", "ablt", "loct", "voct", "gen2", "acc2", "loc2")
_KEPT = (
    *("anim", "inan", *_GENDERS, "Name", "Surn", "Patr", "Geox", "Orgn", "Apro", "Supr", *_NUMBERS, *_CASES),
    *("past", "pres", "futr", "1per", "2per", "3per", "impr", "incl", "actv", "pssv"),
)


class Form(NamedTuple):
    """One cell of a paradigm."""

    tag: str
    grammemes: frozenset[str]
    pos: str
    case: str | None
    number: str | None
    gender: str | None
    ending: str
    #: The endings that the same word can take, by tag. The first is the lemma's.
    endings: Mapping[str, str]
    #: The case, the number and the gender together.
    cell: tuple[str | None, str | None, str | None] = (None, None, None)


class Reading(NamedTuple):
    """One way to read a word."""

    analysis: Analysis
    form: Form
    stem: str
    score: float
    #: False if the word is not in the dictionary, and the reading is a guess from its ending.
    known: bool

    @property
    def lemma(self) -> str:
        return self.analysis.lemma


#: A word's stem, and its endings by tag.
_Lexeme = tuple[str, Mapping[str, str]]
#: The dictionary's spelling of a word, its form and its score, and whether it is known.
_Parse = tuple[str, Form, float, bool]
#: Makes a named tuple in a third of the time that its constructor takes.
_new = tuple.__new__


class _Forms(Mapping[str, str]):
    """Spells a form only when it is asked for: a verb has over a hundred."""

    def __init__(self, stem: str, endings: Mapping[str, str]) -> None:
        self._stem, self._endings = stem, endings

    def __getitem__(self, tag: str) -> str:
        return self._stem + self._endings[tag]

    def __iter__(self) -> Iterator[str]:
        return iter(self._endings)

    def __len__(self) -> int:
        return len(self._endings)


def fixed(word: str, *grammemes: str) -> Reading:
    """The reading of a word that is copied as it is."""
    form = _fixed_form(grammemes)
    return _new(Reading, (_new(Analysis, (word, form.tag)), form, word, 1.0, True))


@cache
def _fixed_form(grammemes: tuple[str, ...]) -> Form:
    tag = ",".join((*grammemes, FIXED))
    return Form(tag, frozenset(tag.split(",")), grammemes[0], None, None, None, "", {tag: ""})


@cache
def bare_form(tag: str) -> Form:
    """The form that has this tag, ours or pymorphy's, as yet with no endings."""
    pos, *grammemes = tag.replace(" ", ",").split(",")
    kept = [pos, *(grammeme for grammeme in _KEPT if grammeme in grammemes)]
    if (
        not (kept[1:] or pos in ("INFN", "COMP"))
        or FIXED in grammemes
        or _NOT_STANDARD.intersection(grammemes)
    ):
        return _fixed_form(tuple(name for name in kept if name not in _NUMBERS + _CASES))
    case, number, gender = (
        next((g for g in kept if g in kind), None) for kind in (_CASES, _NUMBERS, _GENDERS)
    )
    return Form(",".join(kept), frozenset(kept), pos, case, number, gender, "", {}, (case, number, gender))


class Dictionary:
    """Analysis and generation for one of pymorphy's languages."""

    def __init__(self, code: str, fold: Callable[[str], str], capacity: Capacity | None = None) -> None:
        self._analyzer = MorphAnalyzer(lang=code, result_type=None)
        # It parses each part of a compound by itself, and the same few parts make most compounds.
        self._analyzer.parse = lru_cache(2_000)(self._analyzer.parse)
        self._automata, self._compounds = Automata(self._analyzer), Compounds(self._analyzer)
        self._compound = lru_cache(1_000)(lambda *parts: self._by_spelling(self._compounds.lexeme(*parts)))
        self._fold = fold
        self._paradigm: Callable[[int], list[Form]] = cache(self._read_paradigm)
        self._lexemes = WordCache(self._read_lexemes, capacity or Capacity())
        #: The readings of a lower-cased word, the likeliest first. They are large, so few are kept.
        self.readings = lru_cache(500)(self._read)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        """The forms of the first lexeme of `lemma` that has `tag`, in the dictionary's spelling."""
        if tag.endswith(FIXED):
            return _Forms(lemma, _fixed_form(tuple(tag.split(",")[:-1]) or ("UNKN",)).endings)
        lexeme = self._lexeme(lemma, tag)
        return _Forms(*lexeme) if lexeme else {}

    def inflect(self, lemma: str, tag: str) -> str | None:
        if tag.endswith(FIXED):
            return self._fold(lemma)
        lexeme = self._lexeme(lemma, tag)
        return self._fold(lexeme[0] + lexeme[1][tag]) if lexeme else None

    def _lexeme(self, lemma: str, tag: str) -> _Lexeme | None:
        for lexeme in self._lexemes[lemma]:
            if tag in lexeme[1]:
                return lexeme
        return None

    def _read_lexemes(self, lemma: str) -> tuple[_Lexeme, ...]:
        found: dict[int, _Lexeme] = {}
        for (own, _), form, stem, _, _ in self.readings(lemma):
            if own == lemma:
                found.setdefault(id(form.endings), (stem, form.endings))
        return tuple(found.values())

    def _read(self, word: str) -> tuple[Reading, ...]:
        readings = []
        # Neighbouring readings mostly have one stem and one lemma, and share the strings.
        last_stem, last_endings, last_lemma = "", None, ""
        for spelling, form, score, known in self._look_up(word) or self._parse(word):
            if FIXED in form.grammemes:
                stem, lemma = spelling, word
            else:
                stem = spelling[: len(spelling) - len(form.ending)]
                if form.endings is not last_endings or stem != last_stem:
                    last_stem, last_endings = stem, form.endings
                    last_lemma = self._fold(stem + next(iter(last_endings.values())))
                stem, lemma = last_stem, last_lemma
            readings.append(_new(Reading, (_new(Analysis, (lemma, form.tag)), form, stem, score, known)))
        return tuple(readings)

    def _look_up(self, word: str) -> list[_Parse]:
        """What `_parse` gives for most words, and nothing for the rest."""
        parses, scale, known = self._automata.parse(word)
        paradigm = self._paradigm
        return [
            (text, paradigm(number)[index], score * scale, known) for text, number, index, score in parses
        ]

    def _parse(self, word: str) -> Iterator[_Parse]:
        lexemes: dict[object, dict[object, Form]] = {}
        for parse in self._analyzer.parse(word):
            spelling, _, _, score, methods = parse
            known = len(methods) == 1 and type(methods[0][0]).__name__ == "DictionaryAnalyzer"
            yield spelling, self._form(parse, lexemes), score, known

    def _form(self, parse: Any, lexemes: dict[object, dict[object, Form]]) -> Form:
        """Endings are looked up by paradigm number. A lexeme, far slower to build, is kept in `lexemes`."""
        spelling, tag, lemma, _, methods = parse
        steps, *wrappers = methods
        # In «интернет-проекта» only the last part inflects, and pymorphy holds the first as a string.
        if len(steps) == 3 and isinstance(steps[1], str):
            steps, *wrappers = steps[2] + tuple(wrappers)
        if any(type(unit).__name__ == "HyphenSeparatedParticleAnalyzer" for unit, *_ in wrappers):
            steps = ()
        if len(steps) == 4:
            return self._paradigm(steps[2])[int(steps[3])]
        forms, key = lexemes.setdefault(lemma, {}), (str(tag), spelling)
        if key not in forms:
            if parts := self._compounds.parts(parse):
                forms.update(self._compound(*parts))
            else:
                cells = [("", str(entry[1]), entry[0]) for entry in self._analyzer.get_lexeme(parse)]
                forms.update(self._by_spelling(cells))
        return forms.get(key, _fixed_form(("UNKN",)))

    def _by_spelling(self, cells: list[tuple[str, str, str]]) -> dict[object, Form]:
        return {cell[1:]: form for cell, form in zip(cells, self._tabulate(cells), strict=True)}

    def _read_paradigm(self, number: int) -> list[Form]:
        return self._tabulate(self._analyzer.dictionary.build_paradigm_info(number))

    def _tabulate(self, cells: Iterable[tuple[str, Any, str]]) -> list[Form]:
        """A Form for each (prefix, pymorphy tag, ending) of a lexeme.

        The lexeme is split into words that never turn into each other: «Иванов» and «Иванова», «хороший» and
        «лучший».
        """
        words: defaultdict[object, dict[str, str]] = defaultdict(dict)
        superlatives: dict[str, int] = {}
        forms = []
        for prefix, parsed, ending in cells:
            name = str(parsed)
            form = bare_form(name)
            tag, grammemes, pos, case, number, gender, _, _, cell = form
            if FIXED not in grammemes:
                superlative = 0
                if "Supr" in grammemes:
                    superlative = superlatives[name] = superlatives.get(name, 0) + 1
                person = None if PERSONAL.isdisjoint(grammemes) else (gender, number)
                endings, variant = words[prefix, person, superlative], 1
                while (taken := endings.setdefault(tag, ending)) != ending and self._differ(taken, ending):
                    variant += 1
                    tag = f"{form.tag},V{variant}"
                form = _new(Form, (tag, grammemes, pos, case, number, gender, ending, endings, cell))
            forms.append(form)
        return forms

    def _differ(self, one: str, other: str) -> bool:
        return self._fold(one) != self._fold(other)
