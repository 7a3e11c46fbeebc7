"""From a user's data to all that training needs of it."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphsum.data import Data, Pair
from morphsum.folder import Model
from morphsum.ids.arrays import Corpus
from morphsum.ids.vocabulary import Vocabulary
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.presets import FINE_TUNING_HELD_OUT, HELD_OUT
from morphsum.settings import Settings
from morphsum.training.cache import encoded_corpus, fingerprint
from morphsum.training.holdout import hold_out
from morphsum.training.output import resumed_preprocessor
from morphsum.training.pairs import read_parts


class Prepared(NamedTuple):
    #: Fitted, and with the defaults that depend on the data.
    preprocessor: Preprocessor
    settings: Settings
    vocabulary: Vocabulary
    corpus: Corpus
    held: list[Pair]
    #: Stands for the encoded data.
    fingerprint: str


def prepare(
    data: Data,
    valid: Data | None,
    prep: Preprocessor,
    settings: Settings,
    *,
    changes: Mapping[str, Any],
    base: Model | None,
    resumed: Path | None,
    progress: bool,
    **reading: Any,
) -> Prepared:
    """`changes` are the settings that the user gave, and `resumed` is the folder of a run to go on with."""
    pairs, held = read_parts(data, valid, prep, **reading)
    if held is None:
        pairs, held = hold_out(pairs, settings.training.seed, FINE_TUNING_HELD_OUT if base else HELD_OUT)
    settings = _suited(settings, changes, pairs, tuning=bool(base))
    if resumed:
        prep = resumed_preprocessor(resumed, prep, settings)
    elif not base:
        prep.fit(chain.from_iterable(pairs))
    key = fingerprint(pairs, prep, settings, base)
    return Prepared(prep, settings, *encoded_corpus(pairs, prep, settings, base, key, progress), held, key)


def _suited(settings: Settings, changes: Mapping[str, Any], pairs: Sequence[Pair], tuning: bool) -> Settings:
    """With the defaults that depend on the data."""
    search, lengths = settings.search, [pair.target.count(" ") + 1 for pair in pairs]
    shortest, short = map(int, np.percentile(lengths, [5, 25]))
    defaults = {"min_words": min(search.min_words, shortest)}
    if tuning:
        # A little fine-tuning makes headlines shorter than the outlet's own, so the limit may also rise.
        most = search.min_words if search.max_chars else max(search.min_words, search.max_words // 2)
        epoch = -(-len(pairs) // settings.training.batch_size)
        defaults = {"min_words": min(short, most), "validate_every": min(max(epoch, 40), 200)}
    return settings.updated({name: value for name, value in defaults.items() if name not in changes})
