"""Turns a batch of requests into tensors, searches, and writes the hypotheses out."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morphsum.folder import Model
from morphsum.generation.lexicon import LexiconMaker
from morphsum.generation.requests import Request
from morphsum.generation.surface import Surface, Written, join
from morphsum.ids.arrays import UNKNOWN, Array
from morphsum.ids.vocabulary import Numbering, Token
from morphsum.model.batch import Source, source_batch, to_tensor
from morphsum.model.hardware import Hardware
from morphsum.search.beam import beam_search
from morphsum.search.compiled import Compiled
from morphsum.search.constraints import TOKEN, Lexicon
from morphsum.search.demands import Prefix, Runs
from morphsum.search.endings import Hypothesis
from morphsum.settings import SearchSettings


class Result(NamedTuple):
    words: list[Written]
    hypothesis: Hypothesis

    @property
    def text(self) -> str:
        return join(self.words)


class Searcher:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self._model, self._hardware = model, hardware
        self.compiled: Compiled | None = None
        self.network = model.network.frozen(hardware)
        self._lexicon = LexiconMaker(model, hardware.device)

    def __call__(
        self, requests: Sequence[Request], settings: SearchSettings, wanted: int = 1
    ) -> list[Iterator[Result]]:
        """The results of requests with equally many requirements. Each is written when it is asked for."""
        vocabulary = self._model.vocabulary
        unknown = Numbering(first=vocabulary.sizes.tokens)
        sequences = vocabulary.sequences([request.article for request in requests], unknown)
        source = source_batch(sequences, np.arange(len(requests)), self._hardware.device)
        lexicon = self._lexicon(requests, sequences, unknown, settings)
        runs, prefix = self._runs(requests, source, unknown), self._prefix(requests, source, lexicon)
        found = beam_search(self.network, source, lexicon, settings, wanted, runs, prefix, self.compiled)
        unknown_tokens = list(unknown)
        return [self._results(*pair, unknown_tokens) for pair in zip(requests, found, strict=True)]

    @torch.inference_mode()
    def attention(self, request: Request, results: Sequence[Result]) -> Array:
        """[results, pieces, source pieces]. The results must come from searches for this request alone."""
        vocabulary, device = self._model.vocabulary, self._hardware.device
        sequences = vocabulary.sequences([request.article], Numbering(first=vocabulary.sizes.tokens))
        target = _padded([result.hypothesis.pieces[:, :-1] for result in results])
        memory = self.network.encode(source_batch(sequences, [0] * len(results), device))
        _, steps = self.network.force(memory, to_tensor(target, device)[:, None], self.network.covers)
        return steps.log_attention[:, 0, :, : len(request.article)].exp().cpu().numpy()

    def _runs(self, requests: Sequence[Request], source: Source, unknown: Numbering) -> Runs | None:
        if not any(request.required or request.banned for request in requests):
            return None
        known, required = self._model.vocabulary.token_ids, len(requests[0].required)
        # The last demand of each request is its ban.
        listed = [
            [(demand, run) for demand, runs in enumerate([*r.required, r.banned]) for run in sorted(runs)]
            for r in requests
        ]
        shape = len(requests), max(map(len, listed)), 1 + max(len(run) for _, run in chain(*listed))
        tokens, demands = np.zeros(shape, int), np.full(shape[:2], -1)
        for row, runs in enumerate(listed):
            for column, (demand, run) in enumerate(runs):
                tokens[row, column, : len(run)] = [known.get(token) or unknown[token] for token in run]
                demands[row, column] = demand
        ids, owners = to_tensor(tokens, source.ids.device), to_tensor(demands, source.ids.device)
        return Runs(
            tokens=ids,
            slots=self._slots(ids.flatten(1), source).view_as(ids),
            lengths=ids.count_nonzero(-1)[:, None],
            meets=owners[..., None] == torch.arange(required, device=ids.device),
            banned=(owners == required)[:, None],
        )

    def _prefix(self, requests: Sequence[Request], source: Source, lexicon: Lexicon) -> Prefix | None:
        lengths = [len(request.prefix or ()) for request in requests]
        if not any(lengths):
            return None
        numbers = np.arange(len(lexicon.entries) - sum(lengths), len(lexicon.entries))
        entries = to_tensor(_padded(np.split(numbers, np.cumsum(lengths)[:-1])), source.ids.device)
        slots = self._slots(lexicon.entries[entries, TOKEN], source)
        # There are about as many unknown words as known ones.
        return Prefix(entries, slots, (slots == UNKNOWN) * -math.log(self.network.sizes.tokens))

    def _slots(self, tokens: Tensor, source: Source) -> Tensor:
        return self.network.generator.slots(tokens, source.ids[..., 0])

    def _results(
        self, request: Request, hypotheses: Iterator[Hypothesis], unknown: Sequence[Token]
    ) -> Iterator[Result]:
        prep, vocabulary = self._model.preprocessor, self._model.vocabulary
        surface = Surface(prep, request.article, vocabulary.writes_capitals)
        for hypothesis in hypotheses:
            *columns, positions = hypothesis.pieces.T.tolist()
            yield Result(
                surface.write(vocabulary.encoded(columns, unknown), positions, request.prefix), hypothesis
            )


def _padded(rows: Sequence[Array]) -> Array:
    result = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), int)
    for padded, row in zip(result, rows, strict=True):
        padded[: len(row)] = row
    return result
