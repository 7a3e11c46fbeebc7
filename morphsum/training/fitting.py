"""Fits subwords, and whatever else the plugins learn, to words that are counted on all cores."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import chain

from morphsum.data.spooling import Block
from morphsum.languages import Language
from morphsum.preprocessing.preprocessor import Preprocessor, count_words
from morphsum.workers import Workers

#: The memory that a subword trainer takes grows with the words that it is given, and the rarest teach least.
_MOST_WORDS = 1_000_000


def fit(prep: Preprocessor, blocks: Iterable[Block], workers: Workers) -> None:
    if prep.learners:
        counts: Counter[str] = Counter()
        for found in workers.map(partial(_count_block, prep.language), blocks):
            counts.update(found)
        prep.fit_words(counts if len(counts) <= _MOST_WORDS else dict(counts.most_common(_MOST_WORDS)))


def _count_block(language: Language, block: Block) -> dict[str, int]:
    return dict(count_words(language, map(bytes.decode, chain.from_iterable(block))))
