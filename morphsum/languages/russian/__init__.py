"""Russian."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import regex

from morphsum.languages.base import Analysis, Language
from morphsum.languages.pymorphy import PERSONAL, Dictionary, Reading, fixed
from morphsum.languages.russian import agreement, names, prepositions

_CYRILLIC_END = regex.compile(r"[а-я]$")
_ABBREVIATIONS = "ул пр пер пл им гг обл пос св ст см англ проф акад ген тыс напр букв лат"
_CONJUNCTIONS_AND_PRONOUNS = """и а но или либо да что чтобы если как когда чем хотя потому не ни даже
    который которая которое которые свой своя свое свои"""
_MONTH = r"(?i:янв|фев|мар|апр|ма[яй]|июн|июл|авг|сен|окт|ноя|дек)\p{L}*"
_DATE = rf" ?[,.] \d\d? {_MONTH}(?: \d{{4}})? ?"
_AGENCY = r"(?i:риа|тасс|итар|интерфакс|interfax|прайм|р-спорт|рапси|sputnik|белта|фан|regnum)\b"
# Either the place is in capitals, or the agency is a known one: «В среду, 1 декабря, ...» is no dateline.
_DATELINE = regex.compile(
    rf"[\p{{L}}(][\p{{L}} .,/()-]{{1,60}}?{_DATE}(?:[.,]? ?[—–/-]+|\.) ?(?:корр\. )?{_AGENCY}"
    r"(?i:\.ru)?(?: [—–-] |[^.—–]{0,60}?\.(?: ?/\.?)? )"
    rf"|\p{{Lu}}[\p{{Lu}} ,/()-]{{2,60}}{_DATE}(?:[,—–-] ?\p{{Lu}}[\p{{L}}-]*(?: \p{{Lu}}\p{{L}}*)?)?\. "
)


class Russian(Language):
    """Russian, with Snowball stems and pymorphy3's morphology."""

    snowball = "russian"
    folds: Mapping[str, str] = {"ё": "е", "Ё": "Е"}
    abbreviations = frozenset(_ABBREVIATIONS.split())
    function_words = frozenset([*prepositions.GOVERNED_CASES, *_CONJUNCTIONS_AND_PRONOUNS.split()])
    dateline = _DATELINE
    sample = (
        "Мэр Нижнего Новгорода Анна Иванова рассказала, что за пять лет лучшие школы получили 3,5% бюджета. "
        "По данным МВД, страны-участницы могут задержать подозреваемых в Ростове-на-Дону."
    )

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._readings = lru_cache(200_000)(self._read)

    @cached_property
    def _dictionary(self) -> Dictionary:
        return Dictionary("ru", self.fold)

    def tidy(self, text: str) -> str:
        # NFC joins a grave stress mark to these two vowels, because they are letters in Macedonian.
        return super().tidy(text).replace("ѐ", "е").replace("ѝ", "и").replace("Ѐ", "Е").replace("Ѝ", "И")

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        readings = names.resolve(words, list(map(self._readings, words)), self.fold)
        return [reading.analysis for reading in agreement.choose(readings)]

    def inflect(self, lemma: str, tag: str) -> str | None:
        return self._dictionary.inflect(self.fold(self.lower(lemma)), tag)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        return self._dictionary.paradigm(lemma, tag)

    def is_personal_name(self, tag: str) -> bool:
        return not PERSONAL.isdisjoint(tag.split(","))

    def fit_to_next(self, word: str, following: str) -> str:
        return prepositions.variant(word, self.fold(following))

    def _read(self, word: str) -> Sequence[Reading]:
        """The readings of a word that its context chooses from."""
        lower = self.fold(word.lower())
        if not _CYRILLIC_END.search(lower) or len(lower) > 50:
            kind = "NUMB" if word[:1].isdigit() else "LATN" if any(map(str.isalnum, word)) else "PNCT"
            return [fixed(lower, kind)]
        readings = self._dictionary.readings(lower)
        if word[0].isupper():
            return names.readings_of_capitalised(word, lower, readings)
        return [reading for reading in readings if reading.lemma == readings[0].lemma]
