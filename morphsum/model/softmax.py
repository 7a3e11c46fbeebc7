"""The output layer's loss. Over a large vocabulary, each pass over the logits rivals their multiplication."""

from typing import Any

import torch
from torch import Tensor

from morphsum.model.linear import linear


def log_probability(inputs: Tensor, weight: Tensor, bias: Tensor, gold: Tensor) -> Tensor:
    """The log-softmax of a linear layer at `gold`, [N], in fp32 and no lower than about -87."""
    result: Tensor = _LogProbability.apply(inputs, weight, bias, gold)
    return result


class _LogProbability(torch.autograd.Function):
    """The gradient of a row's logits is (one-hot - softmax) times a number. That number goes to the narrow
    side of each product, so nothing as wide as the vocabulary is written after the softmax."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, gold: Tensor) -> Tensor:
        weight = weight.to(inputs.dtype)
        errors = linear(inputs, weight, bias.to(inputs.dtype)).softmax(-1, dtype=inputs.dtype)
        places = torch.arange(len(gold), device=gold.device), gold
        chosen = errors[places]
        errors[places] = chosen - 1
        context.save_for_backward(inputs, weight, errors)
        return chosen.float().clamp(min=torch.finfo().tiny).log()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, errors = context.saved_tensors
        scale = -gradient[:, None].to(inputs.dtype)
        return scale * linear(errors, weight.T), errors.T @ (scale * inputs), (scale.T @ errors)[0], None
