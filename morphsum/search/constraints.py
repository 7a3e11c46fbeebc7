"""What any hypothesis may do next: its length, its repeats, and the rules of a phrase."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.search.phrase import KINDS, Automaton, Kind, Role, Tier

#: The columns of an entry, which is all that the search knows of a token.
#: - KEY stands for it among the words so far: its id, negated if it may repeat; 0 for a bracket.
#: - SENTENCES has a bit for each sentence of the article that holds it, or every bit if it ties to none.
#: - WORDS, CHARACTERS and IDLE are what it adds to those counts. A content word brings IDLE back to 0.
TOKEN, KIND, KEY, PARADIGM, SENTENCES, WORDS, CHARACTERS, IDLE = range(8)
ANY_SENTENCE = -1
#: This many signs and function words in a row lead nowhere.
LONGEST_IDLE = 5
_PIECE, _FLEXION = KINDS[Kind(Role.PIECE)], KINDS[Kind(Role.FLEXION)]
_HASH_BASE, _HASH_MODULUS = 1_000_003, 2**40 - 87


class Lexicon(NamedTuple):
    """The constraints of a batch, made before the search."""

    #: [V + B * S + any more, columns]: the tokens that can be generated, then each article's. 0 is no token.
    entries: Tensor
    slots: Tensor  # [B, S], where each source position adds to the extended distribution
    #: [B, V + S], the entry of each slot of the extended distribution.
    entry_of: Tensor
    #: [paradigms, the values of all factors]: true where a token cannot take the value.
    paradigms: Tensor
    min_words: Tensor  # [B]
    limits: Tensor  # [B, 3]: the most WORDS, CHARACTERS and IDLE
    #: Whether any token continues a word.
    has_pieces: bool
    #: Whether a word is known from its first piece, so that a repeat can be stopped before it starts.
    first_piece_names_word: bool


class Progress(NamedTuple):
    """Where each hypothesis stands."""

    phrase: Tensor  # [B, K], a state of the automaton
    counts: Tensor  # [B, K, 3]: WORDS, CHARACTERS and IDLE
    history: Tensor  # [B, K, N]: the keys of the words so far, the last one first, then zeros
    sentences: Tensor  # [B, K], those that hold all of its words since its last splice


def begin(batch: int, device: torch.device) -> Progress:
    zeros = torch.zeros((batch, 1, 1), dtype=torch.long, device=device)
    # No space stands before the first word.
    counts = zeros + torch.tensor([0, -1, 0], device=device)
    return Progress(zeros[..., 0], counts, zeros, zeros[..., 0] + ANY_SENTENCE)


def continues(entries: Tensor) -> Tensor:
    kinds = entries[..., KIND]
    return (kinds >= _PIECE) & (kinds <= _FLEXION + 1)


def is_flexion(entries: Tensor) -> Tensor:
    return entries[..., KIND] // 2 == _FLEXION // 2


def starts_new_word(progress: Progress, entries: Tensor) -> Tensor:
    """Whether each candidate, [B, K, C, columns], starts a word that its hypothesis does not hold yet."""
    return (entries[..., WORDS] > 0) & (entries[..., KEY, None] != progress.history[:, :, None]).all(-1)


def splices(progress: Progress, entries: Tensor) -> Tensor:
    """Whether each candidate, [B, K, C, columns], must come from another sentence than the words before."""
    return progress.sentences[..., None] & entries[..., SENTENCES] == 0


def check(
    progress: Progress, entries: Tensor, limits: Tensor, rules: Automaton, run: int, eager: bool
) -> tuple[Tensor, Tensor]:
    """Whether each candidate, [B, K, C, columns], is refused, and the best tier of ending instead, [B, K].

    No `run` of words may repeat. With `eager` a repeat is refused at its first piece; without, once the word
    is whole.
    """
    refused = rules.refused.take(progress.phrase[..., None] + entries[..., KIND])
    refused |= (entries[..., WORDS:] > (limits - progress.counts)[:, :, None]).any(-1)
    tiers = rules.tiers.take(progress.phrase)
    if run and eager:
        refused |= (entries[..., TOKEN, None] == _repeats(progress.history, run)[:, :, None]).any(-1)
    elif run:
        last, earlier = progress.history.tensor_split([1], -1)
        repeated = ((last.abs() == _repeats(earlier, run)) & (last != 0)).any(-1)
        refused |= repeated[..., None] & ~continues(entries)
        tiers = tiers.masked_fill(repeated, Tier.DANGLING)
    return refused, tiers


def _repeats(history: Tensor, run: int) -> Tensor:
    """The words that may not come next, and zeros: the last one, one that would repeat a run of words, and,
    if `run` is 1, every content word."""
    before = max(run - 1, 1)
    runs = functional.pad(history, (0, before + 1)).unfold(-1, before, 1)  # [B, K, N + 2, before]
    banned = (runs[:, :, 1:-1] == runs[:, :, :1]).all(-1)
    if run == 1:
        banned |= history > 0
    banned[..., :1] = True
    return history.abs() * banned


def advance(progress: Progress, entries: Tensor, rules: Automaton, has_pieces: bool) -> Progress:
    """The progress after a token for each hypothesis, [B, K, columns]."""
    history = torch.cat([entries[..., KEY, None], progress.history], -1)
    if has_pieces:
        # A word of several pieces is a content word, whatever its first piece was.
        last = progress.history[..., 0].abs()
        key = torch.where(
            is_flexion(entries), last, (last * _HASH_BASE + entries[..., TOKEN]) % _HASH_MODULUS
        )
        longer = functional.pad(torch.cat([key[..., None], progress.history[..., 1:]], -1), (0, 1))
        history = torch.where(continues(entries)[..., None], longer, history)
    phrase = rules.following.take(progress.phrase + entries[..., KIND])
    counts, own = (progress.counts + entries[..., WORDS:]).clamp_(min=0), entries[..., SENTENCES]
    shared = progress.sentences & own
    return Progress(phrase, counts, history, torch.where(shared == 0, own, shared))
