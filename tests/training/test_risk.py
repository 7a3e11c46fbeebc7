import pytest
import torch

from morphsum.ids.arrays import END
from morphsum.training.risk import overlap

COMMA = 9


def _pieces(*rows):
    """A token has the tag 4, unless it is given with another."""
    closed = [[part if isinstance(part, tuple) else (part, 4) for part in (*row, END)] for row in rows]
    return torch.tensor([[row + [(0, 0)] * (7 - len(row)) for row in closed]])


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ((5, 6, 7), 2),
        ((5, COMMA, 6, 7, COMMA), 2),
        ((7, 6, 5), 1),
        ((5, 5, 5), 1 / 3),
        ((5, (6, 8), 7), (1 + 2 / 3) / 2 + 1),
        ((5, 6), 4 / 5 + 2 / 3),
        ((), 0),
    ],
)
def test_overlap_is_rouge_1_plus_rouge_2_without_signs(draft, expected):
    found = overlap(_pieces(draft), _pieces((5, 6, COMMA, 7)), torch.tensor([COMMA]))
    assert found.item() == pytest.approx(expected)


def test_the_risk_alone_teaches_a_model_to_overlap_with_its_headlines(train, corpus):
    """So heavy a weight leaves the likelihood no part in the clipped gradient."""
    pipe = train(valid=corpus[:40], risk_weight=1e6, max_steps=60, validate_every=60, dropout=0.0)
    untrained = train(valid=corpus[:40], max_steps=1, learning_rate=1e-6)
    assert pipe.model.validation["rouge1"] > untrained.model.validation["rouge1"] + 10
