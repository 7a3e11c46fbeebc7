"""Building blocks of the encoder and the decoder."""

import torch
from torch import Tensor, nn

from morphsum.settings import ModelSettings

#: The logarithm of zero. It is finite, so that no sum or gradient of it is ever NaN.
NEVER = -1e9


def rnn(settings: ModelSettings, inputs: int, size: int) -> nn.RNNBase:
    return (nn.LSTM if settings.cell == "lstm" else nn.GRU)(inputs, size, batch_first=True)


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


def mix(weights: Tensor, values: Tensor) -> Tensor:
    """[B, K, T, S] and [B, S, H] give [B, K, T, H], with no copy of the values for each hypothesis."""
    return torch.bmm(weights.flatten(1, 2).to(values.dtype), values).view(*weights.shape[:3], -1)


def dot(queries: Tensor, keys: Tensor) -> Tensor:
    """[B, K, T, H] and [B, S, H] give scaled dot products, [B, K, T, S], in fp32."""
    scores = torch.bmm(
        queries.flatten(1, 2) * keys.shape[-1] ** -0.25, keys.transpose(1, 2).to(queries.dtype)
    )
    return scores.view(*queries.shape[:3], -1).float()
