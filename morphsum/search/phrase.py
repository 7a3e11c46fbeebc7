"""What may follow what in a phrase, and where one may end. The rules become the tables of an automaton."""

from enum import Enum, IntEnum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

#: Each opening bracket, with its closing one.
BRACKETS = {"(": ")", "[": "]", "«": "»", '"': '"', "„": "“", "“": "”"}
CLOSING_QUOTES = frozenset('»"“”')
_DEEPEST = 2


class Tier(IntEnum):
    """Any ending of a lower tier is better than any of a higher one."""

    FINISHED = 0  # the model chose to stop
    CUT = 1  # a whole phrase, though the model would go on
    SHORT = 2  # under min_words
    BROKEN = 3  # in a bracket or a word
    DANGLING = 4  # after a word or a sign that promises more


class Role(Enum):
    WORD = auto()
    FUNCTION_WORD = auto()  # cannot end a phrase
    PIECE = auto()  # continues a word
    FLEXION = auto()  # continues a word without changing which word it is
    SIGN = auto()
    LINK = auto()  # a sign that cannot end a phrase
    OPENING = auto()  # what a bracket is once it has opened; also the start of the phrase
    NEVER = auto()


class Kind(NamedTuple):
    """All that the rules know of a token."""

    role: Role
    #: Whether the article has the word within quotation marks.
    quoted: bool = False
    bracket: str = ""


class Phrase(NamedTuple):
    last: Role = Role.OPENING
    #: The closing brackets that are still owed, the innermost last.
    owed: str = ""


_WORDS = (Role.WORD, Role.FUNCTION_WORD)
_PIECES = (Role.PIECE, Role.FLEXION)
_PROMISES = (Role.FUNCTION_WORD, Role.LINK, Role.OPENING)
#: Each kind's number. That of a quoted word is one more than that of the plain word.
KINDS = {
    kind: number
    for number, kind in enumerate(
        [
            *(Kind(role, quoted) for role in (Role.NEVER, *_WORDS, *_PIECES) for quoted in (False, True)),
            Kind(Role.SIGN),
            Kind(Role.LINK),
            *(Kind(Role.SIGN, bracket=sign) for sign in dict.fromkeys([*BRACKETS, *BRACKETS.values()])),
        ]
    )
}


def _after(phrase: Phrase, kind: Kind) -> tuple[Phrase, bool]:
    """The phrase with one more token, and whether it is allowed. A prefix may force one that is not."""
    last, owed = phrase
    if kind.bracket and kind.bracket == owed[-1:]:
        return Phrase(Role.SIGN, owed[:-1]), last not in _PROMISES
    if kind.bracket in BRACKETS:
        return Phrase(Role.OPENING, (owed + BRACKETS[kind.bracket])[-_DEEPEST:]), len(owed) < _DEEPEST
    if kind.role in _PIECES:
        in_word = last in (*_WORDS, Role.FLEXION) and not last == kind.role == Role.FLEXION
        return Phrase(Role.WORD if kind.role == Role.PIECE else kind.role, owed), in_word
    if kind.role in _WORDS:
        return Phrase(kind.role, owed), kind.quoted or owed[-1:] not in CLOSING_QUOTES
    if kind.role == Role.NEVER:
        return phrase, False
    return Phrase(kind.role, owed), not kind.bracket and not (owed and last == Role.OPENING)


def _ending(phrase: Phrase) -> Tier:
    if phrase.last in _PROMISES:
        return Tier.DANGLING
    return Tier.BROKEN if phrase.owed else Tier.FINISHED


class Automaton(NamedTuple):
    """A state is a multiple of the number of kinds, so a state plus a kind is an index. 0 is the start."""

    following: Tensor
    refused: Tensor
    #: By state alone: the best tier that a phrase can have if it ends there.
    tiers: Tensor


@cache
def automaton(device: torch.device) -> Automaton:
    phrases, states = [Phrase()], {Phrase(): 0}
    following, refused = [], []
    for phrase in phrases:
        for result, allowed in (_after(phrase, kind) for kind in KINDS):
            if result not in states:
                states[result] = len(phrases) * len(KINDS)
                phrases.append(result)
            following.append(states[result])
            refused.append(not allowed)
    tiers = [int(tier) for tier, _ in product(map(_ending, phrases), KINDS)]
    return Automaton(*(torch.tensor(table, device=device) for table in (following, refused, tiers)))
