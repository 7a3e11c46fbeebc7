"""A second task for the encoder: to guess hidden tokens from their context (Devlin et al. 2019)."""

import math

import torch
from torch import Tensor

from morphsum.ids.arrays import RESERVED, UNKNOWN
from morphsum.model.batch import Source
from morphsum.model.softmax import log_probability


def hide(source: Source, share: float) -> tuple[Source, Tensor]:
    """The source with some tokens made UNKNOWN, and their positions, [B, N]. Their factors stay."""
    tokens, rest = source.ids.tensor_split([1], -1)
    draws = torch.rand(tokens.shape[:2], device=tokens.device)
    positions = draws.topk(math.ceil(share * draws.shape[1])).indices
    hidden = tokens.scatter(1, positions[..., None], UNKNOWN).minimum(tokens)  # padding stays padding
    return source._replace(ids=torch.cat([hidden, rest], -1)), positions


def cloze_loss(guesses: Tensor, gold: Tensor, embeddings: Tensor) -> Tensor:
    """[B], for `guesses` at embeddings, [B, N, E], and the hidden tokens, [B, N].

    Each token competes with the batch's other hidden ones, since the whole vocabulary would cost more than
    all the rest of a step.
    """
    known = (gold >= RESERVED) & (gold < len(embeddings))
    rivals = gold.masked_fill(~known, UNKNOWN).flatten()
    # A token that is hidden several times shares one place among the rivals.
    bias = -(rivals[:, None] == rivals).sum(1).log()
    own = torch.arange(len(rivals), device=gold.device)
    likelihood = log_probability(guesses.flatten(0, 1), embeddings.index_select(0, rivals), bias, own) - bias
    return -(likelihood.view_as(gold) * known).sum(1)
