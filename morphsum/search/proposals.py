"""The tokens that each hypothesis puts forward."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import RESERVED
from morphsum.search.demands import Prefix

_BLOCK = 32
#: With fewer values than this, one `topk` is faster than the steps of `top`.
_FEW = 50_000
#: Above any probability, and above its 16 bits.
_CERTAIN = 2**14


class Proposals(NamedTuple):
    scores: Tensor  # [B, K, C], log-probabilities
    entries: Tensor  # [B, K, C], rows of the lexicon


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
    """`topk`, but faster: the best values lie in the blocks with the best maxima.

    Values of 16 bits must not be negative.
    """
    size = values.shape[-1]
    if size < count:
        best, index = functional.pad(values, (0, count)).topk(count)
        return best, index.clamp(max=size - 1)
    keys = _bits(values)
    block = _BLOCK if size < 2 * count * _BLOCK**2 else 2 * _BLOCK
    whole = size // block
    if whole < 2 * count or values.numel() < _FEW:
        index = keys.topk(count).indices
    else:
        blocks = keys[..., : whole * block].unflatten(-1, (whole, block)).amax(-1).topk(count, sorted=False)
        index = (blocks.indices[..., None] * block + torch.arange(block, device=values.device)).flatten(-2)
        rest = torch.arange(whole * block, size, device=values.device)
        index = torch.cat([index, rest.expand(*index.shape[:-1], -1)], -1)
        index = index.gather(-1, keys.gather(-1, index).topk(count).indices)
    return keys.gather(-1, index).view(values.dtype), index


def _bits(values: Tensor) -> Tensor:
    """Probabilities are ordered as their bits are, and the CPU handles integers faster than bf16."""
    return values.view(torch.int16) if values.dtype == torch.bfloat16 else values


def from_prefix(prefix: Prefix, time: int, probabilities: Tensor) -> Proposals:
    """Each hypothesis's one proposal, [B, K, 1], which is entry 0 where the prefix is over."""
    entries, slots, shares = (part[:, None, time, None] for part in prefix)
    likelihood = probabilities.gather(-1, slots.expand(-1, probabilities.shape[1], -1)).float()
    return Proposals(likelihood.clamp(min=torch.finfo().tiny).log() + shares, entries)
