"""Cheap signs that a word belongs in the headline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter

from morphsum.features.base import Column, Feature, Sentences

# The first letters stand in for the root: it needs no stemmer, and joins «задержан» with «задержание».
_ROOT = itemgetter(slice(5))
_SENTENCES = "012345678"
_BUCKETS = [str(int(number**0.5 * 2)) for number in range(401)]
_MENTIONS = dict(enumerate("1234556667777", 1))


class Salience(Feature):
    """Where a word stands, and how often the article repeats it."""

    columns: Mapping[str, int | None] = dict.fromkeys(("position", "sentence", "mentions"))
    context_words = len(_BUCKETS) - 1

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        return [self._columns(article) for article in articles]

    def _columns(self, article: Sentences) -> Mapping[str, Column]:
        roots = list(map(_ROOT, self.language.lower(" ".join(map(" ".join, article))).split()))
        mentions = map(Counter(roots).__getitem__, roots)
        sentences: list[str] = []
        for number, words in zip(chain(_SENTENCES, repeat(_SENTENCES[-1])), article, strict=False):
            sentences += [number] * len(words)
        return {
            "position": _BUCKETS[: len(roots)] + _BUCKETS[-1:] * (len(roots) - len(_BUCKETS)),
            "sentence": sentences,
            "mentions": list(map(_MENTIONS.get, mentions, repeat("8"))),
        }
