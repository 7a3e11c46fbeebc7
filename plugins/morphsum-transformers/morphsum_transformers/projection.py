"""Narrows an encoder's vectors to their principal components in the language of the training texts."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

#: [words, width]
type Vectors = NDArray[np.floating[Any]]

_SAMPLE_TEXTS, _SAMPLE_WORDS = 128, 64
#: The standard deviation of each component, which is that of morphsum's new embeddings.
_SCALE = 0.3
#: A component with less than this share of the mean variance is noise, and is not magnified in full.
_FLOOR = 0.01


def sample_texts(counts: Mapping[str, int]) -> list[list[str]]:
    """Words drawn by their frequency. A plugin is fitted to counts, and never sees the texts themselves."""
    words = sorted(counts)
    weights = np.array([counts[word] for word in words], float)
    shape = (_SAMPLE_TEXTS, _SAMPLE_WORDS)
    drawn = np.random.default_rng(0).choice(len(words), shape, p=weights / weights.sum())
    return [[words[index] for index in row] for row in drawn]


class Projection(NamedTuple):
    #: [encoder's width] and [encoder's width, width]
    mean: Vectors
    axes: Vectors

    @classmethod
    def fitted(cls, vectors: Vectors, width: int) -> Self:
        """Whitened, since in most encoders a few directions would drown out the rest."""
        mean = vectors.mean(0, dtype=np.float64)
        centred = vectors - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        deviations = np.sqrt(np.maximum(variances, _FLOOR * variances.mean() + 1e-6))
        scaled = (axes * _SCALE / deviations)[:, ::-1][:, :width]
        return cls(mean.astype(np.float32), np.ascontiguousarray(scaled, np.float32))

    def __call__(self, vectors: Vectors) -> Vectors:
        """A word of zeros, which had no subword, stays zeros."""
        projected: Vectors = (vectors - self.mean) @ self.axes * vectors.any(1, keepdims=True)
        return projected
