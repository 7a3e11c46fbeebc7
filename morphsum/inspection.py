"""`morphsum.inspect`: how each encoding would treat a corpus, before any training."""

import os
import random
import time
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from tqdm.auto import tqdm

from morphsum import registry
from morphsum.data import Data, Pair
from morphsum.data.corpus import open_pairs
from morphsum.data.spooling import Spool, SpooledPairs, in_blocks
from morphsum.errors import SettingsError
from morphsum.ids.vocabulary import tokens_of
from morphsum.languages import Language
from morphsum.preprocessing.cleaning import clean
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import DEFAULT_PRESET, preset_settings
from morphsum.settings import TextSettings

DEFAULT_ROWS = 10_000
_ONE_HELD_OUT_IN = 10


class Inspection(NamedTuple):
    """Shares run from 0 to 100. Articles and headlines are cut as the preset cuts them."""

    rows: int
    #: The commonest tokens that it takes to cover 95% and 99% of all pieces.
    vocabulary_95: int
    vocabulary_99: int
    #: Of the pieces in a tenth of the rows, those outside the vocabulary that the other rows give.
    unknown: float
    pieces_per_word: float
    #: Of the headlines' words, those that their article has in a form that the encoding can copy.
    copyable: float
    #: Of all words, those kept in their surface form because their round trip fails.
    fallback: float
    words_per_second: int


def inspect(
    data: Data,
    language: str | os.PathLike[str] | Language = "ru",
    *,
    preset: str = DEFAULT_PRESET,
    rows: int = DEFAULT_ROWS,
    target_file: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    split: str = "train",
    dataset_config: str | None = None,
    file_encoding: str = "utf-8",
    progress: bool = True,
) -> dict[str, Inspection]:
    """Figures for each encoding that the language supports, from a random sample of at most `rows` rows."""
    if rows < 1:
        raise SettingsError(f"rows must be at least 1, not {rows}.")
    chosen, settings = registry.language(language), preset_settings(preset).text
    reader = open_pairs(
        data,
        target_file=target_file,
        text_column=text_column,
        target_column=target_column,
        split=split,
        dataset_config=dataset_config,
        file_encoding=file_encoding,
    )
    with Spool() as spool:
        pairs = SpooledPairs(spool, in_blocks(reader))
        drawn = pairs.take(random.Random(0).sample(range(len(pairs)), min(rows, len(pairs))))
    sample = [Pair(*(clean(text, chosen) for text in pair)) for pair in drawn]
    names = tqdm(registry.supported_encodings(chosen), "Inspecting", disable=not progress, leave=False)
    return {
        name: _inspect(preprocessor(chosen, name).fit(chain(*sample)), sample, settings) for name in names
    }


def _inspect(prep: Preprocessor, pairs: Sequence[Pair], settings: TextSettings) -> Inspection:
    started = time.perf_counter()
    articles = prep.encode_batch([pair.text for pair in pairs], settings.source_words)
    seconds = time.perf_counter() - started
    rows = [
        (a, prep.encode_target(p.target, a, settings.target_words))
        for a, p in zip(articles, pairs, strict=True)
    ]
    counts = Counter(tokens_of(chain(*rows)))
    covered = list(accumulate(sorted(counts.values(), reverse=True)))
    needed = (1 + sum(total < share * counts.total() for total in covered) for share in (0.95, 0.99))
    read = sum(len(article.words) for article in articles)
    return Inspection(
        len(pairs),
        next(needed),
        next(needed),
        unknown=_percent(_unknown(rows, settings)),
        pieces_per_word=sum(map(len, articles)) / max(read, 1),
        copyable=_percent([flag for row in rows for flag in _copyable(prep, *row)]),
        fallback=_percent([flag for article in articles for flag in _fallbacks(prep, article)]),
        words_per_second=round(read / seconds),
    )


def _percent(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / max(len(flags), 1)


def _unknown(rows: Sequence[tuple[Encoded, Encoded]], settings: TextSettings) -> list[bool]:
    seen = Counter(
        token
        for number, row in enumerate(rows)
        if number % _ONE_HELD_OUT_IN
        for token in dict.fromkeys(tokens_of(row))
    )
    known = {token for token, count in seen.most_common(settings.vocabulary) if count >= settings.min_count}
    return [token not in known for token in tokens_of(chain(*rows[::_ONE_HELD_OUT_IN]))]


def _copyable(prep: Preprocessor, article: Encoded, headline: Encoded) -> list[bool]:
    def words(text: Encoded) -> list[tuple[str, ...]]:
        first_only = prep.encoding.first_piece_names_word
        ranges = zip(text.word_ranges(), text.words, strict=True)
        return [
            tuple(text.tokens[a : a + 1 if first_only else b]) for (a, b), word in ranges if word[0].isalnum()
        ]

    available = set(words(article))
    return [word in available for word in words(headline)]


def _fallbacks(prep: Preprocessor, article: Encoded) -> list[bool]:
    proposed = prep.encoding.encode([prep.language.fold(word) for word in article.words])
    words = zip(article.words, proposed, article.word_ranges(), strict=True)
    return [pieces != prep.pieces(article, *where) for word, pieces, where in words if word[0].isalpha()]
