"""pymorphy's lexemes, made cheaper for words such as «страны-участницы», whose two parts both inflect."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pymorphy3.units import HyphenatedWordsAnalyzer

#: A prefix, the name of a pymorphy tag and an ending, as in a paradigm. Here the ending is the whole word.
type Cell = tuple[str, str, str]


class Part(NamedTuple):
    """One side of the hyphen."""

    #: Letters that pymorphy set aside to find the rest in its dictionary.
    start: str
    stem: str
    paradigm: int


class Compounds:
    """Pairing the forms of the two parts takes quadratic time, and depends only on their tags."""

    def __init__(self, analyzer: Any) -> None:
        self._dictionary = analyzer.dictionary
        self._unit = next(unit for unit, _ in analyzer._units if type(unit) is HyphenatedWordsAnalyzer)
        self._paradigm = lru_cache(500)(self._read_paradigm)
        self._partners, self._grammemes = lru_cache(2_000)(self._pair), cache(self._read_grammemes)

    def parts(self, parse: Any) -> tuple[Part, ...]:
        """All that settles the lexeme of such a word, and nothing for any other."""
        spelling, _, _, _, (method, *_) = parse
        if spelling.count("-") != 1 or method[0] is not self._unit or isinstance(method[1], str):
            return ()
        parts = []
        for text, (step, *_) in zip(spelling.split("-"), method[1:], strict=True):
            if len(step) != 4:
                return ()
            _, word, number, index = step
            stem = self._dictionary.build_stem(self._dictionary.paradigms[number], index, word)
            parts.append(Part(text[: -len(word)], stem, number))
        return tuple(parts)

    def lexeme(self, left: Part, right: Part) -> list[Cell]:
        (left_tags, left_words), (right_tags, right_words) = self._forms(left), self._forms(right)
        return [
            ("", left_tags[index], f"{left_words[index]}-{word}")
            for index, word in zip(self._partners(left_tags, right_tags), right_words, strict=True)
        ]

    def _forms(self, part: Part) -> tuple[tuple[str, ...], list[str]]:
        start, stem, number = part
        tags, cells = self._paradigm(number)
        return tags, [start + prefix + stem + ending for prefix, _, ending in cells]

    def _read_paradigm(self, number: int) -> tuple[tuple[str, ...], list[Any]]:
        cells = self._dictionary.build_paradigm_info(number)
        return tuple(str(tag) for _, tag, _ in cells), cells

    def _pair(self, left: Sequence[str], right: Sequence[str]) -> list[int]:
        """For each tag on the right, the index of the nearest one on the left."""
        lefts = list(map(self._grammemes, left))
        distances = ([len(own ^ other) for other in lefts] for own in map(self._grammemes, right))
        return [row.index(min(row)) for row in distances]

    def _read_grammemes(self, tag: str) -> frozenset[str]:
        alike = self._unit._CONSIDER_THE_SAME
        return frozenset(alike.get(name, name) for name in self._dictionary.Tag(tag).grammemes)
