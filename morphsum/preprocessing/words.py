"""Turns split words into columns of pieces and factors, checking each distinct word's round trip once."""

from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import ne, not_
from typing import Any

from morphsum.encodings import Encoding, Pieces
from morphsum.encodings.lemma import LemmaEncoding
from morphsum.errors import PluginError
from morphsum.languages.base import Choice, Chooser
from morphsum.languages.caching import WordCache
from morphsum.limits import LONGEST_SPLIT_WORD
from morphsum.preprocessing import casing
from morphsum.preprocessing.encoded import ATTACHED, CASE, SPACED, SPACING, Encoded


class _Noted(list[str]):
    """An article's words with the language's notes on them, so that its headline need not read them again."""

    notes: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class WordEncoder:
    """An encoding, with the factors that the core adds to it."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._language = encoding, encoding.language
        self._factors = (*encoding.factors, CASE)
        # An encoding with its own `encode` is opaque: it reads all the context, and its pieces are the keys.
        self._opaque = type(encoding).encode is not Encoding.encode
        # All encoders of a language share what is kept on its choices, so a subclass cannot use them.
        self._choose = self._language.chooser() if type(encoding) is LemmaEncoding else None
        self._rows = WordCache(self._checked_rows, self._language.capacity)

    def encode(self, text: str, words: list[str], article: list[str] | None = None) -> Encoded:
        """The first `words` of a tidy text, read as the next sentence of `article`, if there is one."""
        if not self._choose:
            folded = words if self._language.fold(text) == text else self._folded(words)
            keys = self._keys(folded) if article is None else self._keys_after(folded, self._folded(article))
            tokens, continues, *columns = self._columns(folded, keys)
        else:
            choices, notes = self._choose(words, self._notes_on(article, self._choose))
            tokens, continues, *columns = self._chosen_columns(words, choices)
            if article is None:
                words = _Noted(words)
                words.notes = notes
        factors = dict(zip(self._factors, columns, strict=True))
        factors[SPACING] = spread(_spacing(text, words), continues)
        return Encoded(tokens, continues, factors, {}, words)

    def _columns(self, words: list[str], keys: Sequence[Any]) -> list[list[Any]]:
        """The tokens, whether each continues a word, and the factors."""
        rows: list[Any] = []
        for word_rows in map(self._rows.__getitem__, zip(words, keys, strict=True)):
            rows += word_rows
        width = 2 + len(self._factors)
        return [rows[column::width] for column in range(width)]

    def _chosen_columns(self, words: list[str], choices: list[Choice]) -> list[list[Any]]:
        """`_columns`, for a language that keeps its choices. Only a new one needs any work."""
        for index in compress(count(), map(ne, words, [choice.word for choice in choices], strict=True)):
            if choices[index].word != words[index]:
                choices[index] = self._filled(choices[index], words[index])
        tokens, tags = [choice.token for choice in choices], [choice.tag for choice in choices]
        return [tokens, [False] * len(choices), tags, [choice.case for choice in choices]]

    def _notes_on(self, article: list[str] | None, choose: Chooser) -> Any:
        if article is None:
            return None
        return getattr(article, "notes", None) or choose(article, None)[1]

    def _filled(self, choice: Choice, word: str) -> Choice:
        [(token, (tag,))], case = self._checked(self._language.fold(word), choice.analysis)
        # «ИВАНОВ» may be given the choice of «Иванов».
        if choice.word:
            choice = Choice(choice.analysis)
        choice.token, choice.tag, choice.case, choice.word = token, tag, case, word
        return choice

    def _folded(self, words: list[str]) -> list[str]:
        joined = " ".join(words)
        folded = self._language.fold(joined)
        return words if folded == joined else folded.split(" ")

    def _keys(self, words: list[str]) -> Sequence[Any]:
        return self._encoding.encode(words) if self._opaque else self._encoding.word_keys(words)

    def _keys_after(self, words: list[str], article: list[str]) -> Sequence[Any]:
        context = [*article, "."] if self._opaque else self._encoding.context_for(words, article)
        return self._keys(context + words)[len(context) :]

    def _checked(self, word: str, key: Any) -> tuple[Pieces, str]:
        """A word's pieces, or its surface form if the round trip fails, and its case."""
        encoding = self._encoding
        pieces = key if self._opaque else encoding.pieces_of(key)
        case, lower = casing.separate(word, self._language)
        if not pieces or len(word) > LONGEST_SPLIT_WORD or encoding.decode(pieces) != lower:
            pieces = (encoding.surface(lower),)
        return pieces, case

    def _checked_rows(self, keyed: tuple[str, Any]) -> tuple[Any, ...]:
        """End to end, a row for each piece of a word."""
        (word, key), encoding = keyed, self._encoding
        pieces, case = self._checked(word, key)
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
