"""Attention scores (equation 5), with coverage (10)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.model.layers import dot
from morphsum.model.linear import Linear
from morphsum.settings import ModelSettings

_CACHED_VALUES = 400_000


class Attention(nn.Module):
    def __init__(self, memory_width: int, settings: ModelSettings) -> None:
        super().__init__()
        size = settings.decoder_size
        additive = settings.attention == "additive"
        self.keys = Linear(memory_width, size) if additive else None
        self.query = Linear(size, size if additive else memory_width, bias=not additive)
        self.energy = Linear(size, 1, bias=False) if additive else None
        # It starts at zero, so that switching coverage on changes no probability.
        covers = settings.coverage_from is not None
        self.coverage = nn.Parameter(torch.zeros(size if additive else 1)) if covers else None

    def prepare(self, states: Tensor) -> Tensor | None:
        """The keys of the encoder's states, unless the states are their own keys."""
        return None if self.keys is None else 2 * self.keys(states)

    def forward(self, hidden: Tensor, keys: Tensor) -> Tensor:
        """For [B, K, T, H] and [B, S, H], the work that coverage does not enter. `scores` does the rest."""
        query: Tensor = self.query(hidden)
        return dot(query, keys) if self.energy is None else query

    def scores(self, query: Tensor, keys: Tensor, coverage: Tensor | None) -> Tensor:
        """[B, K, T, S]. With `coverage`, [B, K, 1, S], T is 1."""
        if self.energy is None:
            return query if coverage is None or self.coverage is None else query + self.coverage * coverage
        if torch.is_grad_enabled() or not keys.is_cpu or torch.compiler.is_compiling():
            return self._additive(query, keys, coverage, self.energy.weight)
        # A few articles at a time, so that the sums stay in the processor's cache.
        rows = max(_CACHED_VALUES * torch.get_num_threads() // (query[0].numel() * keys.shape[1]), 1)
        scores = query.new_empty((*query.shape[:3], keys.shape[1]), dtype=torch.float32)
        for part in (slice(start, start + rows) for start in range(0, len(keys), rows)):
            covered = None if coverage is None else coverage[part]
            scores[part] = self._additive(query[part], keys[part], covered, self.energy.weight)
        energies: Tensor = scores
        return energies

    def _additive(self, query: Tensor, keys: Tensor, coverage: Tensor | None, energy: Tensor) -> Tensor:
        """tanh(x) is 2 sigmoid(2x) - 1, which a CPU computes several times as fast. The keys come doubled."""
        summed = 2 * query[..., None, :] + keys[:, None, None]  # [B, K, T, S, H]
        if coverage is not None and self.coverage is not None:
            summed = summed.addcmul_(coverage[..., None].to(summed.dtype), 2 * self.coverage.to(summed.dtype))
        return functional.linear(summed.sigmoid_(), 2 * energy, -energy.sum(1)).squeeze(-1).float()
