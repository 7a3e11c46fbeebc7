"""Traces each word of a result back to the article as it was passed."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from morphsum.generation.candidates import Article, Candidate, Candidates, Word
from morphsum.generation.headliner import Headliner, Reading
from morphsum.generation.requests import Request
from morphsum.generation.searcher import Result
from morphsum.generation.surface import Written
from morphsum.ids.arrays import Array
from morphsum.preprocessing.cleaning import Span, locate


def trace(
    headliner: Headliner, passed: str, reading: Reading, request: Request, results: Mapping[str, Result]
) -> Candidates:
    own = {index: number for index, number in enumerate(request.numbers) if number is not None}
    words = reading.encoded.words
    if max(own.values()) >= len(words):
        words = headliner.requests.encode([reading.text], max(own.values()) + 1)[0].words
    located = locate(words, passed, headliner.model.preprocessor.language)
    numbers = sorted(set(own.values()))
    article = Article(passed, tuple(located[number] for number in numbers))

    # [source pieces, spans]: which of the article's words each piece belongs to.
    owners = np.repeat(
        [own.get(index, -1) for index in range(len(request.numbers))],
        [stop - start for start, stop in request.article.word_ranges()],
    )
    attention = headliner.searcher.attention(request, list(results.values())) @ (owners[:, None] == numbers)
    spans = {index: located[number] for index, number in own.items()}
    return Candidates(
        Candidate(
            text, result.hypothesis.score, tuple(_words(headliner, request, result, spans, rows)), article
        )
        for (text, result), rows in zip(results.items(), attention, strict=True)
    )


def _words(
    headliner: Headliner, request: Request, result: Result, spans: Mapping[int, Span], attention: Array
) -> Iterator[Word]:
    """`attention` has a row for each piece, and a word has that of its first."""
    keys, piece = headliner.inflections.keys, 0
    for word, analysis in zip(result.words, _analyses(headliner, result.words), strict=True):
        source, origin = word.source, word.origin
        if source is None and not headliner.inflections.has_lemmas:
            # Under whole words or subwords, the model itself does not know that it has inflected a word.
            same = (n for n in spans if not keys(word.text).isdisjoint(keys(request.article.words[n])))
            source, origin = next(same, None), "inflected"
        span = None if source is None else spans.get(source)
        weights = attention[piece] if word.pieces else np.zeros_like(attention[0])
        yield Word(
            word.text,
            span,
            origin if span else "generated",
            *analysis,
            word.attached,
            tuple(weights.tolist()),
        )
        piece += len(word.pieces)


def _analyses(headliner: Headliner, words: Sequence[Written]) -> list[tuple[str | None, str | None]]:
    language = headliner.model.preprocessor.language
    if headliner.inflections.has_lemmas:
        return [
            (w.pieces[0].text, w.pieces[0].factors[0] or None) if w.pieces else (None, None) for w in words
        ]
    if language.can("analyse"):
        return list(language.analyse([language.fold(word.text) for word in words]))
    return [(None, None)] * len(words)
