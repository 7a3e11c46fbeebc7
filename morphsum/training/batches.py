"""Length-bucketed batches. A step's batch depends only on the seed, so resuming needs no reader state."""

from functools import lru_cache

import numpy as np

from morphsum.ids.arrays import LENGTH_STEP, Array, Corpus

#: Rows are sorted by length within this many batches: few enough to keep the batches random.
_POOL = 100


class Batches:
    def __init__(self, corpus: Corpus, size: int, seed: int) -> None:
        self._size, self._seed = size, seed
        self._source_buckets = -(-corpus.source.lengths.astype(int) // LENGTH_STEP)
        # Alternating the direction keeps a batch even where it straddles two buckets.
        self._target_lengths = corpus.target.lengths.astype(int) * (-1) ** self._source_buckets
        self.per_epoch = -(-len(corpus.source) // size)
        self._epoch = lru_cache(1)(self._shuffle)

    def __getitem__(self, step: int) -> Array:
        """The rows of the batch."""
        epoch, number = divmod(step, self.per_epoch)
        return self._epoch(epoch)[number]

    def _shuffle(self, epoch: int) -> list[Array]:
        random = np.random.default_rng([self._seed, epoch])
        rows = random.permutation(len(self._source_buckets))
        if self.per_epoch >= _POOL // 10:
            pools = np.arange(len(rows)) // (_POOL * self._size)
            rows = rows[np.lexsort((self._target_lengths[rows], self._source_buckets[rows], pools))]
        return [rows[start : start + self._size] for start in self._size * random.permutation(self.per_epoch)]
