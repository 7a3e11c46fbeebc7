"""Fits subwords, and whatever else the plugins learn, to words that are counted on all cores."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain

from morphsum.component import Component
from morphsum.data.spooling import Block
from morphsum.languages import Language
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.training.workers import Workers

#: The memory that a subword trainer takes grows with the words that it is given, and the rarest teach least.
_MOST_WORDS = 1_000_000


def fitted(prep: Preprocessor, blocks: Iterable[Block], workers: Workers) -> Preprocessor:
    learners = [name for name, part in prep.components.items() if type(part).fit is not Component.fit]
    if not learners:
        return prep
    counts: Counter[str] = Counter()
    for found in workers.map(partial(_count_words, prep.language), blocks):
        counts.update(found)
    if len(counts) > _MOST_WORDS:
        counts = Counter(dict(counts.most_common(_MOST_WORDS)))
    prep = restored(prep, {})
    for name in learners:
        prep.components[name].fit(counts)
    return prep


def states(prep: Preprocessor) -> dict[str, bytes]:
    """All that the plugins have learned."""
    return {name: state for name, part in prep.components.items() if (state := part.state())}


def restored(prep: Preprocessor, learned: Mapping[str, bytes]) -> Preprocessor:
    """New plugins, because the old ones remember how they split words before."""
    fresh = Preprocessor(prep.language, prep.encoding_name, list(prep.features), prep.options)
    fresh.__setstate__(learned)
    return fresh


def _count_words(language: Language, block: Block) -> dict[str, int]:
    texts = (language.lower(language.normalize(text.decode())) for text in chain.from_iterable(block))
    return dict(Counter(chain.from_iterable(map(language.split, texts))))
