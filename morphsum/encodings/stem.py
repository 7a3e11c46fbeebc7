"""Stem and flexion (Stepanov 2019, section 2.2)."""

from collections.abc import Sequence

from morphsum.encodings.base import Encoding, Piece

# Takes back a letter of the stem, for "kitap" in "kitabı". Normalised text holds no control character.
_BACKSPACE = "\b"


class StemEncoding(Encoding):
    """A stem, then a flexion if the word has one."""

    needs = ("stem",)
    first_piece_names_word = True

    def split(self, word: str) -> list[str]:
        stem = self.language.stem(word)
        shared = len(stem)
        while not word.startswith(stem[:shared]):
            shared -= 1
        if stem == word or not shared:
            return [word]
        return [stem, _BACKSPACE * (len(stem) - shared) + word[shared:]]

    def decode(self, pieces: Sequence[Piece]) -> str:
        word = ""
        for piece in pieces:
            ending = piece.text.lstrip(_BACKSPACE)
            word = word[: max(len(word) - piece.text.count(_BACKSPACE), 1)] + ending
        return word
