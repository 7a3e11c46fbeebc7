"""Times training and generation at the papers' size on one device, for several batch sizes.

    python benchmarks/gpu.py --device cuda

It needs no data: articles are made-up words with Zipf's frequencies, and every headline has the same length.
The network has 50,000 tokens, reads 400 and writes 12, with additive attention and input feeding.
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice, product
from typing import Any, get_args

import numpy as np
import torch

import morphsum
from morphsum.errors import MorphsumError
from morphsum.folder import Model
from morphsum.generation.headliner import Headliner, best_text
from morphsum.ids.arrays import RESERVED, Array, Corpus, Sequences, Sizes
from morphsum.model.hardware import Hardware, Precision, choose_hardware
from morphsum.training.trainer import Trainer

LENGTH = 12
NETWORK: dict[str, Any] = {
    "target_words": LENGTH,
    "min_count": 1,
    "salience": False,
    "attention": "additive",
    "input_feeding": True,
    "tie_output": False,
    "selective_read": False,
    "own_pointer": False,
    "selection": False,
    "optimizer": "adam",
    "beam": 4,
    "min_words": LENGTH,
    "max_words": LENGTH,
}
SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
WARM_UP = 2


def zipf(kinds: int, *shape: int) -> Array:
    ranks: Array = np.asarray(kinds ** np.random.default_rng(shape).random(shape), int)
    return ranks - 1


def untrained(words: Array, source: int) -> Model:
    """A model of one step, in which every word can be read and written."""
    rows = [
        {"text": " ".join(words[start : start + source]), "title": " ".join(np.roll(words, -start)[:LENGTH])}
        for start in range(0, len(words), LENGTH)
    ]
    sizes: dict[str, Any] = {
        "vocabulary": len(words),
        "output_vocabulary": len(words),
        "source_words": source,
    }
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"max_steps": 1, "batch_size": 2, "device": "cpu", "progress": False}
        options |= NETWORK | sizes
        return morphsum.train(rows, "generic", "word", output=folder, valid=rows[:1], **options).model


def random_corpus(sizes: Sizes, rows: int, source: int) -> Corpus:
    def sequences(length: int, columns: tuple[int, ...], dense: int) -> Sequences:
        ids = np.stack([RESERVED + zipf(size - RESERVED, rows * length) for size in columns], 1)
        return Sequences(ids, np.zeros((len(ids), dense), np.float16), length * np.arange(rows + 1))

    return Corpus(
        sequences(source, (sizes.tokens, *sizes.factors, *sizes.features), sizes.dense),
        sequences(LENGTH, (sizes.outputs, *sizes.factors), 0),
    )


def rate(work: Callable[[], object], items: int, device: torch.device, seconds: float) -> float:
    """Items a second by the wall clock, which stops only when the device has caught up."""

    def clock() -> float:
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        return time.perf_counter()

    for _ in range(WARM_UP):
        work()
    started, calls = clock(), 0
    while not calls or time.perf_counter() - started < seconds:
        work()
        calls += 1
    return items * calls / (clock() - started)


def training(model: Model, hardware: Hardware, batch: int, seconds: float) -> list[float]:
    corpus = random_corpus(model.vocabulary.sizes, 8 * batch, model.settings.text.source_words)
    settings = model.settings.training.updated({"batch_size": batch})
    trainer = Trainer(copy.deepcopy(model.network), corpus, settings, hardware)
    return [rate(trainer.step, batch, hardware.device, seconds)]


def generation(words: Array, model: Model, hardware: Hardware, batch: int, seconds: float) -> list[float]:
    """The search alone, and from ready tokens to checked headlines."""
    headliner, settings = Headliner(model, hardware, batch), model.settings.search
    texts = [" ".join(row) for row in words[zipf(len(words), batch, model.settings.text.source_words)]]
    articles = headliner.encode(texts)
    requests = [headliner.requests.make(*article, settings) for article in articles]
    works: list[Callable[[], object]] = [
        lambda: headliner.in_batches(requests, settings),
        lambda: list(map(best_text, headliner.search(articles, settings))),
    ]
    return [rate(work, batch, hardware.device, seconds) for work in works]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto", choices=get_args(Precision))
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[32, 128, 512, 2048])
    parser.add_argument("--seconds", type=float, default=5, help="of each measurement")
    parser.add_argument("--vocabulary", type=int, default=50_000)
    parser.add_argument("--source", type=int, default=400, help="words of an article")
    arguments = parser.parse_args()
    try:
        hardware = choose_hardware(arguments.device, arguments.precision)
    except MorphsumError as error:
        parser.error(str(error))
    words = np.array(["".join(parts) for parts in islice(product(SYLLABLES, repeat=3), arguments.vocabulary)])
    model, cuda = untrained(words, arguments.source), hardware.device.type == "cuda"

    name = torch.cuda.get_device_name(hardware.device) if cuda else f"{torch.get_num_threads()} threads"
    weights, sizes = sum(weight.numel() for weight in model.network.parameters()), model.vocabulary.sizes
    print(f"{hardware}, {name}, torch {torch.__version__}")
    print(f"{weights:,} weights, {sizes.tokens:,} tokens read, {sizes.outputs:,} written")
    print(f"{'batch':>6}{'training, pairs/s':>20}{'search, articles/s':>20}{'headlines/s':>20}")
    measures: dict[Callable[..., list[float]], int] = {training: 1, partial(generation, words): 2}
    for batch in arguments.batch_sizes:
        cells = []
        for measure, columns in measures.items():
            try:
                cells += [f"{speed:,.0f}" for speed in measure(model, hardware, batch, arguments.seconds)]
            except torch.OutOfMemoryError:
                cells += ["out of memory"] * columns
        print(f"{batch:6}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
