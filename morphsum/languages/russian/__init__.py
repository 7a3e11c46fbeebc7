"""Russian."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise, takewhile

import regex

from morphsum.languages.base import Analysis, Choice, Chooser, Language, numerals
from morphsum.languages.caching import WordCache
from morphsum.languages.pymorphy import PERSONAL, Dictionary, fixed
from morphsum.languages.russian import agreement, names, prepositions
from morphsum.languages.russian.agreement import Options

_LETTERS = frozenset(map(chr, range(ord("а"), ord("я") + 1)))
_ABBREVIATIONS = "ул пр пер пл им гг обл пос св ст см англ проф акад ген тыс напр букв лат"
_CONJUNCTIONS_AND_PRONOUNS = """и а но или либо да что чтобы если как когда чем хотя потому не ни даже
    который которая которое которые свой своя свое свои"""
_NUMERALS = """0 ноль нуль 1 один первый впервые 2 два двое второй вдвое дважды 3 три трое третий втрое трижды
    4 четыре четверо четвертый вчетверо 5 пять пятеро пятый 6 шесть шестеро шестой 7 семь семеро седьмой
    8 восемь восьмой 9 девять девятый 10 десять десятый десяток 11 одиннадцать 12 двенадцать 13 тринадцать
    14 четырнадцать 15 пятнадцать 16 шестнадцать 17 семнадцать 18 восемнадцать 19 девятнадцать 20 двадцать
    30 тридцать 40 сорок 50 пятьдесят 60 шестьдесят 70 семьдесят 80 восемьдесят 90 девяносто 100 сто сотня
    200 двести 300 триста 400 четыреста 500 пятьсот 600 шестьсот 700 семьсот 800 восемьсот 900 девятьсот
    1000 тысяча тыс 500000 полмиллиона 1000000 миллион млн 1000000000 миллиард млрд
    1000000000000 триллион трлн"""
#: A negation reaches from the first kind of word to the second: «не смог выйти», «не был задержан».
_GOVERNING, _GOVERNED = frozenset({"VERB", "INFN", "ADJS", "PRTS", "PRED"}), frozenset({"INFN", "PRTS"})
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
    numerals = numerals(_NUMERALS)
    negations = frozenset({"не"})
    dateline = _DATELINE
    sample = (
        "Мэр Нижнего Новгорода Анна Иванова рассказала, что за пять лет лучшие школы получили 3,5% бюджета. "
        "По данным МВД, страны-участницы могут задержать подозреваемых в Ростове-на-Дону."
    )

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._options = WordCache(self._read, self.capacity)

    @cached_property
    def _dictionary(self) -> Dictionary:
        return Dictionary("ru", self.fold, self.capacity)

    def tidy(self, text: str) -> str:
        # NFC joins a grave stress mark to these two vowels, because they are letters in Macedonian.
        return super().tidy(text).replace("ѐ", "е").replace("ѝ", "и").replace("Ѐ", "Е").replace("Ѝ", "И")

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        return [choice.analysis for choice in self._choose(words, None)[0]]

    def chooser(self) -> Chooser | None:
        own = type(self).analyse is Russian.analyse and type(self).context_for is Russian.context_for
        return self._choose if own else None

    def inflect(self, lemma: str, tag: str) -> str | None:
        return self._dictionary.inflect(self.fold(self.lower(lemma)), tag)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        return self._dictionary.paradigm(lemma, tag)

    def is_personal_name(self, tag: str) -> bool:
        return not PERSONAL.isdisjoint(tag.split(","))

    def may_name_person(self, word: str) -> bool:
        """A capitalised word that the dictionary lacks may be one too."""
        tag = self.analyse([word])[0].tag
        return self.is_personal_name(tag) or "Prop" in tag

    def negated(self, words: Sequence[str]) -> int:
        kinds = [self._options[word].form.pos for word in words]
        links = (first in _GOVERNING and second in _GOVERNED for first, second in pairwise(kinds))
        return 1 + sum(takewhile(bool, links))

    def fit_to_next(self, word: str, following: str) -> str:
        return prepositions.variant(word, self.fold(following))

    def _choose(
        self, words: Sequence[str], before: names.Evidence | None
    ) -> tuple[list[Choice], names.Evidence]:
        resolved, evidence = names.resolve(list(map(self._options.__getitem__, words)), before)
        return agreement.choose(resolved), evidence

    def _read(self, word: str) -> Options:
        lower, capital = self.fold(word.lower()), word[:1].isupper()
        if lower[-1:] not in _LETTERS or len(lower) > 50:
            kind = "NUMB" if word[:1].isdigit() else "LATN" if any(map(str.isalnum, word)) else "PNCT"
            readings = [fixed(lower, kind)]
            return names.Name(lower, readings) if capital else Options(readings)
        if capital:
            return names.Name(
                lower, names.readings_of_capitalised(word, lower, self._dictionary.readings(lower))
            )
        return Options(names.of_first_lemma(self._dictionary.readings(lower)))
