"""Cheap signs that a word belongs in the headline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from morphsum.features.base import Column, Feature, Sentences

# The first letters stand in for the root: it needs no stemmer, and joins «задержан» with «задержание».
_ROOT_LETTERS = 5
_LAST_SENTENCE = 8
_BUCKETS = [str(int(number**0.5 * 2)) for number in range(401)]
_MENTIONS = dict(enumerate("1234556667777", 1))


class Salience(Feature):
    """Where a word stands, and how often the article repeats it."""

    columns: Mapping[str, int | None] = dict.fromkeys(("position", "sentence", "mentions"))
    context_words = len(_BUCKETS) - 1

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        return [self._columns(article) for article in articles]

    def _columns(self, article: Sentences) -> Mapping[str, Column]:
        roots = [word[:_ROOT_LETTERS] for word in self.language.lower(" ".join(chain(*article))).split()]
        mentions = Counter(roots)
        numbers = ([str(min(number, _LAST_SENTENCE))] * len(words) for number, words in enumerate(article))
        return {
            "position": _BUCKETS[: len(roots)] + _BUCKETS[-1:] * (len(roots) - len(_BUCKETS)),
            "sentence": list(chain(*numbers)),
            "mentions": [_MENTIONS.get(mentions[root], "8") for root in roots],
        }
