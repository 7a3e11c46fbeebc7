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

    def __len__(self) -> int:
        return len(self.tokens)

    def word_ranges(self) -> Iterator[tuple[int, int]]:
        """Where the pieces of each word start and stop."""
        starts = [index for index, continues in enumerate(self.continues) if not (continues and index)]
        return pairwise([*starts, len(self)])
