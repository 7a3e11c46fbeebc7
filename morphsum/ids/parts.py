"""Encodes one block of training pairs under ids of its own, so that blocks can be encoded anywhere."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, batched
from typing import Any, NamedTuple

import numpy as np

from morphsum.data.spooling import Block, decoded
from morphsum.ids.arrays import Array, Corpus, Sequences
from morphsum.ids.vocabulary import Numbering, assemble, column_of, tokens_of
from morphsum.languages import Language
from morphsum.languages.caching import CORPUS_WORDS
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import TextSettings

#: It divides a block. Ids follow the order of first occurrence in these batches, so checkpoints depend on it.
_PAIRS_AT_ONCE = 256
#: What a process takes before it remembers any word, and for each word.
_PROCESS_BYTES, _WORD_BYTES = 140 * 2**20, 1500


class Part(NamedTuple):
    corpus: Corpus
    #: For each column, what its ids from 0 on stand for: tokens, then the values of factors and features.
    values: list[list[Any]]
    #: For each column after the tokens, how often each id occurs.
    occurrences: list[Array]
    #: For each token, the number of pairs that hold it, and the number of headlines.
    anywhere: Array
    in_targets: Array
    #: For each of the encoding's factors, [3, combinations]: a token, a value, and how often they meet.
    meetings: list[Array]


def column_names(prep: Preprocessor) -> list[str]:
    """Of the columns of ids after the tokens."""
    return [*prep.factors, *(name for name, width in prep.columns.items() if width is None)]


@no_garbage_collection()
def encode_part(
    prep: Preprocessor, settings: TextSettings, capitals: bool, memory: int, block: Block
) -> Part:
    """The ids of clean pairs. Without `capitals`, articles are read in lower case.

    The plugins remember as many words for later blocks as fit in a process of `memory` bytes.
    """
    capacity, room = prep.language.capacity, min((memory - _PROCESS_BYTES) // _WORD_BYTES, CORPUS_WORDS)
    with capacity.enlarged(max(room, capacity.words)):
        return _encoded(prep, settings, capitals, block)


def _encoded(prep: Preprocessor, settings: TextSettings, capitals: bool, block: Block) -> Part:
    tokens = Numbering(first=0)
    values: defaultdict[str, Numbering] = defaultdict(lambda: Numbering(first=0))
    dense = {name: width for name, width in prep.columns.items() if width is not None}

    def sequences(texts: Sequence[Encoded], names: Sequence[str]) -> Sequences:
        columns = [list(map(values[name].__getitem__, column_of(texts, name))) for name in names]
        return assemble(texts, [list(map(tokens.__getitem__, tokens_of(texts))), *columns], dense)

    sources, targets, limit = [], [], settings.target_words
    for pairs in batched(map(decoded, block), _PAIRS_AT_ONCE, strict=False):
        texts = [text if capitals else prep.language.lower(text) for text, _ in pairs]
        articles = prep.encode_batch(texts, settings.source_words)
        headlines = [
            prep.encode_target(_whole_sentences(title, prep.language, limit), article, limit)
            for (_, title), article in zip(pairs, articles, strict=True)
        ]
        sources.append(sequences(articles, column_names(prep)))
        targets.append(sequences(headlines, prep.factors))

    named = [list(tokens), *(list(values[name]) for name in column_names(prep))]
    corpus = Corpus(*(_join(side, np.min_scalar_type(max(map(len, named)))) for side in (sources, targets)))
    columns = [
        np.concatenate([side.ids[:, column] for side in corpus if column < side.ids.shape[1]], dtype=np.int64)
        for column in range(len(named))
    ]
    return Part(
        corpus,
        named,
        list(map(np.bincount, columns[1:])),
        anywhere=_rows_holding(corpus, len(tokens)),
        in_targets=_rows_holding([corpus.target], len(tokens)),
        meetings=[_meetings(columns[0], column) for column in columns[1 : 1 + len(prep.encoding.factors)]],
    )


def _whole_sentences(text: str, language: Language, max_words: int) -> str:
    """The sentences that fit, so that a long summary does not teach the model to stop in mid-sentence."""
    sentences = list(language.sentences(text))
    if len(sentences) == 1:
        return sentences[0]
    totals = accumulate(len(language.split(sentence)) for sentence in sentences)
    return " ".join(sentences[: max(sum(total <= max_words for total in totals), 1)])


def _join(batches: Sequence[Sequences], dtype: np.dtype[Any]) -> Sequences:
    offsets = np.cumsum(np.concatenate([[0], *(batch.lengths for batch in batches)]))
    ids = np.concatenate([batch.ids for batch in batches]).astype(dtype)
    return Sequences(ids, np.concatenate([batch.dense for batch in batches]), offsets)


def _meetings(tokens: Array, values: Array) -> Array:
    keys, counts = np.unique(tokens << 32 | values, return_counts=True)
    return np.array([*divmod(keys, 2**32), counts])


def _rows_holding(sides: Sequence[Sequences], size: int) -> Array:
    """For each of `size` tokens, the number of pairs that hold it on any of these sides."""
    keys = [np.repeat(np.arange(len(side)), side.lengths) * size + side.ids[:, 0] for side in sides]
    ordered = np.sort(np.concatenate(keys))
    return np.bincount(ordered[np.diff(ordered, prepend=-1) > 0] % size, minlength=size)
