"""Turns split words into columns of pieces and factors, checking each distinct word's round trip once."""

from collections.abc import Sequence
from itertools import accumulate
from operator import not_
from typing import Any

from morphsum.encodings import Encoding
from morphsum.errors import PluginError
from morphsum.languages.caching import WordCache
from morphsum.limits import LONGEST_SPLIT_WORD
from morphsum.preprocessing import casing
from morphsum.preprocessing.encoded import ATTACHED, CASE, SPACED, SPACING, Encoded


class WordEncoder:
    """An encoding, with the factors that the core adds to it."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._language = encoding, encoding.language
        self._factors = (*encoding.factors, CASE)
        # An encoding with its own `encode` is opaque: it reads all the context, and its pieces are the keys.
        self._opaque = type(encoding).encode is not Encoding.encode
        self._rows = WordCache(self._checked_rows, self._language.capacity)

    def encode(self, text: str, words: list[str], article: list[str] | None = None) -> Encoded:
        """The first `words` of a tidy text, read as the next sentence of `article`, if there is one."""
        folded = self._folded(words)
        keys = self._keys(folded) if article is None else self._keys_after(folded, self._folded(article))
        rows: list[Any] = []
        for word_rows in map(self._rows.__getitem__, zip(folded, keys, strict=True)):
            rows += word_rows
        width = 2 + len(self._factors)
        tokens, continues, *columns = [rows[column::width] for column in range(width)]
        factors = dict(zip(self._factors, columns, strict=True))
        factors[SPACING] = spread(_spacing(text, folded), continues)
        return Encoded(tokens, continues, factors, {}, words)

    def _folded(self, words: list[str]) -> list[str]:
        joined = " ".join(words)
        folded = self._language.fold(joined)
        return words if folded == joined else folded.split(" ")

    def _keys(self, words: list[str]) -> Sequence[Any]:
        return self._encoding.encode(words) if self._opaque else self._encoding.word_keys(words)

    def _keys_after(self, words: list[str], article: list[str]) -> Sequence[Any]:
        context = [*article, "."] if self._opaque else self._encoding.context_for(words, article)
        return self._keys(context + words)[len(context) :]

    def _checked_rows(self, keyed: tuple[str, Any]) -> tuple[Any, ...]:
        """End to end, a row for each piece of a word, or one for its surface form if the round trip fails."""
        (word, key), encoding = keyed, self._encoding
        pieces = key if self._opaque else encoding.pieces_of(key)
        case, lower = casing.separate(word, self._language)
        if not pieces or len(word) > LONGEST_SPLIT_WORD or encoding.decode(pieces) != lower:
            pieces = (encoding.surface(lower),)
        rows: list[Any] = []
        for text, factors in pieces:
            if len(factors) != len(encoding.factors):
                raise PluginError(
                    f"{type(encoding).__name__} gave a piece of {word!r} the factors {factors!r}. "
                    f"It must give one for each of {encoding.factors!r}."
                )
            rows += (text, bool(rows), *factors, case)
        return tuple(rows)


def _spacing(text: str, words: Sequence[str]) -> list[str]:
    """Whether a space stands before each of the first words of a tidy text."""
    spacing, at = [], 0
    for length in map(len, words):
        if text[at] == " ":
            spacing.append(SPACED)
            at += length + 1
        else:
            spacing.append(ATTACHED if at else SPACED)
            at += length
    return spacing


def spread(values: Sequence[Any], continues: Sequence[bool]) -> list[Any]:
    """Each word's value, repeated on each of its pieces."""
    if len(continues) == len(values):
        return list(values)
    # The running count of words starts at 1.
    return list(map([None, *values].__getitem__, accumulate(map(not_, continues))))
