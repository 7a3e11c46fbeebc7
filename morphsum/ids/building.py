"""Encodes training pairs, and chooses the vocabulary from what they hold."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from tqdm.auto import tqdm

from morphsum.encodings import Encoding, Piece
from morphsum.ids.arrays import RESERVED, UNKNOWN, Array, Corpus, Sequences
from morphsum.ids.vocabulary import (
    Numbering,
    Token,
    Vocabulary,
    assemble,
    column_of,
    number,
    paradigm_ids,
    tokens_of,
)
from morphsum.languages import Language
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.preprocessing.scripts import scripts_of
from morphsum.settings import TextSettings

_PAIRS_AT_ONCE = 256


@no_garbage_collection()
def build(
    pairs: Sequence[tuple[str, str]], prep: Preprocessor, settings: TextSettings, copy: bool, progress: bool
) -> tuple[Vocabulary, Corpus]:
    """The vocabulary and the ids of clean (article, headline) pairs."""
    tokens = Numbering()
    values: defaultdict[str, Numbering] = defaultdict(Numbering)
    features = [name for name, width in prep.columns.items() if width is None]
    dense = {name: width for name, width in prep.columns.items() if width is not None}

    def sequences(texts: Sequence[Encoded], names: Sequence[str]) -> Sequences:
        columns = [list(map(values[name].__getitem__, column_of(texts, name))) for name in names]
        return assemble(texts, [list(map(tokens.__getitem__, tokens_of(texts))), *columns], dense)

    sources, targets, limit = [], [], settings.target_words
    with tqdm(desc="Encoding", total=len(pairs), unit="pair", disable=not progress, leave=False) as bar:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            texts, titles = zip(*pairs[start : start + _PAIRS_AT_ONCE], strict=True)
            articles = prep.encode_batch(texts, settings.source_words)
            headlines = [
                prep.encode_target(_whole_sentences(title, prep.language, limit), article, limit)
                for title, article in zip(titles, articles, strict=True)
            ]
            sources.append(sequences(articles, [*prep.factors, *features]))
            targets.append(sequences(headlines, prep.factors))
            bar.update(len(texts))
    corpus = Corpus(Sequences.join(sources), Sequences.join(targets))

    pieces = _typical_pieces(corpus, list(tokens), [list(values[name]) for name in prep.encoding.factors])
    order, outputs, embedded = _rank_tokens(corpus, pieces, prep.encoding, settings, copy)
    _renumber(corpus, 0, order)
    kept = {
        name: _keep_frequent(corpus, column, list(values[name]))
        for column, name in enumerate([*prep.factors, *features], 1)
    }
    paradigms = Numbering(first=0)
    tag_ids = number(kept[prep.factors[0]])
    paradigm_of = [paradigms[paradigm_ids(prep.encoding.forms(pieces[i]), tag_ids)] for i in order[:outputs]]
    found, sample = list(tokens), pairs[:: len(pairs) // 1000 + 1]
    vocabulary = Vocabulary(
        tokens=[found[index] for index in order[:embedded]],
        outputs=outputs,
        factors={name: kept[name] for name in prep.factors},
        features={name: kept[name] for name in features},
        dense=dense,
        paradigms=list(map(list, paradigms)),
        paradigm_of=paradigm_of,
        scripts=scripts_of(" ".join(text[:200] for text, _ in sample)),
        reads_capitals=_mostly_cased([text for text, _ in sample]),
        writes_capitals=_mostly_cased([title for _, title in sample]),
    )
    return vocabulary, corpus


def _whole_sentences(text: str, language: Language, max_words: int) -> str:
    """The sentences that fit, so that a long summary does not teach the model to stop in mid-sentence."""
    sentences = list(language.sentences(text))
    totals = accumulate(len(language.split(sentence)) for sentence in sentences)
    return " ".join(sentences[: max(sum(total <= max_words for total in totals), 1)])


def _mostly_cased(texts: Sequence[str]) -> bool:
    return 2 * sum(text != text.lower() for text in texts) > len(texts)


def _typical_pieces(corpus: Corpus, tokens: Sequence[Token], factors: Sequence[Sequence[str]]) -> list[Piece]:
    """Each token, with the most frequent value of each of the encoding's factors."""
    columns = []
    for column, names in enumerate(factors, 1):
        ids = np.concatenate([side.ids[:, [0, column]] for side in corpus]).astype(np.int64) - RESERVED
        pairs, counts = np.unique(ids[:, 0] * len(names) + ids[:, 1], return_counts=True)
        # Later pairs replace earlier ones, so the most frequent stays.
        best = dict(divmod(pair, len(names)) for pair in pairs[np.argsort(counts, kind="stable")].tolist())
        columns.append([names[best[index]] for index in range(len(tokens))])
    return [Piece(text, tuple(rest)) for (text, _), *rest in zip(tokens, *columns, strict=True)]


def _rows_holding(sides: Sequence[Sequences], size: int) -> Array:
    """For each of `size` tokens, the number of pairs that hold it on any of these sides."""
    keys = [
        np.repeat(np.arange(len(side)), side.lengths) * size + side.ids[:, 0] - RESERVED for side in sides
    ]
    return np.bincount(np.unique(np.concatenate(keys)) % size, minlength=size)


def _rank_tokens(
    corpus: Corpus, pieces: Sequence[Piece], encoding: Encoding, settings: TextSettings, copy: bool
) -> tuple[Array, int, int]:
    """The tokens in their final order, how many can be generated, and how many have an embedding."""
    anywhere, in_targets = _rows_holding(corpus, len(pieces)), _rows_holding([corpus.target], len(pieces))
    frequent = anywhere >= settings.min_count
    # A model that can copy has no reason to make up a number or a person.
    copy_only = np.array(
        [copy and (any(map(str.isdigit, piece.text)) or encoding.is_personal_name(piece)) for piece in pieces]
    )
    by_targets = np.lexsort((-anywhere, -in_targets))
    room = min(settings.output_vocabulary, settings.vocabulary)
    outputs = by_targets[(frequent & ~copy_only)[by_targets]][:room]
    by_count = np.argsort(-anywhere, kind="stable")
    order = np.concatenate([outputs, by_count[~np.isin(by_count, outputs)]])
    return order, len(outputs), min(int(frequent.sum()), settings.vocabulary)


def _keep_frequent(corpus: Corpus, column: int, names: Sequence[str]) -> list[str]:
    """Renumber a column by frequency. Values seen once become UNKNOWN, so that its embedding is trained."""
    sides = [side.ids[:, column] for side in corpus if column < side.ids.shape[1]]
    counts = np.bincount(np.concatenate(sides) - RESERVED, minlength=len(names))
    order = np.argsort(-counts, kind="stable")[: (counts > 1).sum()]
    _renumber(corpus, column, order, len(names))
    return [names[index] for index in order]


def _renumber(corpus: Corpus, column: int, order: Array, size: int = 0) -> None:
    """Give a column's values their places in `order` as ids."""
    ids = np.full(max(size, len(order)), UNKNOWN)
    ids[order] = RESERVED + np.arange(len(order))
    for side in corpus:
        if column < side.ids.shape[1]:
            side.ids[:, column] = ids[side.ids[:, column] - RESERVED]
