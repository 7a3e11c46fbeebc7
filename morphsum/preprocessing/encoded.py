"""A text as the model's plugins see it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

#: The factors that the core adds to every encoding's own. They describe the word, and repeat on its pieces.
CASE, SPACING = "case", "spacing"
SPACED, ATTACHED = "spaced", "attached"


@dataclass(frozen=True)
class Encoded:
    """`tokens`, `continues`, and each of the `factors` and `features` hold one value for each piece."""

    tokens: list[str]
    #: Whether the piece continues the word of the piece before it.
    continues: list[bool]
    factors: dict[str, list[str]]
    features: dict[str, list[Any]] = field(default_factory=dict)
    #: The words in the text's own spelling. Decoding does not use them.
    words: list[str] = field(default_factory=list)
    #: How many words each sentence has, if they were counted. The last may have been cut short.
    sentences: list[int] = field(default_factory=list, compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.tokens)

    def word_ranges(self) -> Iterator[tuple[int, int]]:
        """Where the pieces of each word start and stop."""
        starts = [index for index, continues in enumerate(self.continues) if not (continues and index)]
        return pairwise([*starts, len(self)])

    def followed_by(self, other: Encoded, words: range) -> Encoded:
        """This text, then some words of another."""
        ranges = list(other.word_ranges())
        pieces = slice(ranges[words[0]][0], ranges[words[-1]][1])
        return Encoded(
            self.tokens + other.tokens[pieces],
            self.continues + other.continues[pieces],
            {name: column + other.factors[name][pieces] for name, column in self.factors.items()},
            {name: column + other.features[name][pieces] for name, column in self.features.items()},
            self.words + other.words[words.start : words.stop],
            self.sentences,
        )
