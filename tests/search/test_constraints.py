"""A case is a string of tokens. "+" marks a subword that continues a word, and "~" a flexion."""

import pytest
import torch

from morphsum.search import constraints
from morphsum.search.phrase import KINDS, Kind, Role, Tier, automaton

RULES = automaton(torch.device("cpu"))
ROLES = {"в": Role.FUNCTION_WORD, "и": Role.FUNCTION_WORD, ",": Role.LINK, "+": Role.PIECE, "~": Role.FLEXION}
QUOTED = {"зенита", "зенит", "фонд", "мир"}


def _entry(token, number):
    if token in '()«»"':
        return [number, KINDS[Kind(Role.SIGN, bracket=token)], 0, 0, constraints.ANY_SENTENCE, 0, 1, 1]
    role = ROLES.get(token[0] if token[0] in "+~" else token, Role.WORD)
    content, word = role not in (Role.FUNCTION_WORD, Role.LINK), role in (Role.WORD, Role.FUNCTION_WORD)
    kind, key = KINDS[Kind(role, token in QUOTED)], number if content else -number
    return [number, kind, key, 0, constraints.ANY_SENTENCE, word, 1, -9 if content else 1]


def _is_a_headline(text, subwords=False, block_repeats=1, max_words=18):
    tokens, progress = text.split(), constraints.begin(1, torch.device("cpu"))
    rules = torch.tensor([[[max_words, 99, constraints.LONGEST_IDLE]]]), RULES, block_repeats, not subwords
    for token in tokens:
        entry = torch.tensor([[_entry(token, 10 + tokens.index(token))]])
        if constraints.check(progress, entry[:, :, None], *rules)[0]:
            return False
        progress = constraints.advance(progress, entry, RULES, has_pieces=True)
    return int(constraints.check(progress, entry[:, :, None], *rules)[1]) == Tier.FINISHED


@pytest.mark.parametrize(
    ("text", "options", "allowed"),
    [
        ("пожар в москве в москве", {}, False),
        ("пожар в москве и в твери", {}, True),
        ("суд отменил решение суд ~а", {}, False),
        ("суд ~а решени ~е отмен ~а", {}, True),
        ("суд ~а ~а", {}, False),
        ("в в москве", {}, False),
        ("пожар , в москве , в твери", {}, False),
        ("пре +мьер пре +дложил", {"subwords": True}, True),
        ("газ и газ +пром", {"subwords": True}, True),
        ("по +года по +хода за +года", {"subwords": True}, True),
        ("в моск +ве в моск +ве", {"subwords": True}, False),
        ("моск +ва и моск +ва горит", {"subwords": True}, False),
        ("суд решил и суд отменил", {"block_repeats": 3}, True),
        ("суд решил так и суд решил иначе", {"block_repeats": 3}, True),
        ("суд решил так и суд решил так", {"block_repeats": 3}, False),
        ("суд суд", {"block_repeats": 0}, True),
    ],
)
def test_repeats_are_blocked_by_word_and_never_by_piece(text, options, allowed):
    assert _is_a_headline(text, **options) == allowed


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("матч « зенита »", True),
        ('матч " зенита "', True),
        ('« фонд " мир " »', True),
        ("« фонд « мир » »", True),
        ("матч « зенита", False),
        ("матч зенита »", False),
        ('матч « зенита "', False),
        ("матч « »", False),
        ("матч « , зенита »", False),
        ("« зенит » ( « мир » )", True),
        ("« мы не знаем »", False),
        ("матч ( видео )", True),
        ("матч в", False),
        ("матч ,", False),
        ("+ка", False),
        ("матч , +ка", False),
    ],
)
def test_a_headline_ends_as_a_phrase(text, allowed):
    assert _is_a_headline(text) == allowed


def test_signs_and_later_pieces_do_not_count_as_words():
    assert _is_a_headline("матч « зенит ~а »", max_words=2)
    assert not _is_a_headline("матч « зенит ~а » отменили", max_words=2)
