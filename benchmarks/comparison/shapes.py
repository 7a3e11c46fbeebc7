"""The two sizes of network that both sides are timed at, and the text that both are given."""

import re
from typing import NamedTuple

BATCH, BEAM, LENGTH = 32, 4, 12
DROPOUT, LEARNING_RATE = 0.2, 0.002


class Steps(NamedTuple):
    warm_up: int
    total: int


class Shape(NamedTuple):
    name: str
    vocabulary: int
    source_tokens: int
    target_tokens: int
    #: Shorter articles are left out.
    least_words: int
    #: Training rows; None for all.
    rows: int | None
    #: The total is a multiple of the warm-up, which is also how often the peer reports.
    peer_steps: Steps
    #: morphsum logs its time every 50 steps.
    our_steps: Steps
    #: Articles before the clock starts, and after. The peer times shards of the first size.
    warm_up: int
    articles: int

    def takes(self, text: str) -> bool:
        return len(text.split()) >= self.least_words

    def source(self, text: str) -> str:
        return _tokens(text, self.source_tokens)

    def target(self, text: str) -> str:
        return _tokens(text, self.target_tokens)

    def quick(self) -> Shape:
        """Just enough to show that everything runs."""
        steps = Steps(1, 2)
        return self._replace(rows=2000, peer_steps=steps, our_steps=steps, warm_up=4, articles=8)


def _tokens(text: str, limit: int) -> str:
    return " ".join(map(_as_word, re.findall(r"[^\W_]+|\S", text.lower())[:limit]))


def _as_word(token: str) -> str:
    """morphsum's length leaves signs out and the peer's does not, so each sign becomes a word of its own."""
    return token if token.isalnum() else "знак" + "".join("абвгдежзик"[int(n)] for n in str(ord(token)))


SMALL = Shape("small", 8_000, 64, 20, 0, None, Steps(50, 200), Steps(50, 300), 64, 2048)
LARGE = Shape("large", 50_000, 400, 12, 100, 3200, Steps(4, 32), Steps(50, 100), 32, 256)
