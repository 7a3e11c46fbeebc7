import pytest
import torch
from torch.nn import functional

from morphsum.model.linear import linear, pack


@pytest.mark.parametrize("outputs", [1, 300])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.2)])
@torch.no_grad()
def test_plain_and_packed_weights_give_what_pytorch_does(outputs, dtype, tolerance):
    torch.manual_seed(0)
    inputs = torch.randn(3, 2, 2, 40).to(dtype)[:, :, 1]
    weight, bias = torch.randn(outputs, 40).to(dtype), torch.randn(outputs).to(dtype)
    for form in (weight, pack(weight)):
        assert torch.allclose(
            linear(inputs, form, bias), functional.linear(inputs, weight, bias), atol=tolerance
        )
