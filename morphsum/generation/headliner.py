"""Runs one batch of clean articles through preprocessing, search and writing out."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from morphsum.folder import Model
from morphsum.generation.lexicon import LexiconMaker
from morphsum.generation.surface import Surface, Written, join
from morphsum.ids.vocabulary import Numbering, Token
from morphsum.memory import keep_freed_memory
from morphsum.model.batch import source_batch
from morphsum.model.hardware import Hardware
from morphsum.preprocessing.encoded import Encoded
from morphsum.search.beam import beam_search
from morphsum.search.endings import Hypothesis
from morphsum.settings import SearchSettings

_TIGHTEN = 3


class Result(NamedTuple):
    words: list[Written]
    hypothesis: Hypothesis


def best_text(results: Iterator[Result]) -> str | None:
    return next((join(result.words) for result in results), None)


def _that_fit(results: Iterator[Result], limit: int) -> list[Result]:
    """The results within `limit` characters; none if the best of them ends worse than the best of all."""
    every = list(results)
    fitting = [result for result in every if len(join(result.words)) <= limit]
    return fitting if fitting and fitting[0].hypothesis.tier == every[0].hypothesis.tier else []


class Headliner:
    def __init__(self, model: Model, hardware: Hardware, batch_size: int | None = None) -> None:
        self.model, self.hardware = model, hardware
        self.batch_size = batch_size or (512 if hardware.device.type == "cuda" else 256)
        # Casting once is far cheaper than letting autocast do it at every step.
        dtype = torch.bfloat16 if hardware.bf16 else torch.float32
        self.network = copy.deepcopy(model.network).to(hardware.device, dtype).eval()
        self._lexicon = LexiconMaker(model.preprocessor, model.vocabulary, hardware.device)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        prep = self.model.preprocessor
        texts = (
            texts if self.model.vocabulary.reads_capitals else [prep.language.lower(text) for text in texts]
        )
        return prep.encode_batch(texts, self.model.settings.text.source_words)

    def search(
        self, articles: Sequence[Encoded], settings: SearchSettings, wanted: int = 1
    ) -> list[Iterator[Result]]:
        """Each article's results, the best first. A result is written out only when it is asked for."""
        found = self._in_batches(articles, settings, wanted)
        if (limit := settings.max_chars) is None:
            return found
        # The search counts a lemma's letters and not its form's, so what comes out too long is tried again.
        fitting = [_that_fit(results, limit) for results in found]
        for tighter in range(limit - _TIGHTEN, 0, -max(_TIGHTEN, limit // 10)):
            again = [index for index, results in enumerate(fitting) if not results]
            found = self._in_batches(
                [articles[i] for i in again], replace(settings, max_chars=tighter), wanted
            )
            for index, results in zip(again, found, strict=True):
                fitting[index] = _that_fit(results, limit)
        return list(map(iter, fitting))

    def _in_batches(
        self, articles: Sequence[Encoded], settings: SearchSettings, wanted: int
    ) -> list[Iterator[Result]]:
        if len(articles) > self.batch_size:
            keep_freed_memory()
        order = sorted(range(len(articles)), key=lambda index: len(articles[index]))
        results: dict[int, Iterator[Result]] = {}
        for start in range(0, len(order), self.batch_size):
            rows = order[start : start + self.batch_size]
            results.update(
                zip(rows, self._search([articles[row] for row in rows], settings, wanted), strict=True)
            )
        return [results[index] for index in range(len(articles))]

    def alternatives(self, article: Encoded, settings: SearchSettings, count: int) -> dict[str, Result]:
        """The result of the usual search, then others from a wider one, under their texts."""
        found = {join(result.words): result for result in islice(self.search([article], settings)[0], 1)}
        if count == 1 or not found:
            return found
        [(_, first)] = found.values()
        wider = settings.updated({"beam": max(settings.beam, 3 * count)})
        others = list(self.search([article], wider, wanted=2 * count)[0])
        # One that outscores the first would put the scores out of order, so it is the last resort.
        for result in sorted(others, key=lambda result: result.hypothesis.score > first.score):
            if len(found) < count:
                found.setdefault(join(result.words), result)
        head, *rest = found.items()
        return dict([head, *sorted(rest, key=lambda item: -item[1].hypothesis.score)])

    def _search(
        self, articles: Sequence[Encoded], settings: SearchSettings, wanted: int
    ) -> list[Iterator[Result]]:
        vocabulary = self.model.vocabulary
        unknown = Numbering(first=vocabulary.sizes.tokens)
        sequences = vocabulary.sequences(articles, unknown)
        source = source_batch(sequences, np.arange(len(articles)), self.hardware.device)
        with self.hardware.autocast():
            found = beam_search(self.network, source, self._lexicon(articles, sequences), settings, wanted)
        unknown_tokens = list(unknown)
        return [self._results(*pair, unknown_tokens) for pair in zip(articles, found, strict=True)]

    def _results(
        self, article: Encoded, hypotheses: Sequence[Hypothesis], unknown: Sequence[Token]
    ) -> Iterator[Result]:
        prep, vocabulary = self.model.preprocessor, self.model.vocabulary
        surface = Surface(prep, article, vocabulary.writes_capitals)
        dangling = []
        for hypothesis in hypotheses:
            *columns, positions = hypothesis.pieces.T.tolist()
            result = Result(surface.write(vocabulary.encoded(columns, unknown), positions), hypothesis)
            # The search cannot see a function word that is spelled in several pieces.
            if prep.language.lower(result.words[-1].text) in prep.language.function_words:
                dangling.append(result._replace(words=result.words[:-1]))
            else:
                yield result
        yield from dangling
