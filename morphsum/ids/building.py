"""Chooses a new model's vocabulary from what its training pairs hold."""

from itertools import islice

import numpy as np

from morphsum.encodings import Encoding
from morphsum.ids.arrays import Array
from morphsum.ids.counting import Counts
from morphsum.ids.vocabulary import Numbering, Vocabulary, number, paradigm_ids
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.encoded import CASE
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import TextSettings


@no_garbage_collection()
def build(counts: Counts, prep: Preprocessor, settings: TextSettings, copy: bool) -> Vocabulary:
    order, outputs = _rank_tokens(counts, prep.encoding, settings, copy)
    kept = {name: counts.frequent_values(name) for name in counts.values}
    kept[CASE] = kept[CASE][: settings.case_patterns]
    paradigms, tag_ids = Numbering(first=0), number(kept[prep.factors[0]])
    paradigm_of = [
        paradigms[paradigm_ids(prep.encoding.forms(counts.piece(i)), tag_ids)] for i in order[:outputs]
    ]
    return Vocabulary(
        tokens=[counts.tokens[index] for index in order],
        outputs=outputs,
        factors={name: kept[name] for name in prep.factors},
        features={name: values for name, values in kept.items() if name not in prep.factors},
        dense={name: width for name, width in prep.columns.items() if width is not None},
        paradigms=list(map(list, paradigms)),
        paradigm_of=paradigm_of,
        scripts=counts.scripts,
        reads_capitals=counts.cased_articles,
        writes_capitals=counts.cased_headlines,
    )


def _rank_tokens(counts: Counts, encoding: Encoding, settings: TextSettings, copy: bool) -> tuple[Array, int]:
    """The tokens that have an embedding, in their final order, and how many of them can be generated."""
    frequent = counts.anywhere >= settings.min_count
    by_targets = np.lexsort((-counts.anywhere, -counts.in_targets))
    room = min(settings.output_vocabulary, settings.vocabulary)
    written = (i for i in by_targets[frequent[by_targets]] if not counts.copy_only(i, encoding, copy))
    outputs = np.fromiter(islice(written, room), np.int64)
    by_count = np.argsort(-counts.anywhere, kind="stable")
    order = np.concatenate([outputs, by_count[~np.isin(by_count, outputs)]])
    return order[: min(int(frequent.sum()), settings.vocabulary)], len(outputs)
