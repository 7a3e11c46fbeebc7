"""OpenNMT-py 2.3.0 on ready tokens, timed by its own clock."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from comparison.shapes import BATCH, BEAM, DROPOUT, LEARNING_RATE, LENGTH, Shape

_BUCKET = 3200
_CONFIG = {
    "save_data": "run/data",
    "src_vocab": "run/vocab.txt",
    "share_vocab": True,
    "share_embeddings": True,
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
    "dropout": [DROPOUT],
    "optim": "adam",
    "learning_rate": LEARNING_RATE,
    "max_grad_norm": 2,
    "batch_size": BATCH,
    "seed": 1,
}


class Peer:
    """Each figure is measured when it is first asked for. Speeds are in seconds for a pair or an article."""

    def __init__(self, programs: Path, folder: Path, shape: Shape, pairs: Sequence[tuple[str, str]]) -> None:
        self._programs, self._folder, self._shape = programs, folder, shape
        folder.mkdir()
        self._write("train.src", (source for source, _ in pairs))
        self._write("train.tgt", (target for _, target in pairs))
        sizes = {"src_vocab_size": shape.vocabulary, "tgt_vocab_size": shape.vocabulary}
        # Its batches hold articles of like length, so a small part of a bucket would be a poor sample.
        sizes["bucket_size"] = min(_BUCKET, BATCH * shape.peer_steps.total)
        self._write("peer.yaml", [json.dumps(_CONFIG | sizes)])
        started = time.perf_counter()
        self._run("onmt_build_vocab -config peer.yaml -n_sample -1")
        self.vocabulary_seconds = time.perf_counter() - started
        warm_up, total = shape.peer_steps
        self._log = self._run(f"onmt_train -config peer.yaml -train_steps {total} -report_every {warm_up}")

    @cached_property
    def _reports(self) -> list[tuple[float, int]]:
        """The seconds and source tokens per second of each stretch of steps but the first."""
        found = re.findall(r"\[(\S+ \S+) INFO\] Step .*?(\d+)/ *\d+ tok/s", self._log)
        times = [datetime.fromisoformat(stamp).timestamp() for stamp, _ in found]
        return [(times[n] - times[n - 1], int(found[n][1])) for n in range(1, len(found))]

    @property
    def _timed_pairs(self) -> int:
        return BATCH * (self._shape.peer_steps.total - self._shape.peer_steps.warm_up)

    def training(self) -> float:
        return sum(seconds for seconds, _ in self._reports) / self._timed_pairs

    def describe(self) -> str:
        rows = int(re.findall(r"tgt vocab size = (\d+)", self._log)[0])
        tokens = sum(seconds * speed for seconds, speed in self._reports) / self._timed_pairs
        return f"{rows:,} output rows and {tokens:.0f} source tokens on average in its timed steps"

    def generation(self, sources: Sequence[str]) -> float:
        return statistics.mean(self._translate(sources, self._shape.warm_up, BATCH)[1:])

    def latency(self, sources: Sequence[str]) -> float:
        return statistics.median(self._translate(sources, 1, 1)[self._shape.warm_up :])

    def _translate(self, sources: Sequence[str], shard: int, batch: int) -> list[float]:
        """The seconds for an article in each shard, without reading and numbering its tokens."""
        self._write("test.src", sources)
        log = self._run(
            f"onmt_translate -model model_step_{self._shape.peer_steps.total}.pt -src test.src "
            f"-output out.txt -report_time -shard_size {shard} -batch_size {batch} "
            f"-beam_size {BEAM} -min_length {LENGTH} -max_length {LENGTH}"
        )
        # Its total is rounded to a tenth of a second.
        return [float(ms) / 1000 for ms in re.findall(r"Average translation time \(ms\): ([\d.]+)", log)]

    def _write(self, name: str, lines: Iterable[str]) -> None:
        (self._folder / name).write_text("\n".join(lines) + "\n", "utf-8")

    def _run(self, command: str) -> str:
        program, *arguments = command.split()
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            env=os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}")
        return done.stdout
