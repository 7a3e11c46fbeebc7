"""Factored embeddings, shared by the encoder and the decoder (Stepanov 2019, section 2.3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from morphsum.ids.arrays import UNKNOWN, WIDE_COLUMN, Sizes
from morphsum.settings import ModelSettings

#: The standard deviation that embeddings start with, close to that of GloVe's vectors.
_SCALE = 0.3


def _table(size: int, width: int) -> nn.Embedding:
    table = nn.Embedding(size, width)
    nn.init.normal_(table.weight, std=_SCALE)
    return table


class ColumnEmbeddings(nn.Module):
    """A table for each categorical column, narrow if the column has few values."""

    def __init__(self, sizes: Sequence[int], widest: int) -> None:
        super().__init__()
        widths = [min(widest, 8) if size < WIDE_COLUMN else widest for size in sizes]
        self.tables = nn.ModuleList(map(_table, sizes, widths, strict=True))
        self.width = sum(widths)

    def forward(self, columns: Sequence[Tensor]) -> list[Tensor]:
        """The vectors of each column of ids."""
        return [table.forward(ids) for table, ids in zip(self.tables, columns, strict=True)]


class Embeddings(nn.Module):
    def __init__(self, sizes: Sizes, settings: ModelSettings) -> None:
        super().__init__()
        self.table = _table(sizes.tokens, settings.embedding_size)
        self.factors = ColumnEmbeddings(sizes.factors, settings.factor_size)
        self.token_dropout = settings.token_dropout
        self.width = settings.embedding_size + self.factors.width

    def forward(self, ids: Tensor) -> Tensor:
        """[..., token + factors] gives [..., width]."""
        tokens, *factors = ids.unbind(-1)
        return torch.cat([self.tokens(tokens), *self.factors(factors)], -1)

    def tokens(self, ids: Tensor) -> Tensor:
        unknown = ids >= self.table.num_embeddings
        if self.training and self.token_dropout:
            unknown |= torch.rand(ids.shape, device=ids.device) < self.token_dropout
        embedded: Tensor = self.table(ids.masked_fill(unknown, UNKNOWN))
        return embedded
