"""Times `lemma` preprocessing of Russian on one core, against calling pymorphy3 on each of the same words.

python benchmarks/preprocessing.py DATA [--rows N] [--as-trained]

DATA is the folder of corpora. Each side runs in a fresh process, so every cache starts empty, and is timed in
CPU seconds once its dictionary is loaded.

- morphsum cleans, splits and encodes each article and headline of `ru/train`, as training does.
- pymorphy3 is handed those words ready split, without the punctuation, and only parses them.

Articles are read whole. `--as-trained` cuts them as the default preset does, and adds its `salience` feature.
"""

import argparse
import gzip
import json
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import batched, islice
from pathlib import Path
from typing import NamedTuple

import morphsum
from morphsum.memory import no_garbage_collection
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.settings import TextSettings

_ROWS_AT_ONCE = 256


class Task(NamedTuple):
    data: Path
    rows: int | None = None
    as_trained: bool = False


class Timing(NamedTuple):
    words: int
    seconds: float


def _batches(task: Task) -> Iterator[Sequence[dict[str, str]]]:
    with gzip.open(task.data / "ru" / "train.jsonl.gz", "rt", encoding="utf-8") as file:
        yield from batched(map(json.loads, islice(file, task.rows)), _ROWS_AT_ONCE, strict=False)


def _encode(prep: Preprocessor, batch: Sequence[dict[str, str]], task: Task) -> list[Encoded]:
    settings = TextSettings()
    source, target = (settings.source_words, settings.target_words) if task.as_trained else (None, None)
    articles = prep.encode_batch([prep.clean(row["text"]) for row in batch], source)
    return articles + [
        prep.encode_target(prep.clean(row["title"]), article, target)
        for row, article in zip(batch, articles, strict=True)
    ]


def _words(texts: Sequence[Encoded]) -> list[str]:
    return [word for text in texts for word in text.words if word[0].isalnum()]


def time_morphsum(task: Task) -> Timing:
    prep = morphsum.preprocessor("ru", "lemma", ["salience"] if task.as_trained else [])
    prep.encode("словарь")
    words, seconds = 0, 0.0
    with no_garbage_collection(), prep.language.capacity.enlarged():
        for batch in _batches(task):
            start = time.process_time()
            texts = _encode(prep, batch, task)
            seconds += time.process_time() - start
            words += len(_words(texts))
    return Timing(words, seconds)


def time_pymorphy(task: Task) -> Timing:
    import pymorphy3
    from pymorphy3.dawg import EXTENSION_AVAILABLE

    if not EXTENSION_AVAILABLE:
        raise SystemExit("pymorphy3 lacks its C extension. Install pymorphy3[fast].")
    parse, splitter = pymorphy3.MorphAnalyzer().parse, morphsum.preprocessor("ru", "word")
    words, seconds = 0, 0.0
    with no_garbage_collection():
        for batch in _batches(task):
            ready = _words(_encode(splitter, batch, task))
            start = time.process_time()
            for word in ready:
                parse(word)
            seconds += time.process_time() - start
            words += len(ready)
    return Timing(words, seconds)


def _in_fresh_process(side: Callable[[Task], Timing], task: Task) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(side, task).result()


def measure(task: Task) -> tuple[Timing, Timing]:
    """morphsum's timing, then pymorphy3's."""
    ours, theirs = _in_fresh_process(time_morphsum, task), _in_fresh_process(time_pymorphy, task)
    if ours.words != theirs.words:
        raise RuntimeError(f"The sides read different words: {ours.words} and {theirs.words}.")
    return ours, theirs


def ratio(data: Path, rows: int | None = None, as_trained: bool = False) -> float:
    """How many times faster morphsum is. Fewer rows give less, since fewer of their words are repeats."""
    ours, theirs = measure(Task(data, rows, as_trained))
    return theirs.seconds / ours.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--as-trained", action="store_true")
    ours, theirs = measure(Task(**vars(parser.parse_args())))
    for name, (words, seconds) in {"morphsum": ours, "pymorphy3": theirs}.items():
        print(f"{name:10} {words:,} words in {seconds:.1f} s: {words / seconds:,.0f} words/s")
    print(f"ratio      {theirs.seconds / ours.seconds:.2f}x")


if __name__ == "__main__":
    main()
