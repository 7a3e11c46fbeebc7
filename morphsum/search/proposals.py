"""The tokens that each hypothesis puts forward."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import RESERVED
from morphsum.search.demands import Prefix

_BLOCK = 64
#: With fewer values than this, one `topk` is faster than the steps of `top`.
_FEW = 50_000
#: Above any probability.
_CERTAIN = 2.0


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
        raised = probabilities.scatter(-1, wanted, _CERTAIN)
        raised[..., :RESERVED] = 0
        best, slots = top(raised, count + wanted.shape[2])
        best = probabilities.gather(-1, slots) * (best > 0)
    return best.float().log(), slots


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of probabilities, but faster: the best values lie in the blocks with the best maxima."""
    size = values.shape[-1]
    if size < count:
        best, index = functional.pad(values, (0, count)).topk(count)
        return best, index.clamp(max=size - 1)
    # Probabilities are ordered as their bits are, and the CPU compares integers faster than bf16.
    keys = values.view(torch.int16) if values.dtype == torch.bfloat16 else values
    whole = size // _BLOCK
    if whole < 2 * count or values.numel() < _FEW:
        index = keys.topk(count).indices
    else:
        blocks = keys[..., : whole * _BLOCK].unflatten(-1, (whole, _BLOCK)).amax(-1).topk(count).indices
        index = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=values.device)).flatten(-2)
        rest = torch.arange(whole * _BLOCK, size, device=values.device)
        index = torch.cat([index, rest.expand(*index.shape[:-1], -1)], -1)
        index = index.gather(-1, keys.gather(-1, index).topk(count).indices)
    return values.gather(-1, index), index


def from_prefix(prefix: Prefix, time: int, probabilities: Tensor) -> Proposals:
    """Each hypothesis's one proposal, [B, K, 1], which is entry 0 where the prefix is over."""
    entries, slots, shares = (part[:, None, time, None] for part in prefix)
    likelihood = probabilities.gather(-1, slots.expand(-1, probabilities.shape[1], -1)).float()
    return Proposals(likelihood.clamp(min=torch.finfo().tiny).log() + shares, entries)
