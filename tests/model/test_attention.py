import pytest
import torch

from morphsum.model import attention
from morphsum.settings import ModelSettings


@pytest.mark.parametrize("training", [True, False])
def test_additive_scores_are_those_of_the_paper(training, monkeypatch):
    monkeypatch.setattr(attention, "_CACHED_VALUES", 1)
    torch.manual_seed(0)
    layer = attention.Attention(6, ModelSettings(attention="additive", decoder_size=8, coverage_from=0))
    layer.coverage.data.normal_()
    hidden, states, coverage = torch.randn(3, 2, 1, 8), torch.randn(3, 5, 6), torch.rand(3, 2, 1, 5)
    summed = layer.query(hidden)[..., None, :] + layer.keys(states)[:, None, None]
    expected = layer.energy((summed + coverage[..., None] * layer.coverage).tanh())[..., 0]
    with torch.set_grad_enabled(training):
        keys = layer.prepare(states)
        assert torch.allclose(layer.scores(layer(hidden, keys), keys, coverage), expected, atol=1e-5)
