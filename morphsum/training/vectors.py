"""Pretrained word vectors, from a GloVe or word2vec text file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morphsum.data.files import read_lines
from morphsum.errors import DataError
from morphsum.ids.vocabulary import Token
from morphsum.languages import Language


class Vectors(NamedTuple):
    ids: Tensor  # [N]
    values: Tensor  # [N, width]


def read_vectors(path: Path, token_ids: Mapping[Token, int], language: Language) -> Vectors:
    """The vectors of the tokens that the file has. Of a word's spellings, the first counts."""
    found: dict[int, np.ndarray] = {}
    width = 0
    for number, line in enumerate(read_lines(path, "utf-8"), 1):
        word, _, rest = line.replace("\t", " ").strip(" \r\n").partition(" ")
        if not word or (number == 1 and word.isdigit() and rest.isdigit()):
            continue
        width = width or len(rest.split())
        token = token_ids.get((language.fold(language.lower(word)), False))
        if token is None or token in found:
            continue
        fields = rest.split()
        # GloVe's largest files have a few entries of several words, such as ". . .".
        if len(fields) > width and not _are_numbers(fields[:-width]):
            continue
        if len(fields) != width or not _are_numbers(fields):
            raise DataError(
                f"{path}, line {number}: expected a word and {width} numbers, separated by spaces."
            )
        found[token] = np.array(fields, np.float32)
    if not found or not width:
        raise DataError(f"{path} has a vector for none of the corpus's tokens. Is it for another language?")
    return Vectors(torch.tensor(list(found)), torch.from_numpy(np.stack(list(found.values()))))


def _are_numbers(fields: list[str]) -> bool:
    try:
        return bool(np.isfinite(np.array(fields, np.float32)).all())
    except ValueError:
        return False
