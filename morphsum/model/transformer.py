"""Self-attention layers for the encoder, with normalisation first and learned relative positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.model.layers import NEVER, Dropout
from morphsum.model.linear import Linear
from morphsum.settings import ModelSettings

_HEADS, _EXPANSION = 4, 2
#: Positions further apart than this are all equally far, so any length can be read.
_REACH = 16


class Transformer(nn.Module):
    def __init__(self, inputs: int, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.projection = Linear(inputs, width)
        self.layers = nn.ModuleList(_Layer(width, settings.dropout) for _ in range(settings.encoder_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        """[B, S, inputs] gives [B, S, width]. `real`, [B, S], is false on padding."""
        positions = torch.arange(real.shape[1], device=real.device)
        offsets = (positions - positions[:, None]).clamp(-_REACH, _REACH) + _REACH  # [S, S]
        padding = torch.where(real, 0.0, NEVER)[:, None, None]
        states = self.projection(inputs)
        for layer in self.layers:
            states = layer(states, offsets, padding)
        normed: Tensor = self.norm(states)
        return normed


class _Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.heads = math.gcd(_HEADS, width)
        self.attend = nn.Sequential(nn.LayerNorm(width), Linear(width, 3 * width))
        self.merge = nn.Sequential(Linear(width, width), Dropout(dropout))
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            Linear(width, _EXPANSION * width),
            nn.ReLU(),
            Linear(_EXPANSION * width, width),
            Dropout(dropout),
        )
        # With little data, word order is not learned in time. So the heads start out looking at the word
        # before, at the word after, nearby, and anywhere.
        offsets = torch.arange(-_REACH, _REACH + 1.0)
        starts = [-2 * (offsets + 1).abs(), -2 * (offsets - 1).abs(), -offsets.abs() / 4, 0 * offsets]
        self.distances = nn.Parameter(torch.stack(starts[: self.heads]))

    def forward(self, states: Tensor, offsets: Tensor, padding: Tensor) -> Tensor:
        query, key, value = self.attend(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        bias = (self.distances[:, offsets] + padding).to(query.dtype)  # [B, heads, S, S]
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        states = states + self.merge(attended.transpose(1, 2).flatten(2))
        result: Tensor = states + self.feed(states)
        return result
