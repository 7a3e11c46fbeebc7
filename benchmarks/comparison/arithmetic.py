"""How many operations some work spends on matrix products, and how many the machine can do in a second.

A multiply-add is two operations.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from morphsum.model.hardware import Precision, choose_hardware
from morphsum.model.linear import linear

type Size = Sequence[int]


def _product(left: Size, right: Size, **_: Any) -> int:
    return 2 * math.prod(left) * (right[-1] if len(right) > 1 else 1)


def _added_product(_: Size, left: Size, right: Size, *rest: Any, **options: Any) -> int:
    return _product(left, right)


def _linear(inputs: Size, *_: Any, out_shape: Size, **options: Any) -> int:
    return 2 * math.prod(inputs) * out_shape[-1]


def _lstm(inputs: Size, input_weights: Size, hidden_weights: Size, *_: Any, **options: Any) -> int:
    return 2 * math.prod(inputs[:-1]) * (math.prod(input_weights) + math.prod(hidden_weights))


def _lstm_backward(*sizes: Any, **options: Any) -> int:
    """Each product of the forward pass gives one for the weights and one for the inputs."""
    return 2 * _lstm(*sizes, **options)


#: The kernels that torch's counter has no formula for.
_FORMULAS = {
    torch.ops.aten.mkldnn_rnn_layer: _lstm,
    torch.ops.aten.mkldnn_rnn_layer_backward: _lstm_backward,
    torch.ops.aten.mv: _product,
    torch.ops.aten._int_mm: _product,
    torch.ops.aten.addmm_: _added_product,
    torch.ops.aten.addmv: _added_product,
    torch.ops.aten.addmv_: _added_product,
    torch.ops.aten.baddbmm_: _added_product,
    torch.ops.aten.mkldnn_linear: _linear,
    torch.ops.mkldnn._linear_pointwise: _linear,
}


def operations(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False, custom_mapping=_FORMULAS) as counter:
        work()
    return int(counter.get_total_flops())


def limit(precision: Precision, size: int) -> tuple[str, float]:
    """The precision's name, and its best rate on square matrices, by the fastest kernel that there is."""
    bf16 = choose_hardware("cpu", precision).bf16
    left, right = torch.randn(2, size, size).to(torch.bfloat16 if bf16 else torch.float32)
    best = math.inf
    for _ in range(10):
        started = time.perf_counter()
        with torch.no_grad():
            linear(left, right)
        best = min(best, time.perf_counter() - started)
    return "bf16" if bf16 else "fp32", 2 * size**3 / best
