"""An article, with what the user asks of its headline, in the model's own tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress
from operator import not_
from typing import NamedTuple

from morphsum.encodings import Pieces
from morphsum.errors import SettingsError
from morphsum.folder import Model
from morphsum.generation.inflections import Inflections, Keys, find
from morphsum.ids.vocabulary import Token
from morphsum.limits import MOST_EXCLUDED, MOST_INCLUDED
from morphsum.preprocessing.encoded import Encoded
from morphsum.settings import SearchSettings

#: Tokens that follow one another, but for flexions.
type Run = tuple[Token, ...]
#: A required word is looked for this far into the article, and read with this many words on each side.
_FARTHEST, _AROUND = 3000, 5


class Request(NamedTuple):
    #: What the model reads: the start of the article, then any required words that it lacks.
    article: Encoded
    #: For each of those words, its number among the article's own, or None.
    numbers: Sequence[int | None]
    max_chars: int | None = None
    #: A result with fewer words is no answer, however short the article is.
    least_words: int = 0
    #: The headline holds one run of each set.
    required: tuple[frozenset[Run], ...] = ()
    banned: frozenset[Run] = frozenset()
    prefix: Encoded | None = None
    #: Whether the prefix is the whole headline, which is only to be scored.
    complete: bool = False


class Requests:
    def __init__(self, model: Model, inflections: Inflections) -> None:
        self._model, self._prep, self._inflections = model, model.preprocessor, inflections

    def check(self, settings: SearchSettings) -> None:
        """Refuse controls that no article could meet."""
        language, typed = self._prep.language, self._inflections.typed
        for name, most in (("include", MOST_INCLUDED), ("exclude", MOST_EXCLUDED)):
            if len(phrases := getattr(settings, name)) > most:
                raise SettingsError(f"{name} takes at most {most} words or phrases, not {len(phrases)}.")
            if wordless := [phrase for phrase in phrases if not any(map(str.isalnum, phrase))]:
                raise SettingsError(f"{name} takes words, and {wordless[0]!r} is not one.")
        for excluded in settings.exclude:
            for wanted in (*settings.include, settings.prefix):
                if any(find(typed(excluded), typed(wanted))):
                    raise SettingsError(f"{wanted!r} is asked for, and {excluded!r} is excluded. Drop one.")
        for wanted in filter(None, (*settings.include, settings.prefix)):
            words = sum(word[0].isalnum() for word in language.split(language.tidy(wanted)))
            if words > settings.max_words:
                raise SettingsError(f"{wanted!r} has {words} words, and max_words is {settings.max_words}.")
        if settings.max_chars and (length := len(language.tidy(settings.prefix))) > settings.max_chars:
            raise SettingsError(f"The prefix has {length} characters, and max_chars is {settings.max_chars}.")

    def encode(self, texts: Sequence[str], max_words: int | None) -> list[Encoded]:
        cased = self._model.vocabulary.reads_capitals
        return self._prep.encode_batch(
            texts if cased else list(map(self._prep.language.lower, texts)), max_words
        )

    def make(self, text: str, article: Encoded, settings: SearchSettings) -> Request:
        """`article` is the encoded start of the clean `text`."""
        request = Request(article, range(len(article.words)), settings.max_chars)
        if not (settings.include or settings.exclude or settings.prefix):
            return request
        typed = self._inflections.typed
        for phrase in settings.include:
            if not any(find(typed(phrase), typed(settings.prefix))):
                request = self._including(request, phrase, text)
        keys = self._keys(request.article)
        banned = [self.runs(request.article, find(typed(phrase), keys)) for phrase in settings.exclude]
        prefix = self.given(settings.prefix, request.article)
        return request._replace(banned=frozenset(chain(*banned)), prefix=prefix or None)

    def given(self, text: str, article: Encoded) -> Encoded:
        """A headline or its start, as a person typed it. A form of one of the article's words is read so."""
        prep, language = self._prep, self._prep.language
        text = language.tidy(text)
        encoded = prep.encode_target(
            text if self._model.vocabulary.writes_capitals else language.lower(text), article
        )
        for word, (start, stop) in zip(encoded.words, encoded.word_ranges(), strict=True):
            if prep.encoding.factors and stop == start + 1 and encoded.tokens[start] not in article.tokens:
                self._read_as_in(article, language.fold(language.lower(word)), encoded, start)
        typed = language.split(text)
        return replace(encoded, words=typed) if len(typed) == len(encoded.words) else encoded

    def _read_as_in(self, article: Encoded, word: str, encoded: Encoded, position: int) -> None:
        prep = self._prep
        for piece in prep.pieces(article, 0, len(article)):
            for tag, form in ((piece.text[0] == word[0] and prep.encoding.forms(piece)) or {}).items():
                if prep.language.fold(form) == word:
                    encoded.tokens[position], encoded.factors[prep.factors[0]][position] = piece.text, tag
                    return

    def run(self, words: Iterable[Pieces]) -> Run:
        kept = 1 if self._prep.encoding.first_piece_names_word else None
        return tuple((piece.text, at > 0) for pieces in words for at, piece in enumerate(pieces[:kept]))

    def runs(self, article: Encoded, places: Iterable[range]) -> frozenset[Run]:
        ranges = list(article.word_ranges())
        return frozenset(self.run(self._prep.pieces(article, *ranges[n]) for n in place) for place in places)

    def _keys(self, article: Encoded) -> list[Keys]:
        firsts = compress(article.tokens, map(not_, article.continues))
        return list(map(self._inflections.keys, article.words, firsts, strict=True))

    def _including(self, request: Request, phrase: str, text: str) -> Request:
        keys = self._inflections.typed(phrase)
        runs = self.runs(request.article, find(keys, self._keys(request.article)))
        if not runs:
            # To be copied and inflected, a word has to be in what the model reads.
            [read] = self.encode([text], _FARTHEST)
            place = next(find(keys, self._keys(read)), None)
            numbers: Sequence[int | None]
            if place is None:
                [read] = self.encode([f", {self._prep.language.tidy(phrase)}"], None)
                place, kept = range(1, len(read.words)), range(len(read.words))
                numbers = [None] * len(kept)
            else:
                numbers = kept = range(
                    max(place.start - _AROUND, 0), min(place.stop + _AROUND, len(read.words))
                )
            runs = self.runs(read, [place])
            request = request._replace(
                article=request.article.followed_by(read, kept), numbers=[*request.numbers, *numbers]
            )
        return request._replace(required=(*request.required, runs))
