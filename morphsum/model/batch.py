"""Padded tensors of sources and targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morphsum.ids.arrays import END, Array, Sequences

type Rows = Sequence[int] | Array


class Source(NamedTuple):
    ids: Tensor  # [B, S, token + factors + categorical features]
    dense: Tensor  # [B, S, width of the dense features]


def to_tensor(array: Array, device: torch.device) -> Tensor:
    """Integers become int64 and fractions float32."""
    tensor = torch.from_numpy(array)
    # A copy from pageable memory may wait for all that the GPU has queued.
    tensor = (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)
    return tensor.float() if tensor.is_floating_point() else tensor.long()


def source_batch(sequences: Sequences, rows: Rows, device: torch.device) -> Source:
    return Source(
        *(to_tensor(sequences.padded(rows, part), device) for part in (sequences.ids, sequences.dense))
    )


def target_batch(sequences: Sequences, rows: Rows, device: torch.device) -> Tensor:
    """[B, T, token + factors], each row closed by END."""
    ids = np.pad(sequences.padded(rows, sequences.ids, step=1), ((0, 0), (0, 1), (0, 0)))
    ids[np.arange(len(ids)), np.count_nonzero(ids[..., 0], axis=1), 0] = END
    return to_tensor(ids, device)
