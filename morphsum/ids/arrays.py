"""Encoded texts as flat arrays. With these, torch and numpy are all that training needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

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


@dataclass(frozen=True)
class Sequences:
    """Texts laid end to end."""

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

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        offsets = np.cumsum(np.concatenate([[0], *(part.lengths for part in parts)]))
        return cls(np.concatenate([p.ids for p in parts]), np.concatenate([p.dense for p in parts]), offsets)


class Corpus(NamedTuple):
    """Training pairs."""

    source: Sequences
    target: Sequences

    def save(self, folder: Path) -> None:
        for side, sequences in self._asdict().items():
            for name, array in vars(sequences).items():
                np.save(folder / f"{side}-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        def read(side: str) -> Sequences:
            names = Sequences.__dataclass_fields__
            return Sequences(*(np.asarray(np.load(folder / f"{side}-{n}.npy", mmap_mode="r")) for n in names))

        return cls(*map(read, cls._fields))
