"""Turns the pieces that the search chose into words as a person would type them."""

from collections.abc import Sequence
from typing import NamedTuple

from morphsum.encodings import Pieces
from morphsum.generation.candidates import Origin
from morphsum.preprocessing import casing
from morphsum.preprocessing.encoded import ATTACHED, CASE, SPACING, Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.search.phrase import BRACKETS

_BEFORE_A_CAPITAL = frozenset(".!?…:")
#: These can stand between the end of a sentence and the first word of the next.
_OPENERS = frozenset([*BRACKETS, *"-–—•"])


class Written(NamedTuple):
    text: str
    attached: bool
    origin: Origin
    #: Its number among the article's words.
    source: int | None
    #: What the model chose; nothing for a bracket that it left open.
    pieces: Pieces = ()

    @property
    def token(self) -> str:
        return self.pieces[0].text if self.pieces else ""


def join(words: Sequence[Written]) -> str:
    return "".join(word.text if word.attached else " " + word.text for word in words).lstrip(" ")


class Surface:
    """Writes out the hypotheses of one article. A model that is not `cased` writes lower case."""

    def __init__(self, prep: Preprocessor, article: Encoded, cased: bool) -> None:
        self._prep, self._language, self._article, self._cased = prep, prep.language, article, cased
        self._ranges = list(article.word_ranges())
        self._first_tokens = [article.tokens[start] for start, _ in self._ranges]

    def write(
        self, output: Encoded, positions: Sequence[int], prefix: Encoded | None = None
    ) -> list[Written]:
        """`positions` holds the source piece that each piece was copied from, or -1. The words of `prefix`,
        which `output` starts with, stay as they were typed."""
        words = [self._word(output, start, stop, positions[start]) for start, stop in output.word_ranges()]
        for index in range(len(words) - 1):
            word, following = words[index : index + 2]
            if _would_merge(words[max(index - 1, 0)], word, following):
                words[index + 1] = following._replace(attached=False)
            if word.source is None or following.source != word.source + 1 or following.origin != "copied":
                words[index] = word._replace(text=self._fitted(word.text, following.text))
        if self._cased:
            self._capitalise(words)
        if prefix:
            for index, (text, (start, _)) in enumerate(zip(prefix.words, prefix.word_ranges(), strict=True)):
                words[index] = self._as_typed(words[index], text, prefix.factors[SPACING][start] == ATTACHED)
        return words + _missing_brackets(words)

    def _word(self, output: Encoded, start: int, stop: int, position: int) -> Written:
        encoding, language = self._prep.encoding, self._language
        pieces = self._prep.pieces(output, start, stop)
        pattern, attached = output.factors[CASE][start], output.factors[SPACING][start] == ATTACHED
        mentions = self._mentions(output.tokens[start:stop])
        if not mentions:
            text = casing.apply(pattern, encoding.decode(pieces), language)
            return Written(text, attached, "generated", None, pieces)

        source = min(mentions, key=lambda number: abs(self._ranges[number][0] - position))
        spelled = language.lower(self._article.words[source])
        own = self._prep.pieces(self._article, *self._ranges[source])
        same = [source]
        if pieces != own:
            forms = encoding.forms(own[0])
            form = encoding.decode(pieces) if forms is None else forms.get(pieces[0].factors[0], spelled)
            same = [
                n for n in (source, *mentions) if self._plain(self._article.words[n]) == language.fold(form)
            ]
        if same:
            source, form = same[0], language.lower(self._article.words[same[0]])
        elif language.fold(spelled) == spelled:
            form = language.fold(form)
        text = casing.apply(self._case(pattern, source, mentions), form, language)
        return Written(text, attached, "copied" if same else "inflected", source, pieces)

    def _as_typed(self, word: Written, text: str, attached: bool) -> Written:
        if word.source is not None:
            same = self._plain(text) == self._plain(self._article.words[word.source])
            word = word._replace(origin="copied" if same else "inflected")
        return word._replace(text=text, attached=attached)

    def _plain(self, word: str) -> str:
        return self._language.fold(self._language.lower(word))

    def _mentions(self, tokens: list[str]) -> list[int]:
        """The article's words that are the same word as these pieces."""
        found = [-1]
        for _ in range(self._first_tokens.count(tokens[0])):
            found.append(self._first_tokens.index(tokens[0], found[-1] + 1))
        del found[0]
        if self._prep.encoding.first_piece_names_word:
            return found
        return [number for number in found if self._article.tokens[slice(*self._ranges[number])] == tokens]

    def _case(self, predicted: str, source: int, mentions: Sequence[int]) -> str:
        """A word keeps its capitals, unless it has one only because it opens a sentence."""
        own = self._article.factors[CASE][self._ranges[source][0]]
        if own == casing.LOWER or not self._cased:
            return predicted
        if own == casing.TITLE and self._plain(self._article.words[source]) in self._language.function_words:
            return predicted
        if own != casing.TITLE or predicted != casing.LOWER:
            return own
        if self._prep.encoding.is_personal_name(self._prep.pieces(self._article, *self._ranges[source])[0]):
            return own
        # A sentence after a subheading has no sign before it, so a mention in lower case outweighs it.
        inside = [self._article.words[number] for number in mentions if not self._opens_sentence(number)]
        return own if inside and all(word[0].isupper() for word in inside) else casing.LOWER

    def _opens_sentence(self, number: int) -> bool:
        before = [word for word in self._article.words[max(number - 3, 0) : number] if word not in _OPENERS]
        return not before or before[-1] in _BEFORE_A_CAPITAL

    def _fitted(self, word: str, following: str) -> str:
        lower = self._language.lower(word)
        variant = self._language.fit_to_next(lower, following) if following[:1].isalnum() else lower
        if variant == lower:
            return word
        return casing.apply(casing.pattern_of(word, self._language), variant, self._language)

    def _capitalise(self, words: list[Written]) -> None:
        for index, word in enumerate(words):
            if word.text[:1].isalnum():
                if self._language.lower(word.text) == word.text:
                    words[index] = word._replace(text=casing.apply(casing.TITLE, word.text, self._language))
                return


def _would_merge(before: Written, word: Written, following: Written) -> bool:
    """Whether two words, or the numbers on both sides of a sign, would become one with no space."""
    if word.text in ".,:" and word.attached and before.text[-1:].isdigit() and following.text[:1].isdigit():
        return before.source is None or (word.source, following.source) != (
            before.source + 1,
            before.source + 2,
        )
    return word.text[-1:].isalnum() and following.text[:1].isalnum()


def _missing_brackets(words: Sequence[Written]) -> list[Written]:
    closers: list[str] = []
    for word in words:
        if closers and word.text == closers[-1]:
            closers.pop()
        elif word.text in BRACKETS:
            closers.append(BRACKETS[word.text])
    return [Written(closer, True, "generated", None) for closer in reversed(closers)]
