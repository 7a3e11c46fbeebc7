"""Finds where a written headline says what its article does not: a number, a name, or a negation."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from morphsum.generation.inflections import Inflections
from morphsum.generation.surface import Written
from morphsum.languages import Language

_DIGITS = regex.compile(r"\d+(?:[.,:]\d+)*")
_THOUSAND = 1000
#: A negation applies to this many words at most.
_REACH = 3
#: A number with its digit groups and multipliers: («15», «000»), or («5», «1000000») for «5 млн».
type Amount = tuple[str, ...]


class Fault(NamedTuple):
    #: The headline's words that are wrong.
    words: range
    #: The article's words that they should have been, if there are any.
    whole: range | None = None


class Faithfulness:
    def __init__(self, language: Language, inflections: Inflections, cased: bool) -> None:
        """A model that is not `cased` writes its names in lower case."""
        self._language, self._inflections, self._cased = language, inflections, cased
        self._is_name = lru_cache(20_000)(language.may_name_person)
        self._values = lru_cache(20_000)(self._values_of)

    def faults(self, headline: Sequence[Written], article: Sequence[str], given: int) -> Iterator[Fault]:
        """The first `given` words are the user's own, and beyond doubt."""
        words = [word.text for word in headline]
        for check in (self._numbers, self._names, self._negations):
            yield from (fault for fault in check(headline, words, article) if fault.words.start >= given)

    def _numbers(self, _: object, words: Sequence[str], article: Sequence[str]) -> Iterator[Fault]:
        written = list(self._amounts(words))
        stated = list(self._amounts(article)) if written else []
        for amount, place in written:
            if all(amount != other for other, _ in stated):
                yield Fault(place, next((whole for other, whole in stated if amount[0] in other), None))

    def _amounts(self, words: Sequence[str]) -> Iterator[tuple[Amount, range]]:
        values, stop = list(map(self._values, words)), 0
        for start in (index for index, found in enumerate(values) if found):
            if start < stop:
                continue
            stop = start + 1
            while (
                stop < len(words) and values[stop] and _goes_on(words[stop - 1], words[stop], values[stop][0])
            ):
                stop += 1
            # «2-3 млн» holds two numbers, and the multiplier belongs to both.
            rest = [found[0] for found in values[start + 1 : stop]]
            yield from (((value, *rest), range(start, stop)) for value in values[start])

    def _values_of(self, word: str) -> list[str]:
        value = self._spelled.get(self._language.fold(self._language.lower(word)))
        return _DIGITS.findall(word) if value is None else [str(value)]

    @cached_property
    def _spelled(self) -> dict[str, int]:
        """Every form of each numeral, but for those that are first of all another word, as «семью» is."""
        language, spelled = self._language, dict(self._language.numerals)
        if language.can("analyse"):
            for word, value in language.numerals.items():
                [(lemma, tag)] = language.analyse([word])
                forms = (
                    set(map(language.fold, (language.paradigm(lemma, tag) or {}).values())) - spelled.keys()
                )
                spelled |= {form: value for form in forms if language.analyse([form])[0].lemma == lemma}
        return spelled

    def _names(self, headline: Sequence[Written], _: object, article: Sequence[str]) -> Iterator[Fault]:
        language, keys = self._language, self._inflections.keys
        for index, word in enumerate(headline):
            suspect = word.source is None and (word.text[:1].isupper() or not self._cased)
            if suspect and self._is_name(language.fold(word.text)):
                own = keys(word.text, word.token)
                if all(own.isdisjoint(keys(other)) for other in article):
                    yield Fault(range(index, index + 1))

    def _negations(
        self, headline: Sequence[Written], words: Sequence[str], article: Sequence[str]
    ) -> Iterator[Fault]:
        written, stated = self._negated(words), self._negated(article)
        keys = self._inflections.keys
        for index, word in enumerate(headline) if written or stated else ():
            if index not in written and word.source is not None:
                if word.source in stated:
                    yield Fault(range(index, index + 1), range(stated[word.source], word.source + 1))
                continue
            own = keys(word.text, word.token)
            same = [at for at in stated if at == word.source or not own.isdisjoint(keys(article[at]))]
            if index not in written and same:
                yield Fault(range(index, index + 1), range(stated[same[0]], same[0] + 1))
            elif word.source is not None and written.get(index) == index - 1 and not same:
                yield Fault(range(index - 1, index + 1))

    def _negated(self, words: Sequence[str]) -> dict[int, int]:
        """The place of each content word that is negated, with that of its negation."""
        language = self._language
        lowered = language.lower(" ".join(words)).split(" ")
        if language.negations.isdisjoint(lowered):
            return {}
        return {
            index: at
            for at, word in enumerate(lowered[:-1])
            if word in language.negations
            for index in range(at + 1, at + 1 + language.negated(words[at + 1 : at + 1 + _REACH]))
            if lowered[index].isalpha() and lowered[index] not in language.function_words
        }


def _goes_on(word: str, following: str, value: str) -> bool:
    """Whether a number that follows another belongs to it: «15 000», «5 млн», «двадцать пять»."""
    if following.isalpha():
        return word.isalpha() or int(value) >= _THOUSAND
    return word.isdigit() and len(word) <= 3 and regex.fullmatch(r"\d{3}(?:[.,]\d+)?", following) is not None
