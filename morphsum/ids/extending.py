"""Adds what new training pairs hold to a trained model's vocabulary."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphsum.encodings import Encoding
from morphsum.ids.arrays import RESERVED, UNKNOWN, WIDE_COLUMN
from morphsum.ids.counting import Counts
from morphsum.ids.vocabulary import Numbering, Token, Vocabulary, number, paradigm_ids
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import TextSettings


@no_garbage_collection()
def extend(
    base: Vocabulary, counts: Counts, prep: Preprocessor, settings: TextSettings, copy: bool
) -> Vocabulary:
    """The larger vocabulary. Only tokens that `base` cannot generate change id."""
    outputs, tokens = _tokens(base, counts, prep.encoding, settings, copy)
    factors, features = (
        {name: _values(old, counts.frequent_values(name)) for name, old in columns.items()}
        for columns in (base.factors, base.features)
    )
    paradigms = Numbering(first=0)
    tags = _paradigms(base, outputs, factors[prep.factors[0]], counts, prep.encoding)
    paradigm_of = [paradigms[ids] for ids in tags]
    return replace(
        base,
        tokens=tokens,
        outputs=len(outputs),
        factors=factors,
        features=features,
        paradigms=list(map(list, paradigms)),
        paradigm_of=paradigm_of,
        scripts=list(dict.fromkeys(base.scripts + counts.scripts)),
        writes_capitals=counts.cased_headlines,
    )


def _tokens(
    base: Vocabulary, counts: Counts, encoding: Encoding, settings: TextSettings, copy: bool
) -> tuple[list[Token], list[Token]]:
    """The tokens that can be generated, and all that have an embedding. The settings limit the additions."""
    by_count = np.argsort(-counts.anywhere, kind="stable")
    frequent = (counts.tokens[i] for i in by_count if counts.anywhere[i] >= settings.min_count)
    embedded = base.tokens + [t for t in frequent if t not in base.token_ids][: settings.vocabulary]
    written = (
        counts.tokens[i]
        for i in np.argsort(-counts.in_targets, kind="stable")
        if counts.in_targets[i] >= settings.min_count and not counts.copy_only(i, encoding, copy)
    )
    eligible = set(embedded[base.outputs :])
    outputs = (
        base.tokens[: base.outputs] + [t for t in written if t in eligible][: settings.output_vocabulary]
    )
    return outputs, list(dict.fromkeys(outputs + embedded))


def _values(old: list[str], found: list[str]) -> list[str]:
    """A narrow column stays narrow, since the trained layers read an embedding of its width."""
    room = WIDE_COLUMN - RESERVED - 1 if RESERVED + len(old) < WIDE_COLUMN else sys.maxsize
    return list(dict.fromkeys(old + found))[:room]


def _paradigms(
    base: Vocabulary, outputs: Sequence[Token], tags: Sequence[str], counts: Counts, encoding: Encoding
) -> list[tuple[int, ...]]:
    """The ids of each output's tags. An old output gains new tags, but never a homonym's paradigm."""
    wanted, tag_ids = set(outputs), number(tags)
    found = {
        token: paradigm_ids(encoding.forms(counts.piece(index)), tag_ids)
        for index, token in enumerate(counts.tokens)
        if token in wanted
    }
    for token, paradigm in zip(base.tokens, base.paradigm_of, strict=False):
        old, new = base.paradigms[paradigm], found.get(token, ())
        if not new or set(old) != ({tag for tag in new if tag < base.sizes.factors[0]} or {UNKNOWN}):
            found[token] = tuple(old)
    return [found[token] for token in outputs]
