"""Holds out validation rows and keeps their near-duplicates out of training, as outlets retell news."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from morphsum.data import Pair
from morphsum.errors import DataError
from morphsum.presets import HELD_OUT

_MOST = 500
_LEAD_CHARACTERS = 250
#: Rows are near-duplicates if their headlines or their leads share this much of the shorter one.
_SIMILAR = 0.6


def hold_out(pairs: Sequence[Pair], seed: int, share: float = HELD_OUT) -> tuple[list[Pair], list[Pair]]:
    """The rows to train on, and the rows to validate on."""
    wanted = min(max(round(share * len(pairs)), 1), _MOST)
    drawn = random.Random(seed).sample(range(len(pairs)), min(2 * wanted, len(pairs)))
    # In a corpus written from templates every row resembles every other, and only copies can be left out.
    for kin in (_near_duplicates, _copies):
        held: list[int] = []
        left_out: set[int] = set()
        for row, relatives in kin(pairs, drawn).items():
            affordable = len(left_out | relatives) <= max(4 * wanted, len(pairs) // 4)
            if (
                len(held) < wanted
                and row not in left_out
                and affordable
                and len(left_out | relatives) < len(pairs)
            ):
                held.append(row)
                left_out |= relatives
        if 2 * len(held) >= wanted or (held and kin is _copies):
            return [pair for row, pair in enumerate(pairs) if row not in left_out], [
                pairs[row] for row in held
            ]
    raise DataError("There are too few different articles to hold any out. Add more, or pass --valid.")


def _copies(pairs: Sequence[Pair], drawn: Sequence[int]) -> dict[int, set[int]]:
    rows = defaultdict(set)
    for row, pair in enumerate(pairs):
        rows[pair.text].add(row)
    return {row: rows[pairs[row].text] for row in drawn}


def _near_duplicates(pairs: Sequence[Pair], drawn: Sequence[int]) -> dict[int, set[int]]:
    """For each drawn row, itself and the rows that resemble it."""
    relatives = {row: {row} for row in drawn}
    for texts in ([pair.target for pair in pairs], [pair.text[:_LEAD_CHARACTERS] for pair in pairs]):
        own = {row: _bigrams(texts[row]) for row in drawn}
        holders = defaultdict(list)
        for row, bigrams in own.items():
            for bigram in bigrams:
                holders[bigram].append(row)
        for other, bigrams in enumerate(map(_bigrams, texts)):
            shared = Counter(row for bigram in bigrams & holders.keys() for row in holders[bigram])
            for row, count in shared.items():
                if count >= _SIMILAR * min(len(bigrams), len(own[row])):
                    relatives[row].add(other)
    return relatives


def _bigrams(text: str) -> set[tuple[str, str]]:
    """Pairs of neighbouring words, cut short so that inflection does not hide a match."""
    roots = re.findall(r"(\w{1,5})\w*", text.lower())
    return set(zip(roots, [*roots[1:], ""], strict=False))
