"""Measures how preprocessing, training and generation scale with the number of articles.

python benchmarks/million.py DATA [--rows N ...] [--part train|generate]

DATA is a folder with train.jsonl.gz. Its rows are repeated and varied into a temporary file; a million need
about 10 GB of disk in all. Each measurement is a new process with a cache of its own. Memory is the peak sum
of the resident sets of that process and its descendants, mapped ids included.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from morphsum.data import Pair, read_pairs

MEAN_CHARACTERS = 2000
STEPS, WARM_UP_STEPS = 100, 20
WORD = re.compile(r"\w+")
SYLLABLES = [consonant + vowel for consonant in "бвгдзклмнпрстфхш" for vowel in "аеиоу"]
#: Only a word this long is respelled, so that its ending survives.
SHORTEST_RESPELLED = 5


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    #: Of the process and its workers. On a busy machine it is steadier than the clock.
    cpu_seconds: float


def varied(pairs: list[Pair], rows: int) -> Iterator[Pair]:
    """Passes over the pairs, lengthened with other articles. Later passes respell some of their rarest words.

    By Heaps' law, n passes have n ** b times the words of one, where b is the share of words seen only once.
    """
    chance = random.Random(0)
    counts = Counter(word for pair in pairs for word in WORD.findall(" ".join(pair).lower()))
    once = {word for word, count in counts.items() if count == 1}
    growth, rare = len(once) / len(counts), {w for w in once if len(w) >= SHORTEST_RESPELLED and w.isalpha()}
    own = [[word for word in WORD.findall(" ".join(pair)) if word.lower() in rare] for pair in pairs]
    padding = max(MEAN_CHARACTERS - sum(len(pair.text) for pair in pairs) // len(pairs), 0)
    for row in range(rows):
        passes, index = divmod(row, len(pairs))
        text, title = pairs[index]
        share = passes and ((passes + 1) ** growth - passes**growth) * len(counts) / max(len(rare), 1)
        for word in own[index]:
            if chance.random() < share:
                new = word[:2] + "".join(chance.choices(SYLLABLES, k=2)) + word[2:]
                text, title = text.replace(word, new), title.replace(word, new)
        length = len(text) + padding
        while len(text) < length:
            text = f"{text} {chance.choice(pairs).text}"
        yield Pair(text[:length], title)


def write_rows(pairs: Iterator[Pair], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for text, title in pairs:
            print(json.dumps({"text": text, "title": title}, ensure_ascii=False), file=file)


def measured(arguments: list[object], cache: Path) -> Run:
    started, peak, used = time.perf_counter(), 0, dict[int, float]()
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                used |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed.")
        return Run(time.perf_counter() - started, peak / 1e6, process.stdout.read(), sum(used.values()))


def prepare_and_train(path: str, encoding: str, steps: int) -> None:
    """The measured process. Prints the highest id, the pairs a second, and the seconds to prepare."""
    import morphsum
    from morphsum.model.hardware import choose_hardware
    from morphsum.model.network import PointerGenerator
    from morphsum.presets import DEFAULT_PRESET, preset_settings
    from morphsum.training.preparing import prepare
    from morphsum.training.trainer import Trainer

    started, speed = time.perf_counter(), 0.0
    _, settings, vocabulary, corpus, *_ = prepare(
        path,
        None,
        morphsum.preprocessor("ru", encoding, ["salience"]),
        preset_settings(DEFAULT_PRESET),
        changes={},
        base=None,
        resumed=None,
        progress=False,
        split="train",
        dataset_config=None,
    )
    seconds = time.perf_counter() - started
    if steps:
        network = PointerGenerator(vocabulary.sizes, settings.model)
        trainer = Trainer(network, corpus, settings.training, choose_hardware("cpu", "auto"))
        for count in (WARM_UP_STEPS, steps):
            started = time.perf_counter()
            for _ in range(count):
                trainer.step()
        speed = steps * settings.training.batch_size / (time.perf_counter() - started)
        # An epoch reads every id, so this is the memory that a whole run would take.
        rows = range(0, len(corpus.source.ids), 100_000)
        print(max(corpus.source.ids[start : start + rows.step, 0].max() for start in rows), end=" ")
        time.sleep(0.3)
    print(speed, seconds)


def report_training(path: Path, rows: int, encoding: str, cache: Path) -> None:
    script = f"import runpy; runpy.run_path({__file__!r})['prepare_and_train']"
    cold, cached = (measured(["-c", f"{script}{str(path), encoding, n}"], cache) for n in (0, STEPS))
    seconds, (tokens, speed, again) = float(cold.output.split()[-1]), map(float, cached.output.split())
    size = sum(file.stat().st_size for file in cache.rglob("*.corpus"))
    print(f"  preprocessing {seconds:8.1f} s {rows / seconds:8,.0f} rows/s   peak {cold.megabytes:6,.0f} MB")
    print(f"                {cold.cpu_seconds:8.1f} s of CPU")
    print(f"  cached start  {again:8.1f} s   {size / 1e6:,.0f} MB on disk, {tokens:,.0f} distinct tokens")
    print(f"  training      {speed:19,.0f} pairs/s  peak {cached.megabytes:6,.0f} MB", flush=True)


def report_generation(path: Path, rows: int, cache: Path) -> None:
    output = path.with_name("generated.jsonl")
    seconds, peak, _, cpu = measured(["-m", "morphsum", "generate", path, "--output", output], cache)
    print(f"  generation    {seconds:8.1f} s {rows / seconds:8,.0f} rows/s   peak {peak:6,.0f} MB")
    print(f"                {cpu:8.1f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--part", choices=["train", "generate"], help="only this one (default: both)")
    parser.add_argument("--encoding", default="lemma")
    parser.add_argument("--scratch", help="a folder on a disk (default: the temporary folder)")
    given = parser.parse_args()
    pairs = read_pairs(given.data / "train.jsonl.gz")
    for rows in given.rows:
        with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
            path, cache = Path(scratch, "rows.jsonl"), Path(scratch, "cache")
            write_rows(varied(pairs[:rows], rows), path)
            print(f"{rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB", flush=True)
            if given.part != "generate":
                report_training(path, rows, given.encoding, cache)
            if given.part != "train":
                report_generation(path, rows, cache)


if __name__ == "__main__":
    main()
