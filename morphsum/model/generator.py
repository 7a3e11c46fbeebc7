"""The token head: generate (equation 2) or copy (7, 8)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.ids.arrays import UNKNOWN
from morphsum.model.layers import NEVER
from morphsum.settings import ModelSettings


class Generator(nn.Module):
    def __init__(self, outputs: int, inputs: int, settings: ModelSettings) -> None:
        super().__init__()
        self.outputs = outputs
        self.tied = settings.tie_output
        self.projection = nn.Linear(inputs, settings.embedding_size if self.tied else outputs)
        self.bias = nn.Parameter(torch.zeros(outputs)) if self.tied else None
        self.gate = nn.Linear(inputs, 1) if settings.copy else None

    def logits(self, output: Tensor, embeddings: Tensor) -> Tensor:
        projected: Tensor = self.projection(output)
        return functional.linear(projected, embeddings[: self.outputs], self.bias) if self.tied else projected

    def likelihood(
        self, output: Tensor, embeddings: Tensor, gold: Tensor, log_attention: Tensor, holds: Tensor
    ) -> Tensor:
        """The log-probability of `gold`, [B, T], which stands in the source where `holds`, [B, T, S].

        It is gathered in log space: the extended distribution is never built.
        """
        rare = gold >= self.outputs
        vocabulary = self.logits(output, embeddings).log_softmax(-1, dtype=torch.float32)
        generated = vocabulary.gather(-1, gold.masked_fill(rare, UNKNOWN)[..., None]).squeeze(-1)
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
        return extended.scatter_add_(-1, slots[:, None].expand_as(copied), copied)

    def slots(self, tokens: Tensor, source: Tensor) -> Tensor:
        """For `tokens`, [B, N]: a token's own id if it can be generated, else V plus its first position in
        `source`, [B, S], else UNKNOWN."""
        held, first = (tokens[:, :, None] == source[:, None]).max(-1)
        copied = torch.where(held & (self.gate is not None), self.outputs + first, UNKNOWN)
        return torch.where(tokens < self.outputs, tokens, copied)
