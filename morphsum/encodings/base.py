"""The Encoding plugin interface."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from morphsum.component import Component
from morphsum.languages.caching import WordCache


class Piece(NamedTuple):
    """A token, and a value for each of its encoding's factors."""

    text: str
    factors: tuple[str, ...] = ()


#: One word. Every piece but the first continues it.
type Pieces = tuple[Piece, ...]


class Encoding(Component):
    """Turns words into lower-cased pieces, and back. The core sees to case, spacing and vocabularies.

    Override `split` if a word's pieces depend on nothing else, and `encode` if they depend on its context.
    """

    #: The names of the values that each piece carries beside its text.
    factors: ClassVar[tuple[str, ...]] = ()
    #: Whether the first piece tells which word it is, as a stem does and a subword does not.
    first_piece_names_word: ClassVar[bool] = False

    def split(self, word: str) -> Sequence[str]:
        """The texts of a lower-cased word's pieces."""
        raise NotImplementedError

    def encode(self, words: Sequence[str]) -> list[Pieces]:
        """The pieces of each word of a running text. The words come with their capitals."""
        return list(map(self._pieces.__getitem__, self.word_keys(words)))

    def word_keys(self, words: Sequence[str]) -> Sequence[Any]:
        """The half of `encode` that runs on every word: a hashable value that settles its pieces."""
        return words

    def pieces_of(self, key: Any) -> Pieces:
        """The half of `encode` that runs once for each distinct key."""
        return tuple(map(Piece, self.split(self.language.lower(key))))

    def context_for(self, words: Sequence[str], article: Sequence[str]) -> list[str]:
        """What `word_keys` must read before a headline, to treat it as the article's next sentence."""
        return []

    def decode(self, pieces: Sequence[Piece]) -> str:
        """The lower-cased word. A model can write any pieces, so this must not fail on any."""
        return "".join([piece.text for piece in pieces])

    def surface(self, word: str) -> Piece:
        """A piece that decodes to `word` itself, for words whose round trip fails."""
        return Piece(word, ("",) * len(self.factors))

    def forms(self, piece: Piece) -> Mapping[str, str] | None:
        """The words that `piece` can become, by the value of its first factor; None if any value will do."""
        return None

    def is_personal_name(self, piece: Piece) -> bool:
        """Whether the piece may be copied from the article but never made up."""
        return False

    @cached_property
    def _pieces(self) -> WordCache[Any, Pieces]:
        return WordCache(self.pieces_of, self.language.capacity)
