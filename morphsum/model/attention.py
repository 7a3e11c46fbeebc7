"""Attention scores (equation 5), with coverage (10)."""

import torch
from torch import Tensor, nn

from morphsum.model.layers import dot
from morphsum.settings import ModelSettings


class Attention(nn.Module):
    def __init__(self, memory_width: int, settings: ModelSettings) -> None:
        super().__init__()
        size = settings.decoder_size
        additive = settings.attention == "additive"
        self.keys = nn.Linear(memory_width, size) if additive else nn.Identity()
        self.query = nn.Linear(size, size if additive else memory_width, bias=not additive)
        self.energy = nn.Linear(size, 1, bias=False) if additive else None
        # It starts at zero, so that switching coverage on changes no probability.
        covers = settings.coverage_from is not None
        self.coverage = nn.Parameter(torch.zeros(size if additive else 1)) if covers else None

    def forward(self, hidden: Tensor, keys: Tensor, coverage: Tensor | None) -> Tensor:
        """[B, K, T, H], [B, S, H] and [B, K, 1, S] give the scores, [B, K, T, S]."""
        query = self.query(hidden)
        weight = self.coverage
        if self.energy is None:
            scores = dot(query, keys)
            return scores if coverage is None or weight is None else scores + weight * coverage
        summed = query[..., None, :] + keys[:, None, None]  # [B, K, T, S, H]
        if coverage is not None and weight is not None:
            summed = summed.addcmul_(coverage[..., None].to(summed.dtype), weight.to(summed.dtype))
        energies: Tensor = self.energy(summed.tanh_())
        return energies.squeeze(-1).float()
