"""Whole words."""

from morphsum.encodings.base import Encoding


class WordEncoding(Encoding):
    """One token for each word form."""

    first_piece_names_word = True

    def split(self, word: str) -> list[str]:
        return [word]
