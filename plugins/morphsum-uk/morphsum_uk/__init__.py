"""Ukrainian for morphsum."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import regex

from morphsum.languages import Analysis, SnowballLanguage, numerals
from morphsum.languages.caching import WordCache
from morphsum.languages.pymorphy import FIXED, PERSONAL, Reading, fixed
from morphsum_uk import ranking
from morphsum_uk.lexemes import Lexemes

__all__ = ["Ukrainian"]

_ABBREVIATIONS = "акад англ вул див ім напр обл пл пров просп проф рр св ст тис"
_CONJUNCTIONS_AND_PRONOUNS = """і й та а але або чи що щоб як якщо коли бо ніж хоча не ні навіть
    який яка яке які свій своя своє свої"""
_NUMERALS = """1 один перший вперше 2 два двоє другий удвічі вдвічі 3 три троє третій 4 чотири четверо 5 п'ять
    6 шість 7 сім 8 вісім 9 дев'ять 10 десять десяток 20 двадцять 100 сто сотня 1000 тисяча тис
    1000000 мільйон млн 1000000000 мільярд млрд"""
#: These are not read as forms of the rare words that are spelled alike.
_PREDICATIVES = frozenset({"можна", "треба", "немає"})
_APOSTROPHE = regex.compile("['’ʼ]")
_WORD = regex.compile(r"(?=.{1,50}\Z)(?:\w+-)*[а-яґєії]+(?:['’ʼ][а-яґєії]+)*")
_TAKES_U = regex.compile("[вф]|льв|[зстдхц]в")
_TAKES_ZI = regex.compile("[зсшж][бвгґджзклмнпрстфхцчшщ]|щ|мною$|льв")
_BEFORE_A_SENTENCE = frozenset('.!?…:«„“"-–—') | {"..."}
_ACRONYM_LENGTH = 4
#: A reading that costs this much more than the best one is dropped.
_BEAM = 4


class Ukrainian(SnowballLanguage):
    """Ukrainian, with Snowball stems and pymorphy3's morphology."""

    abbreviations = frozenset(_ABBREVIATIONS.split())
    function_words = frozenset([*ranking.GOVERNED_CASES, *_CONJUNCTIONS_AND_PRONOUNS.split()])
    numerals = numerals(_NUMERALS)
    negations = frozenset({"не"})
    sample = (
        "Мер Львова Ольга Шевченко розповіла, що за п’ять років найкращі школи отримали 3,5% бюджету. "
        "За даними МВС, м'ясо можуть продавати в Києві."
    )

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._readings: WordCache[tuple[str, bool], Sequence[Reading]] = WordCache(
            lambda key: self._read(*key), self.capacity
        )

    @cached_property
    def _lexemes(self) -> Lexemes:
        return Lexemes()

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        options = [
            self._readings[word, before in _BEFORE_A_SENTENCE and word[:1].isupper()]
            for before, word in zip([".", *words], words, strict=False)
        ]
        return [reading.analysis for reading in ranking.choose(options)]

    def context_for(self, words: Sequence[str], article: Sequence[str]) -> list[str]:
        """A word is read by its neighbours alone."""
        return ["."]

    def inflect(self, lemma: str, tag: str) -> str | None:
        return self.paradigm(lemma, tag).get(tag)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        """The forms are spelled with the lemma's apostrophe."""
        lemma = self.lower(lemma)
        if tag.endswith(FIXED):
            return {tag: lemma}
        forms = self._lexemes.paradigm(_APOSTROPHE.sub("'", lemma), tag) if _WORD.fullmatch(lemma) else {}
        apostrophe = _apostrophe_of(lemma)
        return {cell: form.replace("'", apostrophe) for cell, form in forms.items()} if tag in forms else {}

    def is_personal_name(self, tag: str) -> bool:
        return not PERSONAL.isdisjoint(tag.split(","))

    def fit_to_next(self, word: str, following: str) -> str:
        """Only what the next word settles: elsewhere the choice depends on the word before."""
        spelled_out, following = following[:2].isupper() and len(following) > 1, self.lower(following)
        if word == "в" and _TAKES_U.match(following) and not spelled_out:
            return "у"
        if word in ("з", "зі") and not spelled_out:
            return "зі" if _TAKES_ZI.match(following) else "з"
        return "і" if word == "й" and following.startswith(tuple("йяюєї")) else word

    def _read(self, word: str, opens_sentence: bool) -> Sequence[Reading]:
        """The readings that a word's context chooses from, with their costs as scores."""
        lower, capital = self.lower(word), word[:1].isupper()
        if not _WORD.fullmatch(lower):
            kind = "NUMB" if word[:1].isdigit() else "LATN" if any(map(str.isalnum, word)) else "PNCT"
            return [fixed(lower, kind)]
        if 1 < len(word) <= _ACRONYM_LENGTH and word.isupper() and lower not in self.function_words:
            return [fixed(lower, "NOUN")]
        if lower in _PREDICATIVES:
            return [fixed(lower, "PRED")]
        cost_of_name = 8 if not capital else 0.5 if opens_sentence else -0.2
        readings = {}
        for reading in self._lexemes.readings(_APOSTROPHE.sub("'", lower)):
            lemma, tag = reading.analysis
            analysis = Analysis(lemma.replace("'", _apostrophe_of(lower)), tag)
            if self.inflect(*analysis) == lower:
                cost = ranking.cost(reading, cost_of_name)
                if capital and not opens_sentence and reading.form.pos != "NOUN":
                    cost += 1
                readings[analysis] = reading._replace(analysis=analysis, score=cost)
        ranked = sorted(readings.values(), key=lambda reading: reading.score)
        return [r for r in ranked if r.score < ranked[0].score + _BEAM] or [fixed(lower, "UNKN")]


def _apostrophe_of(word: str) -> str:
    found = _APOSTROPHE.search(word)
    return found[0] if found else "'"
