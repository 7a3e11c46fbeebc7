"""A corpus as one file: written part by part, and read memory-mapped.

It holds the length of a JSON header, the header, and then the ids, dense features and offsets of each side.
"""

import io
import json
import mmap
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple, cast

import numpy as np

from morphsum.ids.arrays import Array, Corpus, Packed, Sequences

_LENGTH_BYTES = 8
_ALIGNMENT = 64


class Shape(NamedTuple):
    """Of one side of a corpus."""

    texts: int
    pieces: int
    #: The type of each column of ids, and the width of the dense features.
    types: list[str]
    dense: int

    @property
    def record(self) -> np.dtype[Any]:
        return np.dtype([(f"f{column}", name) for column, name in enumerate(self.types)])


def _layout(header_bytes: int, shapes: Sequence[Shape]) -> list[list[tuple[np.dtype[Any], int, int]]]:
    """For each array of each side, its type, its size and where it starts."""
    at, layout = _LENGTH_BYTES + header_bytes, []
    for shape in shapes:
        places = []
        for dtype, size in [
            (shape.record, shape.pieces),
            (np.dtype(np.float16), shape.pieces * shape.dense),
            (np.dtype(np.int64), shape.texts + 1),
        ]:
            at += -at % _ALIGNMENT
            places.append((dtype, size, at))
            at += dtype.itemsize * size
        layout.append(places)
    return layout


def write_corpus(
    file: IO[bytes], shapes: Sequence[Shape], parts: Iterable[Corpus], facts: Mapping[str, Any]
) -> None:
    """It does not write through a mapping, where a full disk would kill the process."""
    header = json.dumps({"shapes": shapes, "facts": facts}).encode()
    file.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
    layout = _layout(len(header), shapes)
    texts, pieces = 0, [0] * len(shapes)
    for part in parts:
        for number, (side, shape) in enumerate(zip(part, shapes, strict=True)):
            records = np.rec.fromarrays(list(side.ids.T), dtype=shape.record)
            arrays = (records, side.dense, side.offsets + pieces[number])
            done = (pieces[number], pieces[number] * shape.dense, texts)
            for array, before, (dtype, _, start) in zip(arrays, done, layout[number], strict=True):
                file.seek(start + before * dtype.itemsize)
                file.write(np.asarray(array, dtype).tobytes())
            pieces[number] += len(side.ids)
        texts += len(part.source)
    file.flush()


def read_corpus(file: IO[bytes]) -> tuple[Corpus, dict[str, Any]]:
    """The corpus, which outlives the file, and the facts. A file that is cut short raises a ValueError."""
    content = (
        file.getvalue()
        if isinstance(file, io.BytesIO)
        else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    )
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    if length > len(content):
        raise ValueError("not a corpus")
    header = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])
    shapes = [Shape(*shape) for shape in header["shapes"]]
    sides = []
    for shape, places in zip(shapes, _layout(length, shapes), strict=True):
        records, dense, offsets = (np.frombuffer(content, *place) for place in places)
        ids = cast(Array, Packed(records))
        sides.append(Sequences(ids, dense.reshape(shape.pieces, shape.dense), offsets))
    return Corpus(*sides), header["facts"]
