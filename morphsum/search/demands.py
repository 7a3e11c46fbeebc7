"""What one request asks of its headline: runs of tokens that it must or must not hold, and a prefix.

Hypotheses are kept in banks by how much they have met, and each bank gets its share of the beam (dynamic beam
allocation: Post and Vilar 2018).
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.search.constraints import TOKEN, continues, is_flexion


class Runs(NamedTuple):
    """Rows are padded with runs of no tokens, which belong to no demand."""

    tokens: Tensor  # [B, P, L], each run closed by zeros
    slots: Tensor  # [B, P, L], of the extended distribution
    lengths: Tensor  # [B, 1, P]
    #: [B, P, R], the requirement that a run meets. Every article of a batch has R of them.
    meets: Tensor
    banned: Tensor  # [B, 1, P]


class Prefix(NamedTuple):
    entries: Tensor  # [B, T], closed by zeros
    slots: Tensor  # [B, T]
    #: [B, T], added to the slot's log-probability: an unknown word has only its share of UNKNOWN.
    shares: Tensor


class Matches(NamedTuple):
    depths: Tensor  # [B, K, P], how many of each run's tokens the hypothesis ends in
    met: Tensor  # [B, K, R]


def begin(runs: Runs) -> Matches:
    return Matches(torch.zeros_like(runs.lengths), torch.zeros_like(runs.meets[:, :1]))


def _next(table: Tensor, depths: Tensor) -> Tensor:
    """Of [B, P, L], the value at each depth, [B, K, P]."""
    return table.gather(2, depths.transpose(1, 2)).transpose(1, 2)


def _unmet(runs: Runs, matches: Matches) -> Tensor:
    """Whether each run, [B, K, P], belongs to a requirement that is still open."""
    return (runs.meets[:, None] & ~matches.met[..., None, :]).any(-1)


def wanted_slots(runs: Runs, matches: Matches) -> Tensor:
    """[B, K, P]: the slots that would bring a requirement nearer, and zeros."""
    return _next(runs.slots, matches.depths) * _unmet(runs, matches)


def check(runs: Runs, matches: Matches, entries: Tensor, eager: bool) -> tuple[Matches, Tensor, Tensor]:
    """The matches after each candidate, [B, K * C, ...], whether it is refused, and whether its hypothesis
    may end instead.

    With `eager` a run is whole at its last token. Without, it is whole only if no piece continues that one.
    """
    tokens, depths, lengths = entries[..., TOKEN, None], matches.depths[:, :, None], runs.lengths[:, None]
    follows = tokens == _next(runs.tokens, matches.depths)[:, :, None]
    after = torch.where(follows, depths + 1, tokens == runs.tokens[:, None, None, :, 0])
    after = torch.where(is_flexion(entries)[..., None], depths, after) * (lengths > 0)  # [B, K, C, P]
    whole = after == lengths
    met = matches.met[:, :, None] | (whole[..., None] & runs.meets[:, None, None]).any(-2)
    result, may_end = Matches(after.flatten(1, 2), met.flatten(1, 2)), matches.met.all(-1)
    if eager:
        return result, (whole & runs.banned[:, None]).any(-1), may_end
    was_whole = matches.depths == runs.lengths
    must_go_on, must_stop = (
        (was_whole & kind).any(-1) for kind in (runs.banned, runs.meets.any(-1)[:, None])
    )
    refused = torch.where(continues(entries), must_stop[..., None], must_go_on[..., None])
    return result, refused, may_end & ~must_go_on


def banks(runs: Runs, matches: Matches) -> Tensor:
    """[B, N], higher for the hypotheses that have met more, and are further into a required run."""
    return matches.met.sum(-1) * runs.tokens.shape[2] + (matches.depths * _unmet(runs, matches)).amax(-1)


def select(scores: Tensor, banks: Tensor, runs: Runs, count: int) -> tuple[Tensor, Tensor]:
    """`topk`, but the banks take turns, the highest first."""
    total = (runs.meets.shape[2] + 1) * runs.tokens.shape[2]
    ordered, order = scores.sort(descending=True, stable=True)
    banks = banks.gather(1, order)
    ranks = functional.one_hot(banks, total).cumsum(1).gather(2, banks[..., None])[..., 0]
    turns = (ranks * total - banks).masked_fill(ordered.isinf(), (scores.shape[1] + 1) * total)
    chosen = turns.topk(count, largest=False).indices
    return ordered.gather(1, chosen), order.gather(1, chosen)
