"""pymorphy's analyser, made cheaper on words such as «страны-участницы», whose two parts both inflect."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import pymorphy3
from pymorphy3.units import HyphenatedWordsAnalyzer


class _Compounds(HyphenatedWordsAnalyzer):  # type: ignore[misc]
    """Pairing the forms of the two parts takes quadratic time, and depends only on their tags."""

    def init(self, morph: Any) -> None:
        super().init(morph)
        self._partners = lru_cache(2_000)(self._pair)

    def _align_lexeme_forms(self, left: Sequence[Any], right: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        partners = self._partners(tuple(form[1] for form in left), tuple(form[1] for form in right))
        return zip(map(left.__getitem__, partners), right, strict=True)

    def _pair(self, left: Sequence[Any], right: Sequence[Any]) -> list[int]:
        """For each tag on the right, the index of its partner on the left."""
        pairs = super()._align_lexeme_forms(list(enumerate(left)), list(enumerate(right)))
        return [index for (index, _), _ in pairs]


def analyzer(code: str) -> Any:
    """It gives the same parses as pymorphy's own, as plain tuples."""
    units = [
        _Compounds(unit.skip_prefixes, unit.score_multiplier)
        if type(unit) is HyphenatedWordsAnalyzer
        else unit
        for unit in getattr(pymorphy3.lang, code, pymorphy3.MorphAnalyzer).DEFAULT_UNITS
    ]
    return pymorphy3.MorphAnalyzer(lang=code, result_type=None, units=units)
