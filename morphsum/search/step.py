"""One step of the beam search, over tokens and their factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.ids.arrays import END, START
from morphsum.model.batch import Source
from morphsum.model.decoder import Memory, State
from morphsum.model.network import PointerGenerator
from morphsum.search import constraints, demands, proposals
from morphsum.search.constraints import KEY, PARADIGM, TOKEN, Lexicon, Progress, continues
from morphsum.search.demands import Matches, Prefix, Runs
from morphsum.search.endings import Endings
from morphsum.search.phrase import Automaton, Tier
from morphsum.settings import SearchSettings

#: Each hypothesis proposes this many tokens beyond the beam's width, as constraints will refuse some.
_SPARE_PROPOSALS = 4
#: Each surviving token tries this many values of the first factor, so that agreement can be decided later.
_TAG_CHOICES = 2
_DEAD = -torch.inf


class Articles(NamedTuple):
    """What stays the same for an article throughout its search."""

    number: Tensor  # [B], its place in the batch
    slots: Tensor  # [B, S]
    first_slot: Tensor  # [B, 1, 1], where its row starts in the lexicon's `entry_of`
    paradigms: Tensor  # [B, S]
    min_words: Tensor  # [B, 1]
    limits: Tensor  # [B, 1, 3]
    rewards: Tensor | None  # [B, V + S], for writing the token of each slot
    memory: Memory
    runs: Runs | None
    prefix: Prefix | None


class Beam(NamedTuple):
    scores: Tensor  # [B, K]
    parents: Tensor  # [B, K]
    pieces: Tensor  # [B, K, token + factors + source position], the last of each hypothesis
    state: State
    progress: Progress
    matches: Matches | None
    finished: Tensor  # [B, wanted], the best scores of finished hypotheses


class _Options(NamedTuple):
    """What each hypothesis can do next: end, or take one of C tokens."""

    ended: Tensor  # [B, K], its score if it ends
    tiers: Tensor  # [B, K]
    scores: Tensor  # [B, K, C]
    entries: Tensor  # [B, K, C, columns]
    matches: Matches | None  # [B, K * C, ...]
    forced: Tensor | None  # [B, 1, 1], whether the token is the prefix's, and so exempt from every rule


@dataclass(frozen=True)
class Search:
    network: PointerGenerator
    lexicon: Lexicon
    settings: SearchSettings
    rules: Automaton
    #: The hypotheses of an article: a beam for each number of requirements met.
    width: int

    def begin(
        self, source: Source, wanted: int, runs: Runs | None, prefix: Prefix | None
    ) -> tuple[Articles, Beam]:
        network, lexicon = self.network, self.lexicon
        memory, device = network.encode(source), source.ids.device
        batch, length = memory.tokens.shape
        number = torch.arange(batch, device=device)
        articles = Articles(
            number=number,
            slots=lexicon.slots,
            first_slot=number[:, None, None] * lexicon.entry_of.shape[1],
            paradigms=lexicon.entries[network.sizes.outputs :, PARADIGM][: batch * length].view(
                batch, length
            ),
            min_words=lexicon.min_words[:, None],
            limits=lexicon.limits[:, None],
            rewards=self._rewards(memory),
            memory=memory,
            runs=runs,
            prefix=prefix,
        )
        return articles, Beam(
            scores=torch.zeros((batch, 1), device=device),
            parents=number[:, None],
            pieces=torch.full((batch, 1, 2 + len(network.sizes.factors)), START, device=device),
            state=network.decoder.start(memory),
            progress=constraints.begin(batch, device),
            matches=runs and demands.begin(runs),
            finished=torch.full((batch, wanted), _DEAD, device=device),
        )

    def _rewards(self, memory: Memory) -> Tensor | None:
        """The likeliest headline is not the one expected to share most words with an editor's. The selector
        knows each word's chance of being there, so adding it makes this a cheap minimum-risk search."""
        reward, penalty, lexicon = self.settings.overlap_reward, self.settings.novelty_penalty, self.lexicon
        if not (reward or penalty):
            return None
        content = lexicon.entries[: self.network.sizes.outputs, KEY] > 0
        rewards = functional.pad(-penalty * content.float(), (0, lexicon.slots.shape[1]))
        return rewards.expand(len(lexicon.slots), -1).scatter_reduce(
            1, lexicon.slots, reward * memory.bias.exp(), "amax", include_self=False
        )

    def step(self, articles: Articles, beam: Beam, time: int) -> tuple[Beam, Endings]:
        """End or extend each hypothesis. Nothing here waits for the device."""
        network, runs, memory = self.network, articles.runs, articles.memory
        output, steps, state = network.decode(
            beam.pieces[:, :, None, :-1], memory, beam.state, network.covers
        )
        probabilities = network.distribution(output[:, :, 0], steps.log_attention[:, :, 0], articles.slots)
        options = self._propose(articles, beam, probabilities, time)
        penalty = (time + 1) ** self.settings.length_penalty
        endings = Endings(articles.number, beam.parents, beam.pieces, options.ended / penalty, options.tiers)

        banks = runs and options.matches and demands.banks(runs, options.matches)
        scores, chosen = self._select(options.scores, banks, runs)
        parents = chosen // options.scores.shape[2]
        [entries] = _pick([options.entries.flatten(1, 2)], chosen)
        output, log_attention = _pick((output, steps.log_attention), parents)
        heads, origin = network.factors(output, log_attention, entries[..., TOKEN, None], memory)
        scores, pieces = self._inflect(scores, entries, heads, origin[:, :, 0], articles, options.forced)

        banks = None if banks is None else banks.gather(1, chosen).repeat_interleave(_TAG_CHOICES, 1)
        scores, inflected = self._select(scores, banks, runs)
        survivors = inflected // _TAG_CHOICES
        parents, [entries] = parents.gather(1, survivors), _pick([entries], survivors)
        [pieces] = _pick([pieces.flatten(1, 2)], inflected)
        carried = _pick((*beam.progress, *state), parents)
        progress, state = Progress(*carried[: -len(state)]), State(*carried[-len(state) :])
        progress = constraints.advance(progress, entries, self.rules, self.lexicon.has_pieces)
        matches = options.matches and Matches(*_pick(options.matches, chosen.gather(1, survivors)))

        # An article's search is over when no live hypothesis is ahead of its finished ones. Killing the live
        # ones then makes the result independent of when the row leaves the batch.
        finished = torch.cat(
            [beam.finished, torch.where(options.tiers.bool(), _DEAD, options.ended / penalty)], 1
        )
        finished = finished.topk(beam.finished.shape[1]).values
        scores = scores.masked_fill(finished[:, -1:] >= scores.amax(1, keepdim=True) / penalty, _DEAD)
        return Beam(scores, parents, pieces, state, progress, matches, finished), endings

    def _propose(self, articles: Articles, beam: Beam, probabilities: Tensor, time: int) -> _Options:
        lexicon, runs, matches, prefix = self.lexicon, articles.runs, beam.matches, articles.prefix
        ended = beam.scores + probabilities[..., END].float().log()
        given = None
        if prefix is not None and time < prefix.entries.shape[1]:
            given = proposals.from_prefix(prefix, time, probabilities)
        wanted = runs and matches and demands.wanted_slots(runs, matches)
        scores, slots = proposals.likeliest(probabilities, self.width + _SPARE_PROPOSALS, wanted)
        rows = lexicon.entry_of.take(articles.first_slot + slots)
        forced = None if given is None else given.entries > 0  # [B, 1, 1]
        if given is not None and forced is not None:
            only = functional.pad(given.scores, (0, scores.shape[2] - 1), value=_DEAD)
            scores, rows = torch.where(forced, only, scores), torch.where(forced, given.entries, rows)
            slots = torch.where(forced, given.slots, slots)
            ended = ended.masked_fill(forced[..., 0], _DEAD)
        scores, entries = scores + beam.scores[..., None], functional.embedding(rows, lexicon.entries)
        if articles.rewards is not None:
            rewards = articles.rewards.gather(1, slots.flatten(1)).view_as(scores)
            scores = scores + rewards * constraints.starts_new_word(beam.progress, entries)
        if self.settings.splice_penalty:
            scores = scores - self.settings.splice_penalty * constraints.splices(beam.progress, entries)

        eager, rivals = lexicon.first_piece_names_word, scores
        refused, tiers = constraints.check(
            beam.progress, entries, articles.limits, self.rules, self.settings.block_repeats, eager
        )
        if runs and matches:
            matches, unwanted, may_end = demands.check(runs, matches, entries, eager)
            refused |= unwanted
            ended, rivals = ended.masked_fill(~may_end, _DEAD), scores.masked_fill(~may_end[..., None], _DEAD)
        tiers = tiers.maximum(self._tiers(ended, rivals, entries, beam.progress, articles))
        scores = scores.masked_fill(refused if forced is None else refused & ~forced, _DEAD)
        return _Options(ended, tiers, scores, entries, matches, forced)

    def _tiers(
        self, ended: Tensor, scores: Tensor, entries: Tensor, progress: Progress, articles: Articles
    ) -> Tensor:
        """How good an ending each hypothesis would make, apart from the rules of a phrase."""
        cut = ended < scores.flatten(1).topk(self.settings.beam).values[:, -1:]
        tiers = torch.where(progress.counts[..., 0] < articles.min_words, Tier.SHORT, cut * Tier.CUT)
        if not self.lexicon.has_pieces:
            return tiers
        mid_word = (continues(entries) & (scores > ended[..., None])).any(-1)
        return tiers.masked_fill(mid_word & cut, Tier.BROKEN)

    def _select(self, scores: Tensor, banks: Tensor | None, runs: Runs | None) -> tuple[Tensor, Tensor]:
        if banks is None or runs is None:
            return scores.flatten(1).topk(self.width)
        return demands.select(scores.flatten(1), banks, runs, self.width)

    def _inflect(
        self,
        scores: Tensor,
        entries: Tensor,
        heads: list[Tensor],
        origin: Tensor,
        articles: Articles,
        forced: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """The scores, [B, K, choices], and the pieces of the best ways to give each token its factors."""
        weight, position = origin.max(-1)
        copied = weight > 0
        as_in_article = copied if forced is None else copied & ~forced[..., 0]
        paradigms = torch.where(as_in_article, articles.paradigms.gather(1, position), entries[..., PARADIGM])
        masks = functional.embedding(paradigms, self.lexicon.paradigms).split(self.network.sizes.factors, -1)
        first, *others = (
            head[:, :, 0].masked_fill(mask, _DEAD) for head, mask in zip(heads, masks, strict=True)
        )
        columns = [entries[..., TOKEN], position]
        for head in others:
            best, value = head.max(-1)
            scores = scores + best
            columns.append(value)
        tag_scores, tags = proposals.top(first, _TAG_CHOICES)
        pieces = torch.stack([*columns, torch.where(copied, position, -1)], -1)
        pieces = torch.stack([pieces] * _TAG_CHOICES, 2)
        pieces[..., 1] = tags
        return scores[..., None] + tag_scores, pieces


def _pick(parts: Sequence[Tensor], hypotheses: Tensor) -> list[Tensor]:
    """Of each [B, K, ...], the entries of `hypotheses`, [B, K']."""
    if len(hypotheses) == 1:
        only = hypotheses[0]
        return [part.index_select(1, only) for part in parts]
    width = parts[0].shape[1]
    starts = torch.arange(0, len(hypotheses) * width, width, device=hypotheses.device)
    rows = (starts[:, None] + hypotheses).flatten()
    return [part.flatten(0, 1).index_select(0, rows).unflatten(0, hypotheses.shape) for part in parts]
