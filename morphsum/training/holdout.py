"""Holds out validation rows and keeps their near-duplicates out of training, as outlets retell news."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from morphsum.data import Pair
from morphsum.data.spooling import Block, SpooledPairs, blocks_of
from morphsum.errors import DataError
from morphsum.ids.arrays import Array
from morphsum.presets import HELD_OUT
from morphsum.workers import Workers

_MOST = 500
_LEAD_CHARACTERS = 250
#: No character takes more than four.
_LEAD_BYTES = 4 * _LEAD_CHARACTERS
#: Rows are near-duplicates if their headlines or their leads share this much of the shorter one.
_SIMILAR = 0.6
_ROOT = re.compile(r"(\w{1,5})\w*")

type Bigram = tuple[str, str]
#: The drawn rows that hold each bigram, and how many bigrams each drawn row has.
type Index = tuple[dict[Bigram, list[int]], list[int]]


def hold_out(
    pairs: SpooledPairs, seed: int, workers: Workers, share: float = HELD_OUT
) -> tuple[Array, list[Pair]]:
    """For each row, whether to train on it; and the rows to validate on."""
    wanted = min(max(round(share * len(pairs)), 1), _MOST)
    rows = random.Random(seed).sample(range(len(pairs)), min(2 * wanted, len(pairs)))
    drawn = pairs.take(rows)
    affordable = min(max(4 * wanted, len(pairs) // 4), len(pairs) - 1)
    # In a corpus written from templates every row resembles every other, and only copies can be left out.
    for kin in (_near_duplicates, _copies):
        held: list[Pair] = []
        left_out = 0  # a bit for each row
        for row, pair, bits in zip(rows, drawn, kin(pairs, drawn, workers), strict=True):
            joined = left_out | 1 << row | int.from_bytes(bits.tobytes(), "little")
            if len(held) < wanted and not left_out >> row & 1 and joined.bit_count() <= affordable:
                held.append(pair)
                left_out = joined
        if 2 * len(held) >= wanted or (held and kin is _copies):
            packed = np.frombuffer(left_out.to_bytes(len(pairs) // 8 + 1, "little"), np.uint8)
            return np.unpackbits(packed, count=len(pairs), bitorder="little") == 0, held
    raise DataError("There are too few different articles to hold any out. Add more, or pass --valid.")


def _relatives(found: Iterable[Array], drawn: int, rows: int) -> Array:
    """[drawn, rows / 8]: a bit for each row. Sets of rows would not fit if most rows were alike."""
    bits, at = np.zeros((drawn, -(-rows // 8)), np.uint8), 0
    for block in found:
        bits[:, at : at + block.shape[1]] = block
        at += block.shape[1]
    return bits


def _copies(pairs: SpooledPairs, drawn: Sequence[Pair], workers: Workers) -> Array:
    numbers: dict[bytes, int] = {}
    own = np.array([numbers.setdefault(pair.text.encode(), len(numbers)) for pair in drawn])
    same = (own[:, None] == [numbers.get(text, -1) for text, _ in block] for block in blocks_of(pairs))
    return _relatives((np.packbits(flags, 1, bitorder="little") for flags in same), len(drawn), len(pairs))


def _near_duplicates(pairs: SpooledPairs, drawn: Sequence[Pair], workers: Workers) -> Array:
    headlines, leads = _index(pair.target for pair in drawn), _index(_lead(pair.text) for pair in drawn)
    blocks = blocks_of((text[:_LEAD_BYTES], target) for text, target in pairs)
    return _relatives(workers.map(partial(_resembling, headlines, leads), blocks), len(drawn), len(pairs))


def _index(texts: Iterable[str]) -> Index:
    holders, sizes = defaultdict(list), []
    for number, bigrams in enumerate(map(_bigrams, texts)):
        sizes.append(len(bigrams))
        for bigram in bigrams:
            holders[bigram].append(number)
    return dict(holders), sizes


def _resembling(headlines: Index, leads: Index, block: Block) -> Array:
    similar = np.zeros((len(leads[1]), len(block)), bool)
    for row, (text, target) in enumerate(block):
        lead = _lead(text.decode(errors="ignore"))  # its last character may be cut in two
        for (holders, sizes), bigrams in ((headlines, _bigrams(target.decode())), (leads, _bigrams(lead))):
            shared = Counter(chain.from_iterable(filter(None, map(holders.get, bigrams))))
            enough = _SIMILAR * len(bigrams)
            for number, count in shared.items():
                if count >= enough or count >= _SIMILAR * sizes[number]:
                    similar[number, row] = True
    return np.packbits(similar, 1, bitorder="little")


def _lead(text: str) -> str:
    return text[:_LEAD_CHARACTERS]


def _bigrams(text: str) -> set[Bigram]:
    """Pairs of neighbouring words, cut short so that inflection does not hide a match."""
    roots = _ROOT.findall(text.lower())
    return set(zip(roots, [*roots[1:], ""], strict=False))
