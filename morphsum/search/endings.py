"""The record of a search, from which its hypotheses are traced back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morphsum.ids.arrays import Array

_TIER_GAP = 1e4


class Hypothesis(NamedTuple):
    #: The log-probability of the tokens, their factors and the end, over the length penalty.
    score: float
    tier: int
    #: For each piece: its token, its factors, and the source position that it was copied from or -1.
    pieces: Array

    @property
    def rank(self) -> tuple[int, float]:
        """Lower is better."""
        return self.tier, -self.score


class Endings(NamedTuple):
    """The beam after one step, and how each of its hypotheses would do if it stopped there."""

    articles: Tensor  # [B], their places in the batch
    parents: Tensor  # [B, K], in the beam of the step before
    pieces: Tensor  # [B, K, columns]
    scores: Tensor  # [B, K]
    tiers: Tensor  # [B, K]


def trace(record: Sequence[Endings], batch: int) -> list[Iterator[Hypothesis]]:
    """Each article's hypotheses, the best first. One is traced only when it is asked for."""
    articles, *columns = (torch.cat(parts).cpu().numpy() for parts in zip(*record, strict=True))
    steps = np.repeat(np.arange(len(record)), [len(endings.articles) for endings in record])

    def spread(values: Array, absent: float) -> Array:
        result = np.full((batch, len(record), *values.shape[1:]), absent, values.dtype)
        result[articles, steps] = values
        return result

    parents, pieces, scores, tiers = map(spread, columns, (0, 0, -np.inf, 0), strict=True)
    order = (_TIER_GAP * tiers - scores).reshape(batch, -1).argsort(kind="stable")

    def hypotheses(article: int) -> Iterator[Hypothesis]:
        for index in order[article]:
            step, last = divmod(int(index), scores.shape[2])
            if scores[article, step, last] == -np.inf:
                return
            path = [last]
            for earlier in parents[article, step:0:-1].tolist():
                path.append(earlier[path[-1]])
            found = pieces[article, np.arange(step + 1), path[::-1]]
            yield Hypothesis(scores.item(article, step, last), tiers.item(article, step, last), found)

    return list(map(hypotheses, range(batch)))
