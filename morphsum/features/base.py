"""The Feature plugin interface."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from morphsum.component import Component

#: An article, as the words of each sentence.
type Sentences = Sequence[Sequence[str]]
#: A value for each word: a string if the column is categorical, a vector if it is dense.
type Column = Sequence[Any]


class Feature(Component):
    """Columns for each word of the source. The core spreads them over the word's pieces."""

    #: Each column's name, with the length of its vectors, or None if it is categorical.
    columns: Mapping[str, int | None]
    #: It always sees whole sentences, and at least this many words even if the model reads fewer.
    context_words: ClassVar[int] = 0

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        """The columns of each article, with one value for each word of all its sentences."""
        raise NotImplementedError
