"""morphsum's side. Each measurement is meant for a fresh process."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import morphsum
from comparison.arithmetic import operations
from comparison.shapes import BATCH, BEAM, DROPOUT, LEARNING_RATE, LENGTH, Shape, Steps
from morphsum.generation.headliner import Headliner, best_text
from morphsum.model.hardware import Precision

#: Counting is slow, so only this many steps, or articles, are counted.
_COUNTED_STEPS, _COUNTED_ARTICLES, _COUNTED_ALONE = 20, 256, 16
_LOGGED_EVERY = 50


class Cost(NamedTuple):
    """Of a pair, an article or a whole run."""

    seconds: float
    #: They are counted in the default precision only.
    operations: float = 0
    note: str = ""


def same_network(shape: Shape) -> dict[str, Any]:
    """The peer's network and search, as arguments of `morphsum.train`."""
    return {
        "preset": "stepanov",
        "encoding": "word",
        "source_words": shape.source_tokens,
        "target_words": shape.target_tokens,
        "vocabulary": shape.vocabulary,
        "output_vocabulary": shape.vocabulary,
        "embedding_size": 128,
        "encoder_size": 128,
        "decoder_size": 256,
        "coverage_from": None,
        "min_count": 1,
        "dropout": DROPOUT,
        "learning_rate": LEARNING_RATE,
        "batch_size": BATCH,
        "faithful": False,
        "block_repeats": 0,
    }


def _train(data: Path, valid: Path, output: Path, **options: Any) -> morphsum.Pipeline:
    return morphsum.train(
        data, valid=valid, output=output, overwrite=True, device="cpu", progress=False, **options
    )


def _metrics(output: Path) -> list[dict[str, float]]:
    """The whole lines so far."""
    path = output / "metrics.jsonl"
    return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []


def step_operations(data: Path, valid: Path, options: Mapping[str, Any], steps: int) -> float:
    """`valid` should be tiny, since its one validation is counted too."""
    steps = min(steps, _COUNTED_STEPS)
    with tempfile.TemporaryDirectory() as output:
        budget = {"max_steps": steps, "validate_every": None}
        return operations(lambda: _train(data, valid, Path(output), **{**options, **budget})) / steps


def training(
    data: Path, valid: Path, output: Path, options: Mapping[str, Any], steps: Steps, precision: Precision
) -> Cost:
    # Only a validation brings the first log line forward.
    every = steps.warm_up if steps.warm_up < _LOGGED_EVERY else steps.total
    budget = {"max_steps": steps.total, "validate_every": every}
    model = _train(data, valid, output, precision=precision, **options, **budget).model
    seconds = {line["step"]: line["seconds"] for line in _metrics(output) if "seconds" in line}
    batch = model.settings.training.batch_size
    counted = step_operations(data, valid, options, steps.total) if precision == "auto" else 0
    return Cost(
        (seconds[steps.total] - seconds[steps.warm_up]) / (steps.total - steps.warm_up) / batch,
        counted / batch,
        f"{model.vocabulary.sizes.outputs:,} output rows",
    )


def _seconds(work: Callable[[Any], object], argument: object) -> float:
    started = time.perf_counter()
    work(argument)
    return time.perf_counter() - started


def _throughput(
    work: Callable[[Sequence[Any]], object], articles: Sequence[Any], warm_up: int, precision: Precision
) -> Cost:
    work(articles[:warm_up])
    timed = articles[warm_up:]
    seconds, some = _seconds(work, timed), timed[:_COUNTED_ARTICLES]
    return Cost(
        seconds / len(timed), operations(lambda: work(some)) / len(some) if precision == "auto" else 0
    )


def from_tokens(model: Path, sources: Sequence[str], warm_up: int, precision: Precision) -> Cost:
    """As the peer is timed, but with numbering the tokens and writing the headlines out."""
    search: dict[str, Any] = {"beam": BEAM, "min_words": LENGTH, "max_words": LENGTH}
    headline = morphsum.pipeline(model, device="cpu", precision=precision, **search)
    headliner = Headliner(headline.model, headline.hardware)
    written: list[str | None] = []

    def write(readings: Sequence[Any]) -> None:
        written.extend(map(best_text, headliner.search(readings, headline.model.settings.search)))

    cost = _throughput(write, headliner.encode(sources), warm_up, precision)
    prep, limit = headline.model.preprocessor, headline.model.settings.text.source_words
    read = [min(len(prep.encode(source).tokens), limit) for source in sources[warm_up:]]
    lengths = [len(prep.encode(text).tokens) for text in written if text]
    return cost._replace(
        note=f"read {statistics.mean(read):.0f} tokens on average and {max(read)} at most, wrote "
        f"{statistics.mean(lengths):.1f} and {max(lengths)}, and gave no headline {written.count(None)} times"
    )


def from_text(articles: Sequence[str], warm_up: int, jobs: int, precision: Precision) -> Cost:
    headline = morphsum.pipeline(device="cpu", precision=precision, jobs=jobs)
    cost = _throughput(partial(headline, on_error="skip"), articles, warm_up, precision)
    # What other processes do cannot be counted.
    return cost if jobs == 1 else from_text(articles, warm_up, 1, precision)._replace(seconds=cost.seconds)


def latency(articles: Sequence[str], warm_up: int, compile: bool, precision: Precision) -> Cost:
    headline = morphsum.pipeline(device="cpu", precision=precision, compile=compile)

    def write(article: str) -> object:
        return headline([article], on_error="skip")

    seconds = [_seconds(write, article) for article in articles][warm_up:]
    some = articles[warm_up:][:_COUNTED_ALONE]
    headline = morphsum.pipeline(device="cpu", precision=precision)  # native code cannot be counted
    counted = operations(lambda: list(map(write, some))) if precision == "auto" else 0
    return Cost(statistics.median(seconds), counted / len(some))


class Race(NamedTuple):
    seconds: float
    step: int
    #: The best so far.
    rouge1: float


def race(
    data: Path, valid: Path, settings: Mapping[str, Any], goal: float, seconds: float, precision: Precision
) -> Race:
    """Train from an empty cache until a validation reaches the ROUGE-1 `goal`, or the time is up."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        output = Path(scratch, "model")
        command = [sys.executable, "-m", "morphsum", "train", str(data), f"--valid={valid}", "--language=ru"]
        command += [f"--output={output}", "--device=cpu", f"--precision={precision}"]
        command += [f"--set={name}={json.dumps(value)}" for name, value in settings.items()]
        environment = os.environ | {"XDG_CACHE_HOME": scratch}
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment, stderr=log, start_new_session=True) as process:
            try:
                while True:
                    ended = process.poll() is not None
                    scored = [line for line in _metrics(output) if "rouge1" in line]
                    best = max(scored, key=lambda line: line["rouge1"], default={"step": 0, "rouge1": 0})
                    result = Race(time.perf_counter() - started, int(best["step"]), best["rouge1"])
                    if process.returncode:
                        log.seek(0)
                        raise RuntimeError(f"Training failed:\n{log.read()[-2000:]}")
                    if ended or result.rouge1 >= goal or result.seconds >= seconds:
                        return result
                    time.sleep(0.1)
            finally:
                # Its own group, so that its preprocessing workers end with it.
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
