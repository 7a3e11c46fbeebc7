"""The best ways found so far to end each article's headline."""

from enum import IntEnum
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import PAD, Array

_TIER_GAP = 1e4


class Tier(IntEnum):
    """Any ending of a lower tier is better than any of a higher one."""

    FINISHED = 0  # the model chose to stop
    CUT = 1  # a whole phrase, though the model would go on
    SHORT = 2  # under min_words
    BROKEN = 3  # in a bracket or a word
    NONE = 4


class Hypothesis(NamedTuple):
    #: The log-probability of the tokens, their factors and the end, over the length penalty.
    score: float
    tier: int
    #: For each piece: its token, its factors, and the source position that it was copied from or -1.
    pieces: Array


class Endings(NamedTuple):
    scores: Tensor  # [B, N], the best first
    tiers: Tensor  # [B, N]
    pieces: Tensor  # [B, N, T, columns]
    #: [B], whether the article's search is over. Later steps change nothing then, so a result never depends
    #: on when its row leaves the batch.
    closed: Tensor

    @classmethod
    def none(cls, pieces: Tensor, count: int) -> Self:
        tiers = pieces.new_full((len(pieces), count), Tier.NONE)
        return cls(torch.zeros_like(tiers).float(), tiers, pieces.expand(-1, count, -1, -1), tiers[:, 0] < 0)

    def add(self, scores: Tensor, tiers: Tensor, pieces: Tensor) -> Self:
        tiers = torch.cat([self.tiers, tiers.masked_fill(self.closed[:, None], Tier.NONE)], 1)
        scores = torch.cat([self.scores, scores], 1)
        longer = functional.pad(self.pieces, (0, 0, 0, pieces.shape[2] - self.pieces.shape[2]), value=PAD)
        order = (scores.double() - _TIER_GAP * tiers).topk(self.scores.shape[1]).indices
        best = torch.arange(len(order), device=order.device)[:, None], order
        return type(self)(scores[best], tiers[best], torch.cat([longer, pieces], 1)[best], self.closed)

    def settle(self, best_live: Tensor, wanted: int) -> Self:
        """Close the articles that have no live hypothesis, or `wanted` finished ones that are better."""
        beaten = (self.tiers[:, wanted - 1] == Tier.FINISHED) & (self.scores[:, wanted - 1] >= best_live)
        return self._replace(closed=self.closed | beaten | best_live.isinf())

    def hypotheses(self) -> list[list[Hypothesis]]:
        pieces = self.pieces[:, :, 1:].cpu().numpy()
        lengths = (pieces[..., 0] != PAD).sum(-1).tolist()
        return [
            [
                Hypothesis(score, tier, padded[:length])
                for score, tier, padded, length in zip(*row, strict=True)
                if tier != Tier.NONE
            ]
            for row in zip(self.scores.tolist(), self.tiers.tolist(), pieces, lengths, strict=True)
        ]
