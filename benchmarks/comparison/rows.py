"""Each row of the table: what the two sides are given, and the ratios to reach."""

import json
import random
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fresh import fresh

from comparison import ours
from comparison.ours import Cost
from comparison.peer import Peer
from comparison.shapes import BATCH, LENGTH, Shape
from comparison.table import Row
from morphsum.data import read_pairs
from morphsum.model.hardware import Precision

PRECISIONS: tuple[Precision, ...] = ("auto", "fp32")
#: The peer's ROUGE-1 on ru/valid after three epochs, and its steps until then.
GOAL, PEER_STEPS = 18.7, 6140
_ALONE = 200


def write_pairs(path: Path, pairs: Iterable[tuple[str, str]]) -> Path:
    lines = (json.dumps({"text": text, "title": title}, ensure_ascii=False) + "\n" for text, title in pairs)
    path.write_text("".join(lines), "utf-8")
    return path


def _both(function: Callable[..., Cost], *arguments: Any) -> dict[Precision, Cost]:
    return {precision: fresh(function, *arguments, precision) for precision in PRECISIONS}


@dataclass
class Bench:
    """Both sides at one shape. What several rows need is measured once."""

    shape: Shape
    corpus: Path
    #: Files of articles that no model has been trained on.
    unseen: Sequence[Path]
    programs: Path
    folder: Path
    #: Speeds in generation are the median of this many runs.
    repeats: int = 1

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        shape = self.shape
        pairs = [pair for pair in read_pairs(self.corpus) if shape.takes(pair.text)]
        # The peer reads its file in order, and is timed on only the start of it.
        random.Random(0).shuffle(pairs)
        return [(shape.source(pair.text), shape.target(pair.target)) for pair in pairs[: shape.rows]]

    @cached_property
    def _peer(self) -> Peer:
        return Peer(self.programs, self.folder / "peer", self.shape, self._pairs)

    @cached_property
    def _articles(self) -> list[str]:
        texts = [
            pair.text for path in self.unseen for pair in read_pairs(path) if self.shape.takes(pair.text)
        ]
        return random.Random(0).sample(texts, self.shape.warm_up + self.shape.articles)

    @cached_property
    def _sources(self) -> list[str]:
        return list(map(self.shape.source, self._articles))

    @cached_property
    def _token_valid(self) -> Path:
        """Training must validate, and here nobody reads the result."""
        pair = read_pairs(self.unseen[0])[0]
        return write_pairs(self.folder / "valid.jsonl", [(self.shape.source(pair.text), pair.target)])

    @cached_property
    def _training(self) -> dict[Precision, Cost]:
        data = write_pairs(self.folder / "train.jsonl", self._pairs)
        options, steps = ours.same_network(self.shape), self.shape.our_steps
        return _both(ours.training, data, self._token_valid, self.folder / "model", options, steps)

    def _in_turns(
        self, peer: Callable[[], float], function: Callable[..., Cost], *arguments: Any
    ) -> tuple[float, dict[Precision, Cost]]:
        """Each side's median. They take turns, so that a slow spell of the machine falls on both."""
        runs = [(peer(), _both(function, *arguments)) for _ in range(self.repeats)]
        costs = {name: statistics.median_low(run[name] for _, run in runs) for name in PRECISIONS}
        return statistics.median_low(seconds for seconds, _ in runs), costs

    def _peer_generation(self) -> float:
        return self._peer.generation(self._sources)

    def training(self, must: float, aim: float) -> Row:
        tokens = statistics.mean(len(source.split()) for source, _ in self._pairs)
        note = (
            f"both read the same {len(self._pairs):,} pairs, with {tokens:.0f} source tokens on average. "
            f"The peer has {self._peer.describe()}; morphsum has {self._training['auto'].note}."
        )
        title = f"Training, the same network, {self.shape.name}"
        return Row(title, "pairs/s", must, aim, self._peer.training(), self._training, note)

    def generation(self, must: float, aim: float) -> Row:
        trained = self._training["auto"].note
        work = self.folder / "model", self._sources, self.shape.warm_up
        peer, costs = self._in_turns(self._peer_generation, ours.from_tokens, *work)
        tokens = statistics.mean(len(source.split()) for source in self._sources[self.shape.warm_up :])
        note = (
            f"{self.shape.articles:,} articles. The peer read {tokens:.0f} tokens on average and wrote "
            f"{LENGTH}, in batches of {BATCH}. morphsum, with {trained} and its own batch size, "
            f"{costs['auto'].note}. It counts words, not signs, so both sides have signs spelled as words. "
            "Neither blocks repeats or checks faithfulness."
        )
        title = f"Beam 4, the same network, {self.shape.name}"
        return Row(title, "articles/s", must, aim, peer, costs, note)

    def preset(self, must: float, aim: float) -> Row:
        output = self.folder / "preset"
        costs = _both(ours.training, self.corpus, self._token_valid, output, {}, self.shape.our_steps)
        note = f"{costs['auto'].note}, against the peer's {self.shape.name} shape."
        return Row("Default preset's training", "pairs/s", must, aim, self._peer.training(), costs, note)

    def bundled(self, must: float, aim: float, jobs: int) -> Row:
        work = self._articles, self.shape.warm_up, jobs
        peer, costs = self._in_turns(self._peer_generation, ours.from_text, *work)
        note = "with its own length and checks, from raw text. The peer has ready tokens."
        return Row(
            "Bundled model" + f", {jobs} jobs" * (jobs > 1), "articles/s", must, aim, peer, costs, note
        )

    def latency(self, must: float, aim: float, compile: bool) -> Row:
        warm_up = self.shape.warm_up
        articles, sources = self._articles[: warm_up + _ALONE], self._sources[: warm_up + _ALONE]
        peer, costs = self._in_turns(
            partial(self._peer.latency, sources), ours.latency, articles, warm_up, compile
        )
        note = f"the median of {len(articles) - warm_up} new articles, given as for the bundled model."
        return Row("One article" + ", compiled" * compile, "ms", must, aim, peer, costs, note)

    def quality(self, must: float, aim: float, settings: Mapping[str, Any], seconds: float) -> Row:
        peer = self._peer.vocabulary_seconds + PEER_STEPS * BATCH * self._peer.training()
        races = {
            name: ours.race(self.corpus, self.unseen[0], settings, GOAL, seconds, name) for name in PRECISIONS
        }
        step = fresh(
            ours.step_operations, self.corpus, self._token_valid, settings, self.shape.our_steps.total
        )
        costs = {name: Cost(race.seconds, step * race.step) for name, race in races.items()}
        ends = "; ".join(f"{name}: {race.rouge1:.2f} at step {race.step}" for name, race in races.items())
        note = (
            f"the peer's is {PEER_STEPS:,} steps at this run's speed, and "
            f"{self._peer.vocabulary_seconds:.1f} s for its vocabulary. morphsum's is from process start, "
            f"with an empty cache, validations and the settings {json.dumps(settings)} ({ends})."
        )
        unfinished = [name for name, race in races.items() if race.rouge1 < GOAL]
        return Row(
            f"Time to ROUGE-1 {GOAL}, the peer's projected", "s", must, aim, peer, costs, note, unfinished
        )
