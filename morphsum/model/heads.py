"""One output head for each target factor."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from morphsum.model.decoder import Memory
from morphsum.model.layers import NEVER, Dropout, mix
from morphsum.model.linear import Linear
from morphsum.settings import ModelSettings

_POINTER_GAIN = 4.0


def where_copied(log_attention: Tensor, holds: Tensor) -> Tensor:
    """The attention, renormalised over the source positions that hold the token; zero if none does."""
    return log_attention.masked_fill(~holds, NEVER).softmax(-1) * holds


class FactorHeads(nn.Module):
    """Independent heads see only the decoder's output (Stepanov 2019, section 2.3).

    Conditioned heads also see the chosen token and the source words that hold it, and can point at those
    words' own values.
    """

    def __init__(self, sizes: Sequence[int], inputs: int, memory_width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.sizes = list(sizes)
        self.conditioned = settings.heads == "conditioned"
        size = settings.decoder_size
        if self.conditioned:
            self.hidden = nn.Sequential(
                Linear(inputs + settings.embedding_size + memory_width, size),
                nn.ReLU(),
                Dropout(settings.dropout),
            )
            self.trust = Linear(size, len(sizes))
        self.logits = Linear(size if self.conditioned else inputs, sum(sizes))
        self.starts: Tensor
        self.register_buffer("starts", torch.tensor([0, *accumulate(sizes)][:-1]), persistent=False)

    def forward(self, output: Tensor, token: Tensor, origin: Tensor, memory: Memory) -> list[Tensor]:
        """Log-probabilities, [B, K, T, values], for each factor of the embedded `token`.

        `origin`, [B, K, T, S], is the result of `where_copied`.
        """
        if self.conditioned:
            source = mix(origin, memory.states)
            hidden = self.hidden(torch.cat([output, token.to(output.dtype), source.to(output.dtype)], -1))
            trust = _POINTER_GAIN * (1 + self.trust(hidden).float())
            votes = (origin[..., None] * trust[..., None, :]).flatten(-2)  # [B, K, T, S * F]
            values = (memory.factors + self.starts).flatten(1)[:, None, None].expand_as(votes)
            logits = self.logits(hidden).float().scatter_add_(-1, values, votes)
        else:
            logits = self.logits(output).float()
        return [part.log_softmax(-1) for part in logits.split(self.sizes, -1)]
