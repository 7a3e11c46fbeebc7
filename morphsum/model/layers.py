"""Building blocks of the encoder and the decoder."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from morphsum.settings import ModelSettings

#: The logarithm of zero. It is finite, so that no sum or gradient of it is ever NaN.
NEVER = -1e9
#: Up to this many rows, one step of a cell is quicker than setting up the kernel for sequences.
_FEW_ROWS = 64


def rnn(settings: ModelSettings, inputs: int, size: int) -> nn.RNNBase:
    return (nn.LSTM if settings.cell == "lstm" else nn.GRU)(inputs, size, batch_first=True)


def recur(layer: Any, inputs: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, Sequence[Tensor]]:
    """The outputs of an `rnn` for [N, T, inputs], and its state afterwards: one or two parts of [N, H]."""
    if inputs.shape[1] == 1 and (len(inputs) <= _FEW_ROWS or not inputs.is_cpu):
        weights = layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0, layer.bias_hh_l0
        if len(state) == 2:
            state = torch.lstm_cell(inputs[:, 0], list(state), *weights)
        else:
            state = [torch.gru_cell(inputs[:, 0], state[0], *weights)]
        return state[0][:, None], state
    parts = tuple(part[None].contiguous() for part in state)
    outputs, final = layer(inputs, parts if parts[1:] else parts[0])
    return outputs, [part[0] for part in final] if parts[1:] else [final[0]]


class Dropout(nn.Module):
    """Drops the same units at every position of a sequence, which also saves most of the random numbers."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.kept = 1 - share

    def forward(self, values: Tensor) -> Tensor:  # [..., positions, units]
        if not self.training or self.kept == 1:
            return values
        mask = torch.rand((*values.shape[:-2], 1, values.shape[-1]), device=values.device) < self.kept
        return values * (mask / self.kept).to(values.dtype)


def _products(left: Tensor, right: Tensor) -> Tensor:
    """`bmm`. For one article, a loop that the compiler writes is quicker than calling a kernel."""
    if torch.compiler.is_compiling():
        return (left[..., None].float() * right[:, None]).sum(2).to(left.dtype)
    return torch.bmm(left, right)


def mix(weights: Tensor, values: Tensor) -> Tensor:
    """[B, K, T, S] and [B, S, H] give [B, K, T, H], with no copy of the values for each hypothesis."""
    return _products(weights.flatten(1, 2).to(values.dtype), values).view(*weights.shape[:3], -1)


def dot(queries: Tensor, keys: Tensor) -> Tensor:
    """[B, K, T, H] and [B, S, H] give scaled dot products, [B, K, T, S], in fp32."""
    scores = _products(
        queries.flatten(1, 2) * keys.shape[-1] ** -0.25, keys.transpose(1, 2).to(queries.dtype)
    )
    return scores.view(*queries.shape[:3], -1).float()
