"""Beam search over tokens and their factors."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import END, RESERVED, START
from morphsum.model.batch import Source
from morphsum.model.decoder import Memory, State
from morphsum.model.network import PointerGenerator
from morphsum.search import constraints
from morphsum.search.constraints import Lexicon, Progress, Trait, has
from morphsum.search.endings import Endings, Hypothesis, Tier
from morphsum.settings import SearchSettings

#: Each hypothesis proposes this many tokens beyond the beam's width, as constraints will refuse some.
_SPARE_PROPOSALS = 4
#: Each surviving token tries this many values of the first factor, so that agreement can be decided later.
_TAG_CHOICES = 2
_MOST_PIECES_PER_WORD = 8
#: Looking for finished articles makes the host wait for a GPU, so there it is not done at every step.
_CHECK_EVERY = 4
_BLOCK = 64
_DEAD = -torch.inf

Parts = TypeVar("Parts", bound=tuple[Any, ...])


class _Articles(NamedTuple):
    """What stays the same for an article throughout its search."""

    number: Tensor  # [B], its place in the batch
    slots: Tensor  # [B, S]
    traits: Tensor  # [B, S]
    paradigms: Tensor  # [B, S]
    quoted: Tensor  # [B, S], true within quotation marks
    min_words: Tensor  # [B, 1]
    #: [B], whether it is no longer than a headline. The model would pad such an article out with fiction.
    copy_only: Tensor


class _Beam(NamedTuple):
    scores: Tensor  # [B, K]
    pieces: Tensor  # [B, K, T, token + factors + source position], START first
    history: Tensor  # [B, K, T]


class _Proposals(NamedTuple):
    scores: Tensor  # [B, K, C], of the hypothesis with the token
    tokens: Tensor  # [B, K, C]
    traits: Tensor  # [B, K, C]


class _Search(NamedTuple):
    """Everything that has a row for each article still being searched."""

    memory: Memory
    articles: _Articles
    state: State
    progress: Progress
    beam: _Beam
    endings: Endings


@torch.inference_mode()
def beam_search(
    network: PointerGenerator, source: Source, lexicon: Lexicon, settings: SearchSettings, wanted: int = 1
) -> list[list[Hypothesis]]:
    """The hypotheses of each article, the best first. The search goes on until `wanted` have finished."""
    search = _begin(network, source, lexicon, settings)
    results: dict[int, list[Hypothesis]] = {}
    last_step = _MOST_PIECES_PER_WORD * (settings.max_words + 1)
    for step in range(1, last_step + 1):
        search = _step(network, search, lexicon, settings, wanted)
        if step % _CHECK_EVERY and source.ids.is_cuda:
            continue
        done = search.endings.closed | (step == last_step)
        rows = _rows_to_keep(int((~done).sum()))
        if rows < len(done):
            order = done.argsort(stable=True)
            numbers = search.articles.number[order[rows:]].tolist()
            results.update(zip(numbers, _rows(search.endings, order[rows:]).hypotheses(), strict=True))
            if not rows:
                break
            search = _rows(search, order[:rows])
    return [results[number] for number in range(len(source.ids))]


def _rows_to_keep(unfinished: int) -> int:
    """One of a few round sizes, since the CPU compiles kernels for each, and shrinking copies the rest."""
    step = 1 << max(unfinished.bit_length() - 2, 0)
    return -(-unfinished // step) * step


def _begin(network: PointerGenerator, source: Source, lexicon: Lexicon, settings: SearchSettings) -> _Search:
    memory, traits = network.encode(source), lexicon.source_traits
    batch, device = len(source.ids), source.ids.device
    words = (has(traits, Trait.WORD) & ~has(traits, Trait.CONTINUES)).sum(1, keepdim=True)
    articles = _Articles(
        number=torch.arange(batch, device=device),
        slots=network.generator.slots(memory.tokens),
        traits=traits,
        paradigms=lexicon.source_paradigms,
        quoted=has(traits, Trait.QUOTED),
        min_words=torch.where(words > settings.min_words, settings.min_words, (words - 1).clamp(min=1)),
        copy_only=(words[:, 0] <= settings.min_words) & network.settings.copy,
    )
    pieces = torch.full((batch, 1, 1, 2 + len(network.sizes.factors)), START, device=device)
    beam = _Beam(torch.zeros((batch, 1), device=device), pieces, torch.zeros_like(pieces[..., 0]))
    state, progress = network.decoder.start(memory), constraints.begin(batch, device)
    return _Search(memory, articles, state, progress, beam, Endings.none(pieces, 2 * settings.beam))


def _step(
    network: PointerGenerator, search: _Search, lexicon: Lexicon, settings: SearchSettings, wanted: int
) -> _Search:
    """End or extend each hypothesis. Nothing here waits for the device."""
    memory, articles, state, progress, beam, endings = search
    penalty = beam.pieces.shape[2] ** settings.length_penalty
    output, steps, state = network.decode(beam.pieces[:, :, -1:, :-1], memory, state, network.covers)
    end, best, slots = _likeliest(
        network, output, steps.log_attention, articles.slots, settings.beam + _SPARE_PROPOSALS
    )
    ended = beam.scores + end
    proposals = _propose(beam.scores[..., None] + best, slots, memory, articles, lexicon)
    tiers = _tiers(ended, proposals, progress, articles, settings.beam)
    endings = endings.add(ended / penalty, tiers, beam.pieces)

    eager = lexicon.first_piece_names_word
    after, allowed = constraints.advance(
        progress, beam.history, proposals.tokens, proposals.traits, settings, eager
    )
    scores, chosen = proposals.scores.masked_fill(~allowed, _DEAD).flatten(1).topk(settings.beam)
    parents, tokens = chosen // allowed.shape[2], proposals.tokens.flatten(1).gather(1, chosen)
    output, log_attention = _pick((output, steps.log_attention), parents)
    heads, origin = network.factors(output, log_attention, tokens[..., None], memory)
    scores, survivors, piece = _inflect(scores, tokens, heads, origin[:, :, 0], articles, lexicon)

    chosen, parents = chosen.gather(1, survivors), parents.gather(1, survivors)
    *fields, traits = (part.flatten(1).gather(1, chosen) for part in (*after, proposals.traits))
    progress, state = Progress(*fields), State(*_pick(state, parents))
    pieces, history = _pick((beam.pieces, beam.history), parents)
    history = constraints.remember(history, progress.key, has(traits, Trait.CONTINUES))
    beam = _Beam(scores, torch.cat([pieces, piece[:, :, None]], 2), history)
    return _Search(memory, articles, state, progress, beam, endings.settle(scores[:, 0] / penalty, wanted))


def _likeliest(
    network: PointerGenerator, output: Tensor, log_attention: Tensor, slots: Tensor, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probability of END, and the best other log-probabilities with their slots.

    The reserved tokens, UNKNOWN among them, are never among the best.
    """
    probabilities = network.distribution(output[:, :, 0], log_attention[:, :, 0], slots)
    end = probabilities[..., END].float().log()
    probabilities[..., :RESERVED] = 0
    best, best_slots = _top(probabilities, count)
    return end, best.float().log(), best_slots


def _propose(
    scores: Tensor, slots: Tensor, memory: Memory, articles: _Articles, lexicon: Lexicon
) -> _Proposals:
    """The tokens in these slots of the extended distribution, with their traits."""
    outputs = len(lexicon.output_traits)
    copied, position = slots >= outputs, (slots - outputs).clamp(min=0).flatten(1)
    tokens = torch.where(copied, memory.tokens.gather(1, position).view_as(slots), slots)
    traits = lexicon.output_traits[slots.clamp(max=outputs - 1)]
    traits = torch.where(copied, articles.traits.gather(1, position).view_as(slots), traits)
    matches = tokens[..., None] == memory.tokens[:, None, None]  # [B, K, C, S]
    scores = scores.masked_fill(articles.copy_only[:, None, None] & ~matches.any(-1), _DEAD)
    # Signs may stand in a quotation if the article has any.
    quoted = (matches & articles.quoted[:, None, None]).any(-1)
    quoted |= ~has(traits, Trait.WORD) & articles.quoted.any(1)[:, None, None]
    return _Proposals(scores, tokens, traits | quoted * Trait.QUOTED)


def _top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of probabilities, but faster: the best values lie in the blocks with the best maxima."""
    whole = values.shape[-1] // _BLOCK
    if whole < 2 * count:
        padded = functional.pad(values, (0, count))
        best, index = padded.topk(count)
        return best, index.clamp(max=values.shape[-1] - 1)
    # Probabilities are ordered as their bits are, and the CPU compares integers faster than bf16.
    keys = values.view(torch.int16) if values.dtype == torch.bfloat16 else values
    blocks = keys[..., : whole * _BLOCK].unflatten(-1, (whole, _BLOCK)).amax(-1).topk(count).indices
    index = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=values.device)).flatten(-2)
    rest = torch.arange(whole * _BLOCK, values.shape[-1], device=values.device)
    index = torch.cat([index, rest.expand(*index.shape[:-1], -1)], -1)
    index = index.gather(-1, keys.gather(-1, index).topk(count).indices)
    return values.gather(-1, index), index


def _tiers(
    ended: Tensor, proposals: _Proposals, progress: Progress, articles: _Articles, width: int
) -> Tensor:
    """How good an ending each hypothesis would make if it stopped here."""
    wanted = ended >= proposals.scores.flatten(1).topk(width).values[:, -1:]
    mid_word = has(proposals.traits[..., 0], Trait.CONTINUES) & (proposals.scores[..., 0] > ended)
    tiers = torch.where(wanted, Tier.FINISHED, Tier.CUT)
    tiers = tiers.masked_fill(progress.words < articles.min_words, Tier.SHORT)
    tiers = tiers.masked_fill((progress.brackets > 0) | (mid_word & ~wanted), Tier.BROKEN)
    return tiers.masked_fill(~constraints.can_end(progress) | ended.isinf(), Tier.NONE)


def _inflect(
    scores: Tensor, tokens: Tensor, heads: list[Tensor], origin: Tensor, articles: _Articles, lexicon: Lexicon
) -> tuple[Tensor, Tensor, Tensor]:
    """Choose the survivors' factors. Gives the new scores, which survivor each is, and its piece."""
    weight, position = origin.max(-1)
    generated = lexicon.output_paradigms[tokens.clamp(max=len(lexicon.output_paradigms) - 1)]
    paradigms = torch.where(weight > 0, articles.paradigms.gather(1, position), generated)
    tag_scores, tags = heads[0][:, :, 0].masked_fill(~lexicon.paradigms[paradigms], _DEAD).topk(_TAG_CHOICES)
    others = []
    for head in heads[1:]:
        best, value = head[:, :, 0, RESERVED:].max(-1)
        scores = scores + best
        others.append(value + RESERVED)
    scores, chosen = (scores[..., None] + tag_scores).flatten(1).topk(scores.shape[1])
    survivors = chosen // _TAG_CHOICES
    token, *rest = (
        part.gather(1, survivors) for part in (tokens, *others, position.masked_fill(weight == 0, -1))
    )
    return scores, survivors, torch.stack([token, tags.flatten(1).gather(1, chosen), *rest], -1)


def _pick(parts: Sequence[Tensor], hypotheses: Tensor) -> list[Tensor]:
    """Of each [B, K, ...], the entries of `hypotheses`, [B, K']."""
    articles = torch.arange(len(hypotheses), device=hypotheses.device)[:, None]
    rows = (articles * parts[0].shape[1] + hypotheses).flatten()
    return [part.flatten(0, 1).index_select(0, rows).unflatten(0, hypotheses.shape) for part in parts]


def _rows(parts: Parts, rows: Tensor) -> Parts:
    kept = (part.index_select(0, rows) if isinstance(part, Tensor) else _rows(part, rows) for part in parts)
    return type(parts)(*kept)
