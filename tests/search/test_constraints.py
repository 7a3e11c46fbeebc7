"""A case is a string of tokens. "+" marks a subword that continues a word, and "~" a flexion."""

import pytest
import torch

from morphsum.search import constraints
from morphsum.search.constraints import CLOSES, OPENS, Trait
from morphsum.settings import SearchSettings

WORD = Trait.WORD | Trait.CONTENT
TRAITS = {
    "в": Trait.WORD | Trait.CANNOT_END,
    "и": Trait.WORD | Trait.CANNOT_END,
    ",": Trait.CANNOT_END,
    "(": 1 << OPENS,
    ")": 1 << CLOSES,
    "«": 3 << OPENS | Trait.QUOTED,
    "»": 3 << CLOSES | Trait.QUOTED,
    '"': 4 << OPENS | 4 << CLOSES | Trait.QUOTED,
    **dict.fromkeys(["зенита", "зенит", "фонд", "мир"], WORD | Trait.QUOTED),
    "+": Trait.CONTINUES | Trait.WORD,
    "~": Trait.CONTINUES | Trait.WORD | Trait.FLEXION,
}


def _follow(text, subwords=False, **changes):
    """The progress after the text, or None if a token was refused."""
    tokens = text.split()
    progress, history = constraints.begin(1, torch.device("cpu")), torch.zeros((1, 1, 1), dtype=torch.long)
    for token in tokens:
        number = torch.tensor([[[10 + tokens.index(token)]]])
        traits = torch.tensor([[[int(TRAITS.get(token[0] if token[0] in "+~" else token, WORD))]]])
        after, allowed = constraints.advance(
            progress, history, number, traits, SearchSettings(**changes), not subwords
        )
        if not allowed:
            return None
        progress = constraints.Progress(*(part[..., 0] for part in after))
        history = constraints.remember(
            history, progress.key, constraints.has(traits[..., 0], Trait.CONTINUES)
        )
    return progress


def _is_a_headline(text, **options):
    progress = _follow(text, **options)
    return progress is not None and bool(constraints.can_end(progress) & (progress.brackets == 0))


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
