import pytest
import torch
from torch.nn import functional

from morphsum.model.softmax import log_probability


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.06)])
def test_the_loss_and_its_gradients_are_those_of_log_softmax(dtype, tolerance):
    torch.manual_seed(0)
    leaves = [torch.randn(shape).mul(0.3).requires_grad_() for shape in [(9, 16), (200, 16), (200,)]]
    gold, scale = torch.randint(200, (9,)), torch.rand(9)
    plain = -functional.cross_entropy(functional.linear(*leaves), gold, reduction="none")
    fast = log_probability(leaves[0].to(dtype), *leaves[1:], gold)
    assert torch.allclose(fast, plain, atol=tolerance)
    for ours, theirs in zip(*(torch.autograd.grad(v @ scale, leaves) for v in (fast, plain)), strict=True):
        assert torch.allclose(ours, theirs, atol=tolerance)


def test_a_hopeless_token_has_a_finite_loss_and_is_still_learned():
    bias = torch.tensor([500.0, 0.0], requires_grad=True)
    loss = -log_probability(torch.zeros(1, 1), torch.zeros(2, 1), bias, torch.tensor([1]))
    loss.backward()
    assert 80 < loss < 90
    assert bias.grad.tolist() == [1, -1]
