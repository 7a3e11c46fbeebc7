"""Encoded texts as flat arrays. With these, torch and numpy are all that training needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]

#: Every column reserves these ids.
PAD, UNKNOWN, START, END = range(4)
RESERVED = 4
#: Sources are padded to a multiple of this, since the CPU compiles and caches a kernel for every shape.
LENGTH_STEP = 8
#: A factor or feature with fewer ids than this has a narrow embedding.
WIDE_COLUMN = 64


class Sizes(NamedTuple):
    """How many ids each column has.

    Token ids below `outputs` can be generated, and those below `tokens` have an embedding. Higher ones only
    tell unknown tokens apart, which is all that copying needs.
    """

    tokens: int
    outputs: int
    factors: tuple[int, ...]
    features: tuple[int, ...] = ()
    dense: int = 0


class Packed:
    """Reads like an int32 array [pieces, columns], but stores each column in the narrowest type that it fits.

    Only tokens need four bytes, so a corpus takes about 40% of the room.
    """

    dtype = np.dtype(np.int32)

    def __init__(self, records: Array) -> None:
        self._records, self._names = records, records.dtype.names or ()
        self.shape = (len(records), len(self._names))

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Array:
        rows, *rest = index if isinstance(index, tuple) else (index,)
        records = self._records[rows]
        ids = np.empty((*records.shape, len(self._names)), self.dtype)
        for column, name in enumerate(self._names):
            ids[..., column] = records[name]
        return ids[..., *rest]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


@dataclass(frozen=True)
class Sequences:
    """Texts laid end to end."""

    #: In a training corpus it is Packed: index it or pass it to `padded`, as converting it reads it all.
    ids: Array  # [pieces, token + factors + categorical features]
    dense: Array  # [pieces, width of the dense features]
    offsets: Array  # [texts + 1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def padded(self, rows: Sequence[int] | Array, values: Array, step: int = LENGTH_STEP) -> Array:
        """[len(rows), longest, ...]: these texts' part of `values`, which has a row for each piece."""
        starts, stops = self.offsets[rows], self.offsets[np.add(rows, 1)]
        index = starts[:, None] + np.arange(-(-(stops - starts).max() // step) * step)
        real = index < stops[:, None]
        result = np.zeros((*index.shape, *values.shape[1:]), values.dtype)
        result[real] = values[index[real]]
        return result


class Corpus(NamedTuple):
    """Training pairs."""

    source: Sequences
    target: Sequences
