"""What a hypothesis may do next: length, repeats, brackets, and how it may end."""

import math
from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from morphsum.settings import SearchSettings


class Trait(IntEnum):
    """What the search must know of a token. Higher bits give its brackets and its width."""

    CONTINUES = 1
    WORD = 2  # not a sign
    CONTENT = 4  # a word that a headline does not repeat
    CANNOT_END = 8
    FLEXION = 16  # a piece that does not change which word it is
    QUOTED = 32  # the article has it within quotation marks


#: Bracket kinds are 1 to 7, stored at these bits. The open ones are the octal digits of a number.
OPENS, CLOSES, KINDS = 6, 9, 8
#: The kinds from this one on are quotation marks.
FIRST_QUOTE = 3
#: The bits from this one on hold about how many characters the token takes, with the space before it.
WIDTH = 12
_DEEPEST = KINDS**2
#: This many signs and function words in a row lead nowhere.
_LONGEST_IDLE = 5
_HASH_BASE, _HASH_MODULUS = 1_000_003, 2**40 - 87


class Lexicon(NamedTuple):
    """The constraints of a batch, made before the search."""

    output_traits: Tensor  # [V]
    source_traits: Tensor  # [B, S]
    #: The values of the first factor that a token can take, as rows of `paradigms`.
    output_paradigms: Tensor  # [V]
    source_paradigms: Tensor  # [B, S]
    paradigms: Tensor  # [paradigms, values], true where allowed
    #: Whether a word is known from its first piece, so that a repeat can be stopped before it starts.
    first_piece_names_word: bool


class Progress(NamedTuple):
    """Where each hypothesis stands: [B, K], or [B, K, C] for its candidates."""

    words: Tensor  # how many, without signs
    characters: Tensor
    idle: Tensor  # signs and function words since the last content word
    brackets: Tensor
    traits: Tensor  # of the last word
    key: Tensor  # a hash of the last word
    repeated: Tensor  # whether the last word is a repeat


def has(traits: Tensor, trait: Trait) -> Tensor:
    return traits.bitwise_and(trait).bool()


def begin(batch: int, device: torch.device) -> Progress:
    zeros = torch.zeros((batch, 1), dtype=torch.long, device=device)
    return Progress(zeros, zeros - 1, zeros, zeros, zeros + Trait.CANNOT_END, zeros, zeros.bool())


def advance(
    progress: Progress, history: Tensor, tokens: Tensor, traits: Tensor, settings: SearchSettings, eager: bool
) -> tuple[Progress, Tensor]:
    """The progress after each candidate token, [B, K, C], and whether that token is allowed.

    `history`, [B, K, N], holds the keys of the words so far, the last one first, then zeros. With `eager`, a
    repeat is refused at its first piece; without, when the next word would start.
    """
    was = Progress(*(part[..., None] for part in progress))
    continues, is_word = has(traits, Trait.CONTINUES), has(traits, Trait.WORD)
    longer = torch.where(has(traits, Trait.FLEXION), was.key, (was.key * _HASH_BASE + tokens) % _HASH_MODULUS)
    key = torch.where(continues, longer, tokens)
    # A word of several pieces is a content word, whatever its first piece was.
    word_traits = torch.where(continues, Trait.WORD | Trait.CONTENT, traits)
    content = has(word_traits, Trait.CONTENT)

    brackets, misplaced = _brackets(was, traits)
    opening, closing = brackets > was.brackets, brackets < was.brackets
    word_traits = torch.where(opening, word_traits | Trait.CANNOT_END, word_traits)

    repeated = _repeats(history, key, continues, content, settings.block_repeats) & ~closing
    words = was.words + (is_word & ~continues)
    characters = was.characters + (traits >> WIDTH)
    promises_word = has(word_traits, Trait.CANNOT_END) & ~is_word
    idle = torch.where(content, 0, was.idle + 1)
    refused = (
        (repeated if eager else was.repeated & ~continues)
        | (words + promises_word > settings.max_words)
        | (characters > (settings.max_chars or math.inf))
        | (idle > _LONGEST_IDLE)
        | (continues & ~has(was.traits, Trait.WORD))
        | has(traits & was.traits, Trait.FLEXION)
        | misplaced
    )
    word_traits = word_traits | (traits & Trait.FLEXION)
    return Progress(words, characters, idle, brackets, word_traits, key, repeated), ~refused


def _brackets(was: Progress, traits: Tensor) -> tuple[Tensor, Tensor]:
    """The open brackets after each candidate, and whether it breaks them or makes up a quotation."""
    opens, closes = (traits >> OPENS) % KINDS, (traits >> CLOSES) % KINDS
    closing = (closes > 0) & (closes == was.brackets % KINDS)
    opening = (opens > 0) & ~closing
    brackets = torch.where(opening, was.brackets * KINDS + opens, was.brackets)
    brackets = torch.where(closing, was.brackets // KINDS, brackets)
    may_quote = has(traits, Trait.QUOTED) | has(traits, Trait.CONTINUES)
    return brackets, (
        ((closes > 0) & ~closing & ~opening)
        | (closing & has(was.traits, Trait.CANNOT_END))
        | (opening & (was.brackets >= _DEEPEST))
        | ((brackets % KINDS >= FIRST_QUOTE) & ~may_quote)
    )


def _repeats(history: Tensor, key: Tensor, continues: Tensor, content: Tensor, run: int) -> Tensor:
    """Whether each candidate repeats a run of words, the word just before, or (at 1) a content word."""
    if not run:
        return torch.zeros_like(continues)
    # A candidate that continues a word takes that word's place in the history.
    shifted = torch.nn.functional.pad(history[..., 1:], (0, 1))
    earlier = torch.where(continues[..., None], shifted[:, :, None], history[:, :, None])  # [B, K, C, N]
    same = earlier == key[..., None]
    repeated = same[..., 0] | (same.any(-1) & content) if run == 1 else same[..., 0]
    for back in range(1, min(max(run, 2), earlier.shape[-1])):
        same = same[..., :-1] & (earlier[..., back:] == earlier[..., back - 1, None])
    return repeated | same.any(-1)


def remember(history: Tensor, key: Tensor, continues: Tensor) -> Tensor:
    """The history, one longer, after a token that starts or continues the word `key`."""
    rest = torch.where(continues[..., None], torch.nn.functional.pad(history[..., 1:], (0, 1)), history)
    return torch.cat([key[..., None], rest], -1)


def can_end(progress: Progress) -> Tensor:
    """Whether the last word may close a phrase."""
    return ~has(progress.traits, Trait.CANNOT_END) & ~progress.repeated & (progress.words > 0)
