"""Times the default preset beside OpenNMT-py 2.3.0's small pointer-generator, in one run.

    python benchmarks/opennmt.py DATA ONMT_BIN

DATA holds ru/train.jsonl.gz, ru/valid.jsonl.gz and ru/valid-short.jsonl.gz. docs/performance.md says how to
install OpenNMT-py. Each measurement runs in a process of its own, so no cache is warm.
"""

import argparse
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

import morphsum
from morphsum.data import read_pairs
from morphsum.generation.headliner import Headliner, best_text

BATCH, BEAM, LENGTH = 32, 4, 12
WARM_UP, STEPS = 100, 300
PEER = {
    "save_data": "run/data",
    "src_vocab": "run/vocab.txt",
    "share_vocab": True,
    "share_embeddings": True,
    "src_vocab_size": 8000,
    "tgt_vocab_size": 8000,
    "src_seq_length": 500,
    "overwrite": True,
    "data": {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}},
    "save_model": "model",
    "encoder_type": "brnn",
    "layers": 1,
    "word_vec_size": 128,
    "rnn_size": 256,
    "bridge": True,
    "global_attention": "mlp",
    "copy_attn": True,
    "reuse_copy_attn": True,
    "dropout": [0.2],
    "optim": "adam",
    "learning_rate": 0.002,
    "max_grad_norm": 2,
    "batch_size": BATCH,
    "bucket_size": 3200,
    "seed": 1,
}


class Peer:
    """OpenNMT-py on ready tokens: 64 of each article and 20 of each headline."""

    def __init__(self, programs: Path, folder: Path, train: Path, articles: list[str]) -> None:
        self.programs, self.folder, self.articles = programs, folder, len(articles)
        texts, titles = zip(*read_pairs(train), strict=True)
        for name, lines, limit in [
            ("train.src", texts, 64),
            ("train.tgt", titles, 20),
            ("test.src", articles, 64),
        ]:
            tokens = (" ".join(re.findall(r"\w+|\S", line.lower())[:limit]) for line in lines)
            (folder / name).write_text("\n".join(tokens) + "\n", "utf-8")
        (folder / "peer.yaml").write_text(json.dumps(PEER))
        self._run("onmt_build_vocab -config peer.yaml -n_sample -1")

    def _run(self, command: str) -> str:
        program, *arguments = command.split()
        environment = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        return subprocess.check_output(
            [self.programs / program, *arguments],
            cwd=self.folder,
            env=environment,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def train(self) -> float:
        log = self._run(f"onmt_train -config peer.yaml -train_steps {STEPS} -report_every {WARM_UP}")
        times = [datetime.fromisoformat(stamp) for stamp in re.findall(r"\[(\S+ \S+) INFO\] Step ", log)]
        return BATCH * (STEPS - WARM_UP) / (times[-1] - times[0]).total_seconds()

    def generate(self) -> float:
        log = self._run(
            f"onmt_translate -model model_step_{STEPS}.pt -src test.src -output out.txt -report_time "
            f"-beam_size {BEAM} -min_length {LENGTH} -max_length {LENGTH} -batch_size {BATCH}"
        )
        return self.articles / float(re.findall(r"Total translation time \(s\): ([\d.]+)", log)[0])


def train(data: Path, output: Path, precision: Any) -> float:
    morphsum.train(
        data,
        output=output,
        max_steps=STEPS,
        overwrite=True,
        device="cpu",
        precision=precision,
        progress=False,
    )
    lines = map(json.loads, (output / "metrics.jsonl").read_text().splitlines())
    seconds: dict[int, float] = {line["step"]: line["seconds"] for line in lines if "seconds" in line}
    return BATCH * (STEPS - WARM_UP) / (seconds[STEPS] - seconds[WARM_UP])


def generate(articles: list[str], options: dict[str, Any]) -> float:
    """From raw text to finished headlines."""
    headline = morphsum.pipeline(device="cpu", beam=BEAM, **options)
    started = time.perf_counter()
    headline(articles, on_error="skip")
    return len(articles) / (time.perf_counter() - started)


def search(articles: list[str], options: dict[str, Any]) -> float:
    """From ready tokens, as the peer is timed, to finished headlines."""
    headline = morphsum.pipeline(device="cpu", beam=BEAM, **options)
    headliner = Headliner(headline.model, headline.hardware)
    encoded = headliner.encode(list(map(headline.model.preprocessor.clean, articles)))
    started = time.perf_counter()
    list(map(best_text, headliner.search(encoded, headline.model.settings.search)))
    return len(articles) / (time.perf_counter() - started)


def alone(function: Callable[..., float], *arguments: Any) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("programs", type=Path, help="the bin folder of OpenNMT-py's environment")
    parser.add_argument("--repeats", type=int, default=3, help="of each generation; the median is shown")
    arguments = parser.parse_args()
    corpus = arguments.data / "ru/train.jsonl.gz"
    articles = [
        p.text
        for name in ("valid", "valid-short")
        for p in read_pairs(arguments.data / f"ru/{name}.jsonl.gz")
    ]

    with tempfile.TemporaryDirectory() as scratch:
        peer, model = (
            Peer(arguments.programs.absolute(), Path(scratch), corpus, articles),
            Path(scratch, "ours"),
        )
        training = {"OpenNMT-py": peer.train()}
        training |= {f"morphsum, {name}": alone(train, corpus, model, name) for name in ("fp32", "auto")}
        show("Training, pairs/s", training)

        fixed = {"model": model, "min_words": LENGTH, "max_words": LENGTH}
        runs: dict[str, Callable[[], float]] = {
            "OpenNMT-py, ready tokens": peer.generate,
            "morphsum, ready tokens": lambda: alone(search, articles, fixed),
            "morphsum, raw text": lambda: alone(generate, articles, fixed),
            "morphsum, raw text, fp32": lambda: alone(generate, articles, fixed | {"precision": "fp32"}),
            "ru-headline, raw text": lambda: alone(generate, articles, {}),
        }
        rounds = [[run() for run in runs.values()] for _ in range(arguments.repeats)]
        show(
            "Generation, articles/s",
            dict(zip(runs, map(statistics.median, zip(*rounds, strict=True)), strict=True)),
        )


def show(title: str, speeds: dict[str, float]) -> None:
    """The first speed is the peer's."""
    print(title)
    for name, speed in speeds.items():
        print(f"  {name:32}{speed:7.0f}{speed / next(iter(speeds.values())):6.1f}x", flush=True)


if __name__ == "__main__":
    main()
