"""The Language that a `language.json` describes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import regex

from morphsum.languages.base import Analysis, Language
from morphsum.languages.learned.morphology import Morphology
from morphsum.languages.learned.state import State

_PERSONAL_NAME = regex.compile(r"PROPN.*(?:NameType=(?:Giv|Sur|Pat|Prs)|Animacy=(?:Anim|Hum))")


class LearnedLanguage(Language):
    """Learned analysis and inflection, added to what `base` knows about the language's text."""

    def __init__(self, state: bytes, base: Language) -> None:
        learned = State.from_bytes(state)
        super().__init__(learned.code)
        self._state, self.base = state, base
        self.morphology = Morphology(learned.table)
        self.folds, self.word_pattern, self.abbreviations = base.folds, base.word_pattern, base.abbreviations
        self.dateline, self.snowball, self.sample = base.dateline, base.snowball, base.sample
        self.numerals, self.negations = base.numerals, base.negations
        self.function_words = base.function_words or frozenset(learned.function_words)

    def __reduce__(self) -> tuple[Any, Any]:
        return type(self), (self._state, self.base)

    @staticmethod
    def code_of(state: bytes) -> str:
        """The code of the language, which says what its base is."""
        return State.from_bytes(state).code

    def state(self) -> bytes:
        """The content of `language.json`."""
        return self._state

    def can(self, ability: str) -> bool:
        return self.base.can(ability) if ability == "stem" else super().can(ability)

    def tidy(self, text: str) -> str:
        return self.base.tidy(text)

    def fold(self, text: str) -> str:
        return self.base.fold(text)

    def lower(self, text: str) -> str:
        return self.base.lower(text)

    def upper(self, text: str) -> str:
        return self.base.upper(text)

    def split(self, text: str) -> list[str]:
        return self.base.split(text)

    def sentences(self, text: str) -> Iterator[str]:
        return self.base.sentences(text)

    def fit_to_next(self, word: str, following: str) -> str:
        return self.base.fit_to_next(word, following)

    def stem(self, word: str) -> str:
        return self.base.stem(word)

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        analyse, base = self.morphology.analyse, self.base
        return [analyse(base.fold(base.lower(word))) for word in words]

    def context_for(self, words: Sequence[str], article: Sequence[str]) -> list[str]:
        return []

    def inflect(self, lemma: str, tag: str) -> str | None:
        return self.morphology.inflect(lemma, tag)

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        return self.morphology.paradigm(lemma, tag)

    def is_personal_name(self, tag: str) -> bool:
        return _PERSONAL_NAME.match(tag) is not None
