"""Lemma and grammemes (Stepanov 2019, section 2.3)."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from morphsum.encodings.base import Encoding, Piece, Pieces
from morphsum.languages import Analysis


@lru_cache(50_000)
def _pieces(analysis: Analysis) -> Pieces:
    lemma, tag = analysis
    return (Piece(lemma, (tag,)),)


class LemmaEncoding(Encoding):
    """A lemma, with its grammemes as a factor. A word kept in its surface form has an empty tag."""

    needs = ("analyse", "inflect")
    factors = ("grammemes",)
    first_piece_names_word = True

    def encode(self, words: Sequence[str]) -> list[Pieces]:
        return list(map(_pieces, self.language.analyse(words)))

    def decode(self, pieces: Sequence[Piece]) -> str:
        return "".join((tag and self.language.inflect(lemma, tag)) or lemma for lemma, (tag,) in pieces)

    def forms(self, piece: Piece) -> Mapping[str, str] | None:
        [tag] = piece.factors
        return self.language.paradigm(piece.text, tag) if tag else {tag: piece.text}

    def is_personal_name(self, piece: Piece) -> bool:
        return self.language.is_personal_name(piece.factors[0])
