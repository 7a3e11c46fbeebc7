"""Joins encoded parts under provisional ids, and counts what a vocabulary is chosen by."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morphsum.data import Pair
from morphsum.data.spooling import Spool
from morphsum.encodings import Encoding, Piece
from morphsum.ids.arrays import UNKNOWN, Array, Corpus, Sequences
from morphsum.ids.parts import Part, column_names
from morphsum.ids.storing import Shape
from morphsum.ids.vocabulary import Numbering, Token, Vocabulary
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.preprocessing.scripts import scripts_of


@dataclass(frozen=True)
class Counts:
    """A corpus whose ids follow the order of first occurrence, which is also that of each list here."""

    #: Each part's corpus, with a table for each column from the part's own ids to the provisional ones.
    parts: Spool
    #: The number of pairs, and the number of pieces on each side.
    pairs: int
    pieces: list[int]
    tokens: list[Token]
    #: The values of each factor, then of each categorical feature, and how often each occurs.
    values: dict[str, list[str]]
    occurrences: dict[str, Array]
    #: For each of the encoding's factors, each token's most frequent value.
    typical: list[Array]
    #: For each token, the number of pairs that hold it, and the number of headlines.
    anywhere: Array
    in_targets: Array
    scripts: list[str]
    cased_articles: bool
    cased_headlines: bool

    def piece(self, index: int) -> Piece:
        """A token, with its most frequent factors."""
        columns = zip(self.values.values(), self.typical, strict=False)
        return Piece(self.tokens[index][0], tuple(names[best[index]] for names, best in columns))

    def copy_only(self, index: int, encoding: Encoding, copy: bool) -> bool:
        """A model that can copy has no reason to make up a number or a person."""
        piece = self.piece(index)
        return copy and (any(map(str.isdigit, piece.text)) or encoding.is_personal_name(piece))

    def frequent_values(self, name: str) -> list[str]:
        """By frequency. Values seen once are left to UNKNOWN, so that its embedding is trained."""
        names, counts = self.values[name], self.occurrences[name]
        return [names[index] for index in np.argsort(-counts, kind="stable")[: (counts > 1).sum()]]

    def tables(self, vocabulary: Vocabulary) -> list[Array]:
        """For each column, the vocabulary's id for each provisional one, in the narrowest type."""
        known = np.fromiter((vocabulary.token_ids.get(token, 0) for token in self.tokens), np.int64)
        tables = [np.where(known, known, vocabulary.sizes.tokens - 1 + np.cumsum(known == 0))]
        for name, values in self.values.items():
            tables.append(np.array([vocabulary.value_ids[name].get(value, UNKNOWN) for value in values]))
        return [table.astype(np.min_scalar_type(table.max())) for table in tables]

    def shapes(self, tables: Sequence[Array]) -> list[Shape]:
        """Of the two sides, once renumbered."""
        types = [table.dtype.name for table in tables]
        return [
            Shape(self.pairs, pieces, types[: side.ids.shape[1]], side.dense.shape[1])
            for side, pieces in zip(self.parts[0][0], self.pieces, strict=True)
        ]

    def renumbered(self, tables: Sequence[Array]) -> Iterator[Corpus]:
        """The parts, under the ids that `tables` give."""
        for corpus, own in self.parts:
            final = [table[provisional] for table, provisional in zip(tables, own, strict=True)]
            yield Corpus(*(_renumbered(side, final) for side in corpus))


def _renumbered(side: Sequences, tables: Sequence[Array]) -> Sequences:
    columns = [tables[column][side.ids[:, column]] for column in range(side.ids.shape[1])]
    return Sequences(np.array(columns).T, side.dense, side.offsets)


class _Sums:
    """Sums by key. It sorts only when what waits outgrows what is sorted, so that time stays linear."""

    def __init__(self) -> None:
        self._keys, self._counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        self._waiting = 0

    def add(self, keys: Array, counts: Array) -> None:
        self._keys.append(keys)
        self._counts.append(counts)
        self._waiting += len(keys)
        if self._waiting > len(self._keys[0]):
            self.totals()

    def totals(self) -> tuple[Array, Array]:
        """The keys in order, and their sums."""
        keys, places = np.unique(np.concatenate(self._keys), return_inverse=True)
        counts = np.bincount(places, np.concatenate(self._counts)).astype(np.int64)
        self._keys, self._counts, self._waiting = [keys], [counts], 0
        return keys, counts


def count(parts: Iterable[Part], prep: Preprocessor, sample: Sequence[Pair], spool: Spool) -> Counts:
    """`sample` tells the scripts and the case. The ids wait in `spool`."""
    names = column_names(prep)
    numberings = [Numbering(first=0) for _ in range(1 + len(names))]
    # For tokens, the two numbers of rows. For other columns, their occurrences.
    totals = [np.zeros(0, np.int64) for _ in range(2 + len(names))]
    meetings = [_Sums() for _ in prep.encoding.factors]
    pairs, pieces = 0, np.zeros(2, np.int64)
    for part in parts:
        own = [
            np.fromiter(map(numbering.__getitem__, values), np.int32, len(values))
            for numbering, values in zip(numberings, part.values, strict=True)
        ]
        additions = (part.anywhere, part.in_targets, *part.occurrences)
        totals = list(map(_added, totals, [own[0], *own], additions, strict=True))
        for sums, table, (tokens, values, counts) in zip(meetings, own[1:], part.meetings, strict=False):
            sums.add(own[0][tokens].astype(np.int64) << 32 | table[values], counts)
        spool.append((part.corpus, own))
        pairs += len(part.corpus.source)
        pieces += [len(side.ids) for side in part.corpus]

    tokens, *values = map(list, numberings)
    return Counts(
        spool,
        pairs,
        pieces.tolist(),
        tokens,
        dict(zip(names, values, strict=True)),
        {name: total[: len(known)] for name, known, total in zip(names, values, totals[2:], strict=True)},
        [_most_frequent(*sums.totals()) for sums in meetings],
        anywhere=totals[0][: len(tokens)],
        in_targets=totals[1][: len(tokens)],
        scripts=scripts_of(" ".join(text[:200] for text, _ in sample)),
        cased_articles=_mostly_cased([text for text, _ in sample]),
        cased_headlines=_mostly_cased([title for _, title in sample]),
    )


def _added(total: Array, ids: Array, counts: Array) -> Array:
    """`total`, made longer if need be, with `counts` added at the distinct `ids`."""
    if ids.max() >= len(total):
        total = np.pad(total, (0, ids.max() + 1))
    total[ids] += counts
    return total


def _most_frequent(keys: Array, counts: Array) -> Array:
    """Each token's most frequent value; of equals, the one first seen last."""
    tokens, values = divmod(keys[np.lexsort((counts, keys >> 32))], 2**32)
    best: Array = values[np.diff(tokens, append=-1) != 0]
    return best


def _mostly_cased(texts: Sequence[str]) -> bool:
    return 2 * sum(text != text.lower() for text in texts) > len(texts)
