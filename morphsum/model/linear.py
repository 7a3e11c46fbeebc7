"""Linear layers. Where no gradient is taken, a CPU runs them through oneDNN directly.

PyTorch would lay the weights out anew at every call, add the bias in a pass of its own, and give fp32 to MKL,
which is half as fast on AMD processors.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

#: A layer with fewer weights is quicker to multiply by than to call oneDNN for.
_FEW_WEIGHTS = 1024


def _has_kernel(weight: Tensor) -> bool:
    if not (weight.is_cpu and torch.backends.mkldnn.is_available()) or weight.numel() < _FEW_WEIGHTS:
        return False
    if torch.compiler.is_compiling():  # the compiler chooses kernels itself
        return False
    return weight.dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def pack(weight: Tensor) -> Tensor:
    """The weight in the layout that its kernel reads. From then on only `linear` can use it."""
    return (
        torch.ops.mkldnn._reorder_linear_weight(weight.detach()) if _has_kernel(weight) else weight.detach()
    )


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.is_mkldnn or (
        not torch.is_grad_enabled() and inputs.dtype == weight.dtype and _has_kernel(weight)
    ):
        result: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
        return result
    return functional.linear(inputs, weight, bias)


class Linear(nn.Linear):
    #: Set in a network that only generates.
    packed: tuple[Tensor, Tensor | None] | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, *self.packed or (self.weight, self.bias))
