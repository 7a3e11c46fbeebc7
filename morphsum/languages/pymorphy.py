"""A pymorphy dictionary, seen as readings of words and tables of endings.

A tag holds the grammemes that matter to agreement. It is unique within its paradigm (the second form with
the same grammemes gets "V2"), so a lemma and a tag name exactly one form: «лет», not «годов».
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

PERSONAL = frozenset({"Name", "Surn", "Patr"})
PROPER = PERSONAL | {"Geox", "Orgn"}
#: The last grammeme of a word that has one form.
FIXED = "Fixd"
_NOT_STANDARD = frozenset({"Infr", "Slng", "Arch", "Erro", "Dist", "Abbr"})
_KEPT = (
    *("anim", "inan", "masc", "femn", "neut", "ms-f", "Name", "Surn", "Patr", "Geox", "Orgn", "Apro", "Supr"),
    *("sing", "plur", "nomn", "gent", "datv", "accs", "ablt", "loct", "voct", "gen2", "acc2", "loc2"),
    *("past", "pres", "futr", "1per", "2per", "3per", "impr", "incl", "actv", "pssv"),
)
_NUMBER_AND_CASE = frozenset(_KEPT[_KEPT.index("sing") : _KEPT.index("past")])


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


class Reading(NamedTuple):
    """One way to read a word."""

    lemma: str
    form: Form
    stem: str
    score: float
    #: False if the word is not in the dictionary, and the reading is a guess from its ending.
    known: bool


def fixed(word: str, *grammemes: str) -> Reading:
    """The reading of a word that is copied as it is."""
    return Reading(word, _fixed_form(grammemes), word, 1.0, True)


@cache
def _fixed_form(grammemes: tuple[str, ...]) -> Form:
    tag = ",".join((*grammemes, FIXED))
    return Form(tag, frozenset(tag.split(",")), grammemes[0], None, None, None, "", {tag: ""})


class Dictionary:
    """Analysis and generation for one of pymorphy's languages."""

    def __init__(self, code: str, fold: Callable[[str], str]) -> None:
        import pymorphy3

        self._analyzer = pymorphy3.MorphAnalyzer(lang=code, result_type=None)
        self._fold = fold
        self._paradigm = cache(self._read_paradigm)
        #: The readings of a lower-cased word, the likeliest first.
        self.readings = lru_cache(200_000)(self._read)

    def paradigm(self, lemma: str, tag: str) -> dict[str, str]:
        """The forms of the first lexeme of `lemma` that has `tag`, in the dictionary's spelling."""
        reading = self._lexeme(lemma, tag)
        return {tag: reading.stem + ending for tag, ending in reading.form.endings.items()} if reading else {}

    def inflect(self, lemma: str, tag: str) -> str | None:
        reading = self._lexeme(lemma, tag)
        return self._fold(reading.stem + reading.form.endings[tag]) if reading else None

    def _lexeme(self, lemma: str, tag: str) -> Reading | None:
        if tag.endswith(FIXED):
            return fixed(lemma, *tag.split(",")[:-1] or ["UNKN"])
        for reading in self.readings(lemma):
            if reading.lemma == lemma and tag in reading.form.endings:
                return reading
        return None

    def _read(self, word: str) -> tuple[Reading, ...]:
        readings = []
        for parse in self._analyzer.parse(word):
            spelling, tag, _, score, methods = parse
            known = len(methods) == 1 and type(methods[0][0]).__name__ == "DictionaryAnalyzer"
            if known or (len(methods[0]) == 4 and "-" not in word):
                # Looking the endings up by paradigm number is far faster than building each word's lexeme.
                form = self._paradigm(methods[0][2])[methods[0][3]]
                stem = spelling[: len(spelling) - len(form.ending)]
            else:
                lexeme = [("", entry[1], entry[0]) for entry in self._analyzer.get_lexeme(parse)]
                cells = zip(lexeme, self._tabulate(lexeme), strict=True)
                form = next(
                    (form for cell, form in cells if cell[1:] == (tag, spelling)), _fixed_form(("UNKN",))
                )
                stem = ""
            if FIXED in form.grammemes:
                readings.append(Reading(word, form._replace(ending=""), spelling, score, known))
            else:
                lemma = self._fold(stem + next(iter(form.endings.values())))
                readings.append(Reading(lemma, form, stem, score, known))
        return tuple(readings)

    def _read_paradigm(self, number: int) -> list[Form]:
        return self._tabulate(self._analyzer.dictionary.build_paradigm_info(number))

    def _tabulate(self, cells: Iterable[tuple[str, Any, str]]) -> list[Form]:
        """A Form for each (prefix, pymorphy tag, ending) of a lexeme.

        The lexeme is split into words that never turn into each other: «Иванов» and «Иванова», «хороший» and
        «лучший».
        """
        words: defaultdict[object, dict[str, str]] = defaultdict(dict)
        superlatives: Counter[str] = Counter()
        forms = []
        for prefix, parsed, ending in cells:
            grammemes, pos = parsed.grammemes, str(parsed).replace(" ", ",").partition(",")[0]
            kept = [pos, *(grammeme for grammeme in _KEPT if grammeme in grammemes)]
            inflects = len(kept) > 1 or pos in ("INFN", "COMP")
            if not inflects or FIXED in grammemes or grammemes & _NOT_STANDARD:
                forms.append(_fixed_form(tuple(name for name in kept if name not in _NUMBER_AND_CASE)))
                continue
            name = (parsed.gender, parsed.number) if grammemes & PERSONAL else None
            superlatives[str(parsed)] += "Supr" in grammemes
            endings = words[prefix, name, superlatives[str(parsed)]]
            tag, variant = ",".join(kept), 1
            while self._fold(endings.setdefault(tag, ending)) != self._fold(ending):
                variant += 1
                tag = ",".join([*kept, f"V{variant}"])
            case, number, gender = (
                str(v) if v else None for v in (parsed.case, parsed.number, parsed.gender)
            )
            forms.append(Form(tag, frozenset(kept), pos, case, number, gender, ending, endings))
        return forms
