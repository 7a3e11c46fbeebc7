"""From a user's data to all that training needs of it."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphsum.data import Data, Pair
from morphsum.data.spooling import Block, Spool, SpooledPairs, blocks_of
from morphsum.folder import Model
from morphsum.ids.arrays import Array, Corpus
from morphsum.ids.counting import Counts, count
from morphsum.ids.parts import Part, encode_part
from morphsum.ids.vocabulary import Vocabulary
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.presets import FINE_TUNING_HELD_OUT, HELD_OUT, PRETRAINING_EPOCHS
from morphsum.settings import Settings
from morphsum.training import cache
from morphsum.training.base import writes_headlines
from morphsum.training.fitting import fit
from morphsum.training.holdout import hold_out
from morphsum.training.leaks import shared_rows_warning
from morphsum.training.output import resumed_preprocessor
from morphsum.training.pairs import Source, open_parts, progress_bar, read_clean
from morphsum.workers import Workers

#: About this many rows tell the corpus's scripts, and whether it has capitals.
_SAMPLE_ROWS = 1000
_log = logging.getLogger("morphsum")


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
    reader, valid_reader = open_parts(data, valid, **reading)
    share = None if valid_reader else FINE_TUNING_HELD_OUT if writes_headlines(base) else HELD_OUT
    request = _Request(prep, settings, changes, base, resumed, share, progress)
    with Spool() as raw, Workers() as workers:
        source = Source(reader, raw, reading.get("file_encoding", "utf-8"))
        given = valid_reader and read_clean(valid_reader, prep.language, workers)
        prepared = request.cached(source) or request.encoded(source, workers)
    if not given:
        return prepared
    fitted, words = prepared.preprocessor, settings.text.source_words
    if warning := shared_rows_warning(given, prepared.corpus.source, fitted, prepared.vocabulary, words):
        _log.warning("%s", warning)
    return prepared._replace(held=given)


@dataclass(frozen=True)
class _Request:
    prep: Preprocessor
    settings: Settings
    changes: Mapping[str, Any]
    base: Model | None
    resumed: Path | None
    #: Of the rows, how many to hold out, if any.
    share: float | None
    progress: bool

    def cached(self, source: Source) -> Prepared | None:
        for path in self._paths(source):
            if not (entry := cache.load(path)):
                continue
            facts, prep = entry.facts, self.prep
            settings = self._suited(facts.short, len(entry.corpus.source))
            if self.resumed:
                prep = resumed_preprocessor(self.resumed, prep, settings)
            elif facts.states and not self.base:
                prep = prep.restored(facts.states)
            if cache.fingerprint([], prep, settings, self.base) == facts.recipe:
                for warning in facts.warnings:
                    _log.warning("%s", warning.replace(f" {facts.name}", f" {source.reader.table.name}"))
                _log.info("Using the encoded corpus cached in %s.", path)
                return Prepared(prep, settings, entry.vocabulary, entry.corpus, facts.held, facts.fingerprint)
        return None

    def encoded(self, source: Source, workers: Workers) -> Prepared:
        prep, base = self.prep, self.base
        with Spool() as ids:
            with Spool() as texts, workers:
                pairs = source.cleaned(texts, prep.language, workers, self.progress)
                kept, held = np.ones(len(pairs), bool), list[Pair]()
                if self.share:
                    kept, held = hold_out(pairs, self.settings.training.seed, workers, self.share)
                lengths = np.fromiter((target.count(b" ") + 1 for _, target in compress(pairs, kept)), int)
                short = list(map(int, np.percentile(lengths, [5, 25])))
                settings = self._suited(short, len(lengths))
                if self.resumed:
                    prep = resumed_preprocessor(self.resumed, prep, settings)
                elif not base:
                    fit(prep, _blocks(pairs, kept), workers)
                counts = self._count(pairs, kept, prep, workers, ids)
                key = cache.fingerprint(_blocks(pairs, kept), prep, settings, base)
            recipe = cache.fingerprint([], prep, settings, base)
            facts = cache.Facts(
                recipe, key, prep.states(), held, short, source.warnings, source.reader.table.name
            )
            path = None if source.changed else self._paths(source)[-1 if facts.states else 0]
            entry = cache.store(path, facts, counts, prep, settings, base)
        return Prepared(prep, settings, entry.vocabulary, entry.corpus, held, key)

    def _paths(self, source: Source) -> list[Path]:
        """A resumed run may bring subwords from other data, which a new run must not find."""
        drawing = self.share and (self.share, self.settings.training.seed)
        return [
            cache.entry_path(self.prep, self.settings, self.base, source.digest, drawing, resumed)
            for resumed in ([False, True] if self.resumed else [False])
        ]

    def _count(
        self, pairs: SpooledPairs, kept: Array, prep: Preprocessor, workers: Workers, ids: Spool
    ) -> Counts:
        capitals, rows = not self.base or self.base.vocabulary.reads_capitals, np.flatnonzero(kept)
        sample = pairs.take(rows[:: len(rows) // _SAMPLE_ROWS + 1].tolist())
        if not capitals:
            sample = [Pair(prep.language.lower(text), title) for text, title in sample]

        def parts() -> Iterator[Part]:
            encode = partial(encode_part, prep, self.settings.text, capitals, workers.memory_each)
            for part in workers.map(encode, _blocks(pairs, kept)):
                bar.update(len(part.corpus.source))
                yield part

        with progress_bar("Encoding", len(rows), self.progress) as bar, no_garbage_collection():
            return count(parts(), prep, sample, ids)

    def _suited(self, percentiles: list[int], pairs: int) -> Settings:
        """The settings, with the defaults that depend on the data."""
        settings, search, (shortest, short) = self.settings, self.settings.search, percentiles
        defaults = {"min_words": min(search.min_words, shortest)}
        epoch = -(-pairs // settings.training.batch_size)
        if settings.training.pretraining and "max_minutes" not in self.changes:
            defaults["max_steps"] = PRETRAINING_EPOCHS * epoch
        if writes_headlines(self.base):
            # A little fine-tuning makes headlines shorter than the outlet's own, so the limit may also rise.
            most = search.min_words if search.max_chars else max(search.min_words, search.max_words // 2)
            defaults = {"min_words": min(short, most), "validate_every": min(max(epoch, 40), 200)}
        return settings.updated({name: value for name, value in defaults.items() if name not in self.changes})


def _blocks(pairs: SpooledPairs, kept: Array) -> Iterator[Block]:
    return blocks_of(compress(pairs, kept))
