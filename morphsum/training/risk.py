"""Minimum-risk training (Shen et al. 2016): of a few sampled headlines, those that overlap more with the
editor's than the rest do are made likelier. Nothing here waits for the device."""

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import END, PAD, RESERVED, START
from morphsum.model.batch import Source
from morphsum.model.network import Drafts, PointerGenerator

_DRAFTS = 6
#: Drafts should look like what the search finds, so only likely tokens are drawn.
_CHOICES, _TEMPERATURE = 8, 0.8
#: A draft may be this much longer than the batch's longest target.
_SPARE_PIECES = 3
#: Above any id, so that two ids make one key.
_BASE = 2**31


@torch.no_grad()
def judged_drafts(
    network: PointerGenerator, source: Source, target: Tensor, signs: Tensor, covering: bool
) -> Drafts:
    """`signs` lists the tokens that ROUGE leaves out."""
    pieces = _sample(network.eval(), source, target.shape[1] + _SPARE_PIECES, covering)
    network.train()
    gains = overlap(pieces, target[:, None], signs)
    return Drafts(pieces, gains - gains.mean(1, keepdim=True))


def _sample(network: PointerGenerator, source: Source, length: int, covering: bool) -> Tensor:
    """[B, K, T, token + factors]. Each token has its likeliest factors."""
    memory, outputs = network.encode(source), network.sizes.outputs
    slots, state = (
        network.generator.slots(memory.tokens, memory.tokens),
        network.decoder.start(memory, _DRAFTS),
    )
    piece = slots.new_full((len(slots), _DRAFTS, 1, 1 + len(network.sizes.factors)), START)
    pieces, live = [], torch.ones_like(piece[..., :1], dtype=torch.bool)
    for _ in range(length):
        output, steps, state = network.decode(piece, memory, state, covering)
        probabilities = network.distribution(output[:, :, 0], steps.log_attention[:, :, 0], slots)
        best, choices = probabilities[..., END:].topk(_CHOICES)
        # The first of several exponential clocks to ring is a draw by their rates.
        clocks = torch.empty_like(best, dtype=torch.float32).exponential_() / best.float() ** (
            1 / _TEMPERATURE
        )
        slot = END + choices.gather(-1, clocks.argmin(-1, keepdim=True))[..., 0]
        token = torch.where(slot < outputs, slot, memory.tokens.gather(1, (slot - outputs).clamp(min=0)))
        heads, _ = network.factors(output, steps.log_attention, token[..., None], memory)
        piece = torch.stack([token[..., None], *(head.argmax(-1) for head in heads)], -1)
        pieces.append(piece * live)
        live = live & (piece[..., :1] != END)
    return torch.cat(pieces, 2)


def overlap(drafts: Tensor, target: Tensor, signs: Tensor) -> Tensor:
    """[B, K]: ROUGE-1 plus ROUGE-2, on ids. In ROUGE-1 a token with another first factor counts half."""
    tokens, forms, pairs = map(_f1, _keys(drafts, signs), _keys(target, signs), strict=True)
    return (tokens + forms) / 2 + pairs


def _keys(pieces: Tensor, signs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Of the tokens, of those with their first factor, and of neighbouring tokens. 0 is none."""
    skipped = (pieces[..., 0] < RESERVED) | (pieces[..., :1] == signs).any(-1)
    order = skipped.to(torch.uint8).argsort(dim=-1, stable=True)
    tokens, tags = (pieces[..., n].masked_fill(skipped, PAD).gather(-1, order) for n in range(2))
    following = functional.pad(tokens, (-1, 1))
    return tokens, tokens * _BASE + tags, (tokens * _BASE + following) * (following != PAD)


def _f1(keys: Tensor, wanted: Tensor) -> Tensor:
    """A key counts as often as it is wanted, and no more."""
    occurrence = (keys[..., None] == keys[..., None, :]).tril().sum(-1)
    hits = (occurrence <= (keys[..., None] == wanted[..., None, :]).sum(-1)) & (keys != 0)
    return 2 * hits.sum(-1) / ((keys != 0).sum(-1) + (wanted != 0).sum(-1)).clamp(min=1)
