"""The token head: generate (equation 2) or copy (7, 8)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.ids.arrays import UNKNOWN
from morphsum.model.layers import NEVER
from morphsum.model.linear import Linear, linear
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
        #: The embeddings of the outputs, in a network that only generates.
        self.packed: Tensor | None = None

    def logits(self, output: Tensor, embeddings: Tensor) -> Tensor:
        projected: Tensor = self.projection(output)
        if not self.tied:
            return projected
        return linear(
            projected, embeddings[: self.outputs] if self.packed is None else self.packed, self.bias
        )

    def likelihood(
        self, output: Tensor, embeddings: Tensor, gold: Tensor, log_attention: Tensor, holds: Tensor
    ) -> Tensor:
        """The log-probability of `gold`, [B, T], which stands in the source where `holds`, [B, T, S].

        It is gathered in log space: the extended distribution is never built.
        """
        rare = gold >= self.outputs
        inputs, weight, bias = output, self.projection.weight, self.projection.bias
        if self.bias is not None:
            inputs, weight, bias = self.projection(output), embeddings[: self.outputs], self.bias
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
        logits = self.logits(output, embeddings)
        generated = torch.softmax(logits, -1, out=logits)
        if self.gate is None:
            return functional.pad(generated, (0, slots.shape[1]))
        gate = self.gate(output).float()
        extended = generated.new_empty((*generated.shape[:2], self.outputs + slots.shape[1]))
        known, beyond = extended.split([self.outputs, slots.shape[1]], -1)
        torch.mul(generated, gate.sigmoid().to(generated.dtype), out=known)
        beyond.zero_()
        copied = (log_attention + functional.logsigmoid(-gate)).exp_().to(generated.dtype)
        # On the CPU, `scatter_add_` would take the whole of a 16-bit tensor to fp32 and back.
        starts = torch.arange(0, extended.numel(), extended.shape[2], device=slots.device)
        return extended.put_(starts.view(len(slots), -1, 1) + slots[:, None], copied, accumulate=True)

    def slots(self, tokens: Tensor, source: Tensor) -> Tensor:
        """For `tokens`, [B, N]: a token's own id if it can be generated, else V plus its first position in
        `source`, [B, S], else UNKNOWN."""
        ordered, positions = source.sort(stable=True)
        places = torch.searchsorted(ordered.contiguous(), tokens.contiguous()).clamp(max=source.shape[1] - 1)
        held, first = ordered.gather(1, places) == tokens, positions.gather(1, places)
        copied = torch.where(held & (self.gate is not None), self.outputs + first, UNKNOWN)
        return torch.where(tokens < self.outputs, tokens, copied)
