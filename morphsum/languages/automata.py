"""pymorphy's parses, read straight from its automata. Its own way spends most of its time on objects."""

import re
from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any

from pymorphy3.units import (
    HyphenatedWordsAnalyzer,
    HyphenSeparatedParticleAnalyzer,
    KnownPrefixAnalyzer,
    KnownSuffixAnalyzer,
    UnknownPrefixAnalyzer,
)
from pymorphy3.utils import word_splits

#: The dictionary's spelling of a word, the number of its paradigm, its index there, and its score.
type Parse = tuple[str, int, int, float]
#: pymorphy's analysers of numbers, signs, Latin letters and hyphens all pass over such a word.
_PLAIN = re.compile("[а-яё]+")
_SCORE = itemgetter(3)


class Automata:
    """A word that gets no parses here is left to pymorphy."""

    def __init__(self, analyzer: Any) -> None:
        self._dictionary, self._substitutes = analyzer.dictionary, analyzer.char_substitutes
        self._entries = self._dictionary.words.similar_items
        self._probabilities = analyzer.prob_estimator and analyzer.prob_estimator.p_t_given_w
        units = {type(unit): unit for unit, _ in analyzer._units}
        self._known_prefix, self._unknown_prefix = units[KnownPrefixAnalyzer], units[UnknownPrefixAnalyzer]
        self._suffix, self._hyphen = units[KnownSuffixAnalyzer], units[HyphenatedWordsAnalyzer]
        self._particles = tuple(units[HyphenSeparatedParticleAnalyzer].particles_after_hyphen)
        self._role: Callable[[int, int], frozenset[str]] = cache(self._read_role)
        self._tag: Callable[[int, int], tuple[str, bool]] = cache(self._read_tag)

    def parse(self, word: str) -> tuple[list[Parse], float, bool]:
        """The parses, the likeliest first; what to multiply their scores by; whether the word is known."""
        entries = self._entries(word, self._substitutes) if word.islower() else []
        known = [(spelling, number, index, 1.0) for spelling, places in entries for number, index in places]
        parses, table = known or self._guess(word), self._probabilities
        if table is None or not parses:
            return parses, 1.0, bool(known)
        if table.has_keys_with_prefix(word + ":"):
            # The corpus's P(tag | word).
            likely = [(text, n, i, table.prob(word, self._tag(n, i)[0])) for text, n, i, _ in parses]
            likely.sort(key=_SCORE, reverse=True)
            if likely[0][3]:
                return likely, 1.0, bool(known)
        return parses, 1.0 / (len(known) or sum(map(_SCORE, parses))), bool(known)

    def _guess(self, word: str) -> list[Parse]:
        """By a prefix that words often have. Failing that, by any prefix and by the ending."""
        if not _PLAIN.fullmatch(word):
            return self._by_last_part(word)
        seen: set[tuple[str, int, str]] = set()
        found, weight = [], self._known_prefix.score_multiplier
        for prefix, rest in self._known_prefix.possible_splits(word):
            parses, scale, _ = self.parse(rest)
            if not parses:
                return []
            found += [(prefix + text, n, index, score * scale * weight) for text, n, index, score in parses]
        if found := self._new(found, seen):
            return found
        by_ending = self._by_ending(word) if len(word) >= self._suffix.min_word_length else []
        found = self._new(self._by_any_prefix(word), seen)
        return found + sorted(self._new(by_ending, seen), key=_SCORE, reverse=True)

    def _by_last_part(self, word: str) -> list[Parse]:
        """«интернет-проекта», «25-летнего»: for a compound whose first part cannot agree with its last."""
        first, _, last = word.partition("-")
        special = first == "по" or word.endswith(self._particles)
        if special or not (_PLAIN.fullmatch(last) and self._hyphen._should_parse(word)):
            return []
        parses, scale, _ = self.parse(last)
        if not first.isascii():
            roles = {self._role(number, index) for _, number, index, _ in self.parse(first)[0]}
            if not roles or any(self._role(number, index) in roles for _, number, index, _ in parses):
                return []
        weight = self._hyphen.score_multiplier
        return [(f"{first}-{text}", n, index, score * scale * weight) for text, n, index, score in parses]

    def _by_any_prefix(self, word: str) -> list[Parse]:
        return [
            (prefix + spelling, number, index, self._unknown_prefix.score_multiplier)
            for prefix, rest in word_splits(word)
            for spelling, places in self._entries(rest, self._substitutes)
            for number, index in places
        ]

    def _by_ending(self, word: str) -> list[Parse]:
        """By the longest ending that words of an open class have, with or without «по» or «наи»."""
        parses, tag, weight = [], self._tag, self._suffix.score_multiplier
        for _, _, endings in self._suffix._possible_prefixes(word):
            for length in self._suffix._prediction_splits:
                if (entries := endings.similar_items(word[-length:], self._substitutes)) and (
                    counted := [
                        (word[:-length] + ending, number, index, count)
                        for ending, places in entries
                        for count, number, index in places
                        if tag(number, index)[1]
                    ]
                ):
                    total = 1 + sum(map(_SCORE, counted))
                    parses += [(text, n, index, count / total * weight) for text, n, index, count in counted]
                    break
        return parses

    def _new(self, parses: list[Parse], seen: set[tuple[str, int, str]]) -> list[Parse]:
        """Those that are of an open class and were not `seen` before."""
        kept = []
        for parse in parses:
            name, productive = self._tag(parse[1], parse[2])
            if productive and (key := (parse[0], parse[1], name)) not in seen:
                seen.add(key)
                kept.append(parse)
        return kept

    def _read_tag(self, number: int, index: int) -> tuple[str, bool]:
        """The name of a cell's tag, and whether its class is open to new words."""
        tag = self._dictionary.build_tag_info(number, index)
        return str(tag), tag.is_productive()

    def _read_role(self, number: int, index: int) -> frozenset[str]:
        """The grammemes that the parts of a compound share if both inflect."""
        return frozenset(self._hyphen._similarity_features(self._dictionary.build_tag_info(number, index)))
