"""The tokens that each hypothesis puts forward."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import RESERVED
from morphsum.search.demands import Prefix

#: With fewer values than this, one `topk` is faster than the steps of `_top`.
_FEW = 30_000
#: Above any probability, and above its 16 bits.
_CERTAIN = 2**14


class Proposals(NamedTuple):
    scores: Tensor  # [B, K, C], log-probabilities
    entries: Tensor  # [B, K, C], rows of the lexicon
    slots: Tensor  # [B, K, C]


def likeliest(probabilities: Tensor, count: int, wanted: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The log-probabilities of the `count` best slots and of the `wanted` ones, and those slots.

    The reserved tokens, UNKNOWN among them, get no probability.
    """
    probabilities[..., :RESERVED] = 0
    if wanted is None or not wanted.shape[2]:
        best, slots = top(probabilities, count)
    else:
        raised = _bits(probabilities).scatter(-1, wanted, _CERTAIN)
        raised[..., :RESERVED] = 0
        best, slots = top(raised, count + wanted.shape[2])
        best = probabilities.gather(-1, slots) * (best > 0)
    return best.float().log(), slots


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk`, but faster. Values of 16 bits must not be negative."""
    size = values.shape[-1]
    if size < count:
        best, index = functional.pad(values, (0, count)).topk(count)
        return best, index.clamp(max=size - 1)
    best, index = _top(_bits(values), count)
    return best.view(values.dtype), index


def _top(keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Folded into a table, the best values lie in the columns with the best maxima."""
    size, height = keys.shape[-1], 8 if count > 2 else 16
    width = size // height
    if torch.compiler.is_compiling() or width < 2 * count or keys.numel() < _FEW or not keys.is_cpu:
        return keys.topk(count)
    _, columns = _top(keys[..., : height * width].unflatten(-1, (height, width)).amax(-2), count)
    index = (columns[..., None] + torch.arange(0, height * width, width)).flatten(-2)
    index = torch.cat([index, torch.arange(height * width, size).expand(*index.shape[:-1], -1)], -1)
    best, chosen = keys.gather(-1, index).topk(count)
    return best, index.gather(-1, chosen)


def _bits(values: Tensor) -> Tensor:
    """Probabilities are ordered as their bits are, and the CPU handles integers faster than bf16."""
    return values.view(torch.int16) if values.dtype == torch.bfloat16 else values


def from_prefix(prefix: Prefix, time: int, probabilities: Tensor) -> Proposals:
    """Each hypothesis's one proposal, [B, K, 1], which is entry 0 where the prefix is over."""
    entries, slots, shares = (part[:, None, time, None] for part in prefix)
    likelihood = probabilities.gather(-1, slots.expand(-1, probabilities.shape[1], -1)).float()
    return Proposals(likelihood.clamp(min=torch.finfo().tiny).log() + shares, entries, slots)
