"""The token head: generate (equation 2) or copy (7, 8)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.ids.arrays import UNKNOWN
from morphsum.model.layers import NEVER, Linear, linear
from morphsum.model.softmax import log_probability
from morphsum.settings import ModelSettings


class Generator(nn.Module):
    def __init__(self, outputs: int, inputs: int, settings: ModelSettings) -> None:
        super().__init__()
        self.outputs = outputs
        self.tied = settings.tie_output
        self.projection = Linear(inputs, settings.embedding_size if self.tied else outputs)
        self.bias = nn.Parameter(torch.zeros(outputs)) if self.tied else None
        self.gate = Linear(inputs, 1) if settings.copy else None

    def logits(self, output: Tensor, embeddings: Tensor) -> Tensor:
        return linear(*self._layer(output, embeddings))

    def _layer(self, output: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The inputs, the weights and the bias of the output layer."""
        if self.bias is None:
            return output, self.projection.weight, self.projection.bias
        return self.projection(output), embeddings[: self.outputs], self.bias

    def likelihood(
        self, output: Tensor, embeddings: Tensor, gold: Tensor, log_attention: Tensor, holds: Tensor
    ) -> Tensor:
        """The log-probability of `gold`, [B, T], which stands in the source where `holds`, [B, T, S].

        It is gathered in log space: the extended distribution is never built.
        """
        rare = gold >= self.outputs
        inputs, weight, bias = self._layer(output, embeddings)
        known = gold.masked_fill(rare, UNKNOWN).flatten()
        generated = log_probability(inputs.flatten(0, 1), weight, bias, known).view_as(gold)
        if self.gate is None:
            return generated
        gate = self.gate(output).float().squeeze(-1)  # (7)
        # A rare token is copied if it can be, and only otherwise counts as UNKNOWN.
        generated = generated.masked_fill(rare & holds.any(-1), NEVER)
        copied = log_attention.masked_fill(~holds, NEVER).logsumexp(-1)
        return torch.logaddexp(functional.logsigmoid(gate) + generated, functional.logsigmoid(-gate) + copied)

    def distribution(
        self, output: Tensor, embeddings: Tensor, log_attention: Tensor, slots: Tensor
    ) -> Tensor:
        """The extended distribution (8), [B, K, V + S]. Source position s adds to entry `slots[b, s]`."""
        generated = self.logits(output, embeddings).softmax(-1)
        extended = generated.new_empty((*generated.shape[:2], self.outputs + slots.shape[1]))
        extended[..., self.outputs :] = 0
        if self.gate is None:
            extended[..., : self.outputs] = generated
            return extended
        gate = self.gate(output).float()
        torch.mul(generated, gate.sigmoid().to(generated.dtype), out=extended[..., : self.outputs])
        copied = (log_attention.exp() * (-gate).sigmoid()).to(generated.dtype)
        # On the CPU, `scatter_add_` would take the whole of a 16-bit tensor to fp32 and back.
        starts = torch.arange(0, extended.numel(), extended.shape[2], device=slots.device)
        return extended.put_(starts.view(len(slots), -1, 1) + slots[:, None], copied, accumulate=True)

    def slots(self, tokens: Tensor, source: Tensor) -> Tensor:
        """For `tokens`, [B, N]: a token's own id if it can be generated, else V plus its first position in
        `source`, [B, S], else UNKNOWN."""
        held, first = (tokens[:, :, None] == source[:, None]).max(-1)
        copied = torch.where(held & (self.gate is not None), self.outputs + first, UNKNOWN)
        return torch.where(tokens < self.outputs, tokens, copied)
