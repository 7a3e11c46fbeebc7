"""Lemma and grammemes (Stepanov 2019, section 2.3)."""

from collections.abc import Mapping, Sequence

from morphsum.encodings.base import Encoding, Piece, Pieces
from morphsum.languages import Analysis


class LemmaEncoding(Encoding):
    """A lemma, with its grammemes as a factor. A word kept in its surface form has an empty tag."""

    needs = ("analyse", "inflect")
    factors = ("grammemes",)
    first_piece_names_word = True

    def word_keys(self, words: Sequence[str]) -> list[Analysis]:
        return self.language.analyse(words)

    def pieces_of(self, key: Analysis) -> Pieces:
        lemma, tag = key
        return (Piece(lemma, (tag,)),)

    def context_for(self, words: Sequence[str], article: Sequence[str]) -> list[str]:
        return self.language.context_for(words, article)

    def decode(self, pieces: Sequence[Piece]) -> str:
        word = ""
        for lemma, (tag,) in pieces:
            word += (tag and self.language.inflect(lemma, tag)) or lemma
        return word

    def forms(self, piece: Piece) -> Mapping[str, str] | None:
        [tag] = piece.factors
        return self.language.paradigm(piece.text, tag) if tag else {tag: piece.text}

    def is_personal_name(self, piece: Piece) -> bool:
        return self.language.is_personal_name(piece.factors[0])
