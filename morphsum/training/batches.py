"""Length-bucketed batches. The batch of a step depends only on the seed, so resuming needs no reader state."""

from functools import lru_cache

import numpy as np

from morphsum.ids.arrays import Array

#: Rows are sorted by length within this many batches: few enough to keep the batches random.
_POOL = 50


class Batches:
    def __init__(self, lengths: Array, size: int, seed: int) -> None:
        self._lengths, self._size, self._seed = lengths, size, seed
        self.per_epoch = -(-len(lengths) // size)
        self._epoch = lru_cache(1)(self._shuffle)

    def __getitem__(self, step: int) -> Array:
        """The rows of the batch."""
        epoch, number = divmod(step, self.per_epoch)
        return self._epoch(epoch)[number]

    def _shuffle(self, epoch: int) -> list[Array]:
        random = np.random.default_rng([self._seed, epoch])
        rows = random.permutation(len(self._lengths))
        pools = np.arange(len(rows)) // (_POOL * self._size)
        batches = np.array_split(rows[np.lexsort((self._lengths[rows], pools))], self.per_epoch)
        return [batches[number] for number in random.permutation(self.per_epoch)]
