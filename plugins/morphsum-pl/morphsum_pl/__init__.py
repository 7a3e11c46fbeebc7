"""Polish for morphsum."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import regex

from morphsum.languages import Analysis, SnowballLanguage, numerals
from morphsum.languages.caching import WordCache
from morphsum_pl import context
from morphsum_pl.dictionary import Dictionary, Reading, copied
from morphsum_pl.tags import PERSON, fixed

__all__ = ["Polish"]

_ABBREVIATIONS = """al ang art dr ds gen godz hab im inż ks kpt mec mgr mjr mł np ok pl płk por ppłk proc
    prof red sierż st asp św tj tys tzn tzw ul ust woj ws zob"""
_FUNCTION_WORDS = """bez beze dla do ku między na nad nade o obok od ode około oprócz po pod podczas pode
    pomiędzy ponad poza przeciw przeciwko przed przede przez przeze przy spod sprzed u w we wobec według wokół
    wśród z za ze zza a aby albo ale ani bo by choć czy gdy i iż jeśli jeżeli lecz lub niż oraz ponieważ że
    żeby nie który która które którzy swój swoja swoje"""
_NUMERALS = """1 jeden pierwszy 2 dwa dwoje drugi 3 trzy troje trzeci 4 cztery czwarty 5 pięć piąty 6 sześć
    7 siedem 8 osiem 9 dziewięć 10 dziesięć 20 dwadzieścia 100 sto setka 1000 tysiąc tys 1000000 milion mln
    1000000000 miliard mld"""
_CONSONANT = "[bcćdfghjklłmnńprsśtvwzźż]"
#: Each preposition that may end in -e, with the words before which it does.
_TAKES_E = {
    "w": regex.compile(rf"[wf]{_CONSONANT}|mnie$|mgle$|lwow|śnie$|krwi$|łzach$|dwoje$"),
    "z": regex.compile(
        rf"(?:s(?!z)|sz|[zśźż]|rz(?=[ćł])){_CONSONANT}|w[sz]{_CONSONANT}|mną$|mnie$|sobą$|lwow|stu$"
    ),
    **dict.fromkeys(("bez", "nad", "od", "pod", "przez"), regex.compile("mn(?:ie|ą)$")),
    "przed": regex.compile("mną$|wszystkim$"),
}
_BEFORE_A_SENTENCE = frozenset('.!?…:„"“«-–—|') | {"..."}


class Polish(SnowballLanguage):
    """Polish, with Snowball stems and Morfeusz's morphology."""

    abbreviations = frozenset(_ABBREVIATIONS.split())
    function_words = frozenset(_FUNCTION_WORDS.split())
    numerals = numerals(_NUMERALS)
    negations = frozenset({"nie"})
    sample = (
        "Prezydent Wrocławia Anna Kowalska powiedziała, że w ciągu pięciu lat najlepsze szkoły dostały "
        "3,5% budżetu. Zrobiłbym wszystko, żeby polsko-niemieckie rozmowy z Donaldem Tuskiem trwały."
    )

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._candidates: WordCache[tuple[str, bool], Sequence[Reading]] = WordCache(
            lambda key: self._read(*key), self.capacity
        )

    @cached_property
    def _dictionary(self) -> Dictionary:
        return Dictionary()

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        options = [
            self._candidates[word, before in _BEFORE_A_SENTENCE and word[:1].isupper()]
            for before, word in zip([".", *words], words, strict=False)
        ]
        for index, (word, following) in enumerate(pairwise(words)):
            if following == "." and word in self.abbreviations:
                options[index] = [copied(word, fixed("brev"))]
        return [reading.analysis for reading in context.choose(words, options)]

    def inflect(self, lemma: str, tag: str) -> str | None:
        return self._dictionary.paradigm(self.lower(lemma), tag).get(tag)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        return dict(self._dictionary.paradigm(self.lower(lemma), tag))

    def is_personal_name(self, tag: str) -> bool:
        return PERSON in tag.split(":")

    def fit_to_next(self, word: str, following: str) -> str:
        short = word.removesuffix("e")
        if short not in _TAKES_E:
            return word
        # An acronym is read letter by letter: «z SLD».
        spelled_out = len(following) > 1 and following[:2].isupper()
        return short + "e" if _TAKES_E[short].match(self.lower(following)) and not spelled_out else short

    def _read(self, word: str, opens_sentence: bool) -> Sequence[Reading]:
        return context.candidates(word, self._dictionary.readings(self.lower(word)), opens_sentence)
