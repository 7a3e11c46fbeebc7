import pytest
import torch

from morphsum.ids.arrays import END, RESERVED, Sizes
from morphsum.model.batch import Source
from morphsum.model.network import PointerGenerator
from morphsum.settings import ModelSettings

SIZES = Sizes(tokens=30, outputs=20, factors=(9, 7), features=(6,), dense=3)


@pytest.fixture
def network():
    def build(**changes):
        torch.manual_seed(0)
        small = {"embedding_size": 12, "factor_size": 4, "encoder_size": 8, "decoder_size": 16}
        return PointerGenerator(SIZES, ModelSettings(**small | changes)).eval()

    return build


def _rows(rows, columns):
    ids = torch.zeros(len(rows), max(map(len, rows)), 1 + len(columns), dtype=torch.long)
    for row, tokens in enumerate(rows):
        ids[row, : len(tokens)] = torch.tensor(
            [[token, *(RESERVED + token % (size - RESERVED) for size in columns)] for token in tokens]
        )
    return ids


@pytest.fixture
def batch():
    """Sources and targets of token ids. From 20 on a token can only be copied; from 30 it is unknown."""

    def build(sources, targets):
        ids = _rows(sources, SIZES.factors + SIZES.features)
        return Source(ids, ids[..., :3].float().sin()), _rows([[*t, END] for t in targets], SIZES.factors)

    return build
