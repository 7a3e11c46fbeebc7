"""Encodes training pairs under provisional ids, and counts what a vocabulary is chosen by."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from morphsum.encodings import Encoding, Piece
from morphsum.ids.arrays import RESERVED, UNKNOWN, Array, Corpus, Sequences
from morphsum.ids.vocabulary import Numbering, Token, Vocabulary, assemble, column_of, tokens_of
from morphsum.languages import Language
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.preprocessing.scripts import scripts_of
from morphsum.settings import TextSettings

_PAIRS_AT_ONCE = 256


class Counts(NamedTuple):
    """A corpus whose ids follow the order of first occurrence, which is also that of each list here."""

    corpus: Corpus
    tokens: list[Token]
    #: The values of each factor, then of each categorical feature.
    values: dict[str, list[str]]
    #: Each token, with its most frequent factors.
    pieces: list[Piece]
    #: For each token, the number of pairs that hold it, and the number of headlines.
    anywhere: Array
    in_targets: Array
    scripts: list[str]
    cased_articles: bool
    cased_headlines: bool

    def copy_only(self, encoding: Encoding, copy: bool) -> Array:
        """A model that can copy has no reason to make up a number or a person."""
        return np.array(
            [copy and (any(map(str.isdigit, p.text)) or encoding.is_personal_name(p)) for p in self.pieces]
        )

    def frequent_values(self, name: str) -> list[str]:
        """By frequency. Values seen once are left to UNKNOWN, so that its embedding is trained."""
        names = self.values[name]
        ids = np.concatenate(self._column(1 + list(self.values).index(name)))
        counts = np.bincount(ids - RESERVED, minlength=len(names))
        return [names[index] for index in np.argsort(-counts, kind="stable")[: (counts > 1).sum()]]

    def renumber(self, vocabulary: Vocabulary) -> Corpus:
        """Give the corpus the vocabulary's ids, in place."""
        unknown = Numbering(first=vocabulary.sizes.tokens)
        tables = [[vocabulary.token_ids.get(token) or unknown[token] for token in self.tokens]]
        for name, values in self.values.items():
            tables.append([vocabulary.value_ids[name].get(value, UNKNOWN) for value in values])
        for column, table in enumerate(tables):
            for ids in self._column(column):
                ids[:] = np.array(table)[ids - RESERVED]
        return self.corpus

    def _column(self, column: int) -> list[Array]:
        """Views of a column on each side that has it."""
        return [side.ids[:, column] for side in self.corpus if column < side.ids.shape[1]]


def count(
    pairs: Sequence[tuple[str, str]], prep: Preprocessor, settings: TextSettings, progress: bool
) -> Counts:
    """Encode clean (article, headline) pairs."""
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

    columns = {name: list(values[name]) for name in [*prep.factors, *features]}
    sample = pairs[:: len(pairs) // 1000 + 1]
    return Counts(
        corpus,
        list(tokens),
        columns,
        _typical_pieces(corpus, list(tokens), [columns[name] for name in prep.encoding.factors]),
        anywhere=_rows_holding(corpus, len(tokens)),
        in_targets=_rows_holding([corpus.target], len(tokens)),
        scripts=scripts_of(" ".join(text[:200] for text, _ in sample)),
        cased_articles=_mostly_cased([text for text, _ in sample]),
        cased_headlines=_mostly_cased([title for _, title in sample]),
    )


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
