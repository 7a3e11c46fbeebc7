"""Searches for headlines, checks them as text, and searches again where they fail."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from morphsum.folder import Model
from morphsum.generation.faithfulness import Faithfulness, Fault
from morphsum.generation.inflections import Inflections, find
from morphsum.generation.requests import Request, Requests
from morphsum.generation.searcher import Result, Searcher
from morphsum.ids.arrays import LENGTH_STEP
from morphsum.memory import keep_freed_memory
from morphsum.model.hardware import Hardware
from morphsum.preprocessing.encoded import Encoded
from morphsum.search.compiled import Compiled
from morphsum.search.phrase import Tier
from morphsum.settings import SearchSettings

#: An article is searched at most this many times in a row, in at most this many ways each time.
_ROUNDS, _WAYS = 6, 2
_TIGHTEN = 3
#: A compiled search has room for this many, and leaves an article with more to the usual one.
_PIECES_PER_WORD = 2
#: With longer articles or a wider beam, a batch has fewer articles.
_USUAL_PIECES, _USUAL_BEAM = 512, 8
_SMALLEST_BATCH, _CACHED_LOGITS = 64, 2**21


class Reading(NamedTuple):
    """A clean article, and the part of it that the model reads."""

    text: str
    encoded: Encoded


class Order(NamedTuple):
    """Clean articles to write headlines for."""

    texts: Sequence[str]
    settings: SearchSettings
    #: Whether `min_words` holds even for a short article.
    firm: bool


def best_text(results: Iterable[Result]) -> str | None:
    return next((result.text for result in results), None)


def _batch_size(outputs: int, hardware: Hardware) -> int:
    """On a CPU, few enough articles for a step's logits to stay in the cache."""
    if hardware.device.type != "cpu":
        return 512
    return next((size for size in (512, 256, 128) if size * outputs <= _CACHED_LOGITS), _SMALLEST_BATCH)


def _batches(requests: Sequence[Request], size: int) -> Iterator[list[int]]:
    """The requests' numbers, by length. Those of a batch have equally many requirements."""
    shapes = sorted((len(request.required), len(request.article), n) for n, request in enumerate(requests))
    for required, group in groupby(shapes, itemgetter(0)):
        rows: list[int] = []
        for _, length, number in group:
            if rows and len(rows) * (1 + required) * max(length / _USUAL_PIECES, 1) >= size:
                yield rows
                rows = []
            rows.append(number)
        yield rows


class Headliner:
    def __init__(self, model: Model, hardware: Hardware, batch_size: int | None = None) -> None:
        self.model, self.hardware = model, hardware
        self.batch_size = batch_size or _batch_size(model.vocabulary.sizes.outputs, hardware)
        self.searcher, self.inflections = Searcher(model, hardware), Inflections(model.preprocessor)
        self.requests = Requests(model, self.inflections)
        self._language = model.preprocessor.language
        self._faithfulness = Faithfulness(self._language, self.inflections, model.vocabulary.writes_capitals)

    def __reduce__(self) -> tuple[Any, ...]:
        return Headliner, (self.model, self.hardware, self.batch_size)

    def compile(self) -> None:
        """Compile the search for one article under the model's own settings, so that no later call waits."""
        model, words = self.model, self.model.settings.text.source_words
        length = words * (
            _PIECES_PER_WORD if any(continues for _, continues in model.vocabulary.tokens) else 1
        )
        self.searcher.compiled = Compiled(model.network, self.hardware.bf16, length + -length % LENGTH_STEP)
        [article] = self.requests.encode([self._language.sample], 1)
        self.searcher([Request(article, range(1))], model.settings.search)

    def encode(self, texts: Sequence[str]) -> list[Reading]:
        # A batch at a time, since features see far more of each article than is kept.
        parts = batched(texts, self.batch_size, strict=False)
        encoded = (self.requests.encode(part, self.model.settings.text.source_words) for part in parts)
        return list(map(Reading, texts, chain.from_iterable(encoded), strict=True))

    def request(self, reading: Reading, settings: SearchSettings, firm: bool = False) -> Request:
        return self.requests.make(*reading, settings)._replace(least_words=settings.min_words * firm)

    def write(self, order: Order) -> list[str | None]:
        texts, settings, firm = order
        requests = [self.request(reading, settings, firm) for reading in self.encode(texts)]
        return list(map(best_text, self.answer(requests, settings)))

    def search(self, articles: Sequence[Reading], settings: SearchSettings) -> list[list[Result]]:
        """Each article's best result, if it has any."""
        return self.answer([self.request(article, settings) for article in articles], settings)

    def answer(
        self, requests: Sequence[Request], settings: SearchSettings, wanted: int = 1
    ) -> list[list[Result]]:
        """Up to `wanted` results for each request, the best first.

        The search knows only tokens, so it can miscount a form's letters, spell an excluded word in other
        pieces, or be unfaithful. If all its well-ended results fail so, it is run again with more demands.
        """
        results: list[list[Result]] = [[] for _ in requests]
        attempts = list(enumerate(requests))
        for _ in range(_ROUNDS):
            retries: dict[int, list[Request]] = {}
            answered = set()
            found = self.in_batches([request for _, request in attempts], settings, wanted)
            for (index, request), outcomes in zip(attempts, found, strict=True):
                passed, remedies = self._checked(outcomes, request, settings, wanted)
                results[index] += passed
                retries.setdefault(index, []).extend(remedies)
                if passed and not remedies:
                    answered.add(index)
            attempts = [
                (i, r) for i, remedies in retries.items() if i not in answered for r in remedies[:_WAYS]
            ]
            if not attempts:
                break
        # A barely trained subword model can make up a name or a number whatever is banned.
        last = [i for i, r in enumerate(requests) if settings.faithful and not results[i] and not r.required]
        for index, outcomes in zip(last, self.in_batches([requests[i] for i in last], settings), strict=True):
            mended = self._without_faults(outcomes, requests[index], settings)
            results[index], _ = self._checked(mended, requests[index], settings, wanted)
        return [sorted(passed, key=lambda result: result.hypothesis.rank)[:wanted] for passed in results]

    def in_batches(
        self, requests: Sequence[Request], settings: SearchSettings, wanted: int = 1
    ) -> list[Iterator[Result]]:
        """Each request's results, unchecked."""
        if len(requests) > _SMALLEST_BATCH:
            keep_freed_memory()
        results: dict[int, Iterator[Result]] = {}
        for rows in _batches(
            requests, max(self.batch_size * _USUAL_BEAM // max(settings.beam, _USUAL_BEAM), 1)
        ):
            results.update(
                zip(rows, self.searcher([requests[r] for r in rows], settings, wanted), strict=True)
            )
        return [results[index] for index in range(len(requests))]

    def _checked(
        self, outcomes: Iterator[Result], request: Request, settings: SearchSettings, wanted: int
    ) -> tuple[list[Result], list[Request]]:
        """The results that pass and, unless one of them ends as well as any, the requests to try instead."""
        passed: list[Result] = []
        remedies: list[Request] = []
        best_tier = None
        for result in outcomes:
            tier = result.hypothesis.tier
            if tier == Tier.DANGLING:
                break
            # The search cannot see a function word that is spelled in several pieces.
            if self._language.lower(result.words[-1].text) in self._language.function_words:
                continue
            if request.least_words and request.least_words > sum(w.text[0].isalnum() for w in result.words):
                continue
            best_tier = tier if best_tier is None else best_tier
            if others := self._remedies(result, request, settings):
                remedies = remedies or others
            else:
                passed.append(result)
                if len(passed) == wanted:
                    break
        return passed, [] if passed and passed[0].hypothesis.tier == best_tier else remedies

    def _remedies(self, result: Result, request: Request, settings: SearchSettings) -> list[Request]:
        """Nothing if the result is right; else the requests under which it would not come out again."""
        if settings.max_chars and request.max_chars and len(result.text) > settings.max_chars:
            tighter = request.max_chars - max(_TIGHTEN, settings.max_chars // 20)
            return [request._replace(max_chars=max(tighter, 1))]
        fault = next(self._faults(result, request, settings), None)
        if fault is None:
            return []
        wrong = self.requests.run(result.words[index].pieces for index in fault.words)
        remedies = [request._replace(banned=request.banned | {wrong})]
        if fault.whole:
            whole = self.requests.runs(request.article, [fault.whole])
            remedies += [request._replace(required=(*request.required, whole))] * (
                whole not in request.required
            )
        return remedies

    def _without_faults(
        self, outcomes: Iterator[Result], request: Request, settings: SearchSettings
    ) -> Iterator[Result]:
        for result in outcomes:
            wrong = {index for fault in self._faults(result, request, settings) for index in fault.words}
            if words := [word for index, word in enumerate(result.words) if index not in wrong]:
                yield result._replace(words=words)

    def _faults(self, result: Result, request: Request, settings: SearchSettings) -> Iterator[Fault]:
        if settings.exclude:
            keys = [self.inflections.keys(word.text, word.token) for word in result.words]
            for phrase in settings.exclude:
                yield from map(Fault, find(self.inflections.typed(phrase), keys))
        if settings.faithful:
            given = len(request.prefix.words) if request.prefix else 0
            # A word that is read only because the user asked for it says nothing about the article.
            words = [
                word._replace(source=None) if word.source and request.numbers[word.source] is None else word
                for word in result.words
            ]
            yield from self._faithfulness.faults(words, request.article.words, given)
