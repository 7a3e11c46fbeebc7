"""The bidirectional encoder (equation 1), with features at its input (13) or its output (14)."""

import torch
from torch import Tensor, nn

from morphsum.ids.arrays import Sizes
from morphsum.model.embeddings import ColumnEmbeddings
from morphsum.model.layers import Dropout, rnn
from morphsum.model.transformer import Transformer
from morphsum.settings import ModelSettings


class Encoder(nn.Module):
    def __init__(self, inputs: int, sizes: Sizes, settings: ModelSettings) -> None:
        super().__init__()
        self.features = ColumnEmbeddings(sizes.features, settings.factor_size)
        self.features_at_input = settings.features_at == "input"
        self.dropout = Dropout(settings.dropout)
        features, size = self.features.width + sizes.dense, settings.encoder_size
        widths = [inputs + features * self.features_at_input] + [2 * size] * (settings.encoder_layers - 1)
        self.transformer = None
        if settings.encoder == "transformer":
            self.transformer, widths = Transformer(widths[0], 2 * size, settings), []
        self.forwards = nn.ModuleList(rnn(settings, width, size) for width in widths)
        self.backwards = nn.ModuleList(rnn(settings, width, size) for width in widths)
        self.width = 2 * size + features * (not self.features_at_input)

    def forward(self, embedded: Tensor, categorical: Tensor, dense: Tensor, real: Tensor) -> Tensor:
        """The states, [B, S, width]. `real`, [B, S], is false on padding."""
        features = torch.cat([*self.features(categorical.unbind(-1)), dense.to(embedded.dtype)], -1)
        states = torch.cat([embedded, features], -1) if self.features_at_input else embedded
        if self.transformer is None:
            states = self._recur(states, real)
        else:
            states = self.transformer(self.dropout(states), real)
        if not self.features_at_input:
            states = torch.cat([states, features.to(states.dtype)], -1)
        dropped: Tensor = self.dropout(states)
        return dropped

    def _recur(self, states: Tensor, real: Tensor) -> Tensor:
        # Packed sequences take the CPU's LSTM off its fast path. Reversing each row within its own length
        # leaves the padding at the end in both directions, where it changes nothing.
        batch, length = real.shape
        mirror = (real.sum(1, keepdim=True) - 1 - torch.arange(length, device=real.device)) % length
        mirror = (mirror + length * torch.arange(batch, device=real.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(batch, length, -1)

        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            inputs = self.dropout(states)
            outputs = torch.cat([ahead(inputs)[0], reverse(back(reverse(inputs))[0])], -1)
            states = states + outputs if depth else outputs
        return states
