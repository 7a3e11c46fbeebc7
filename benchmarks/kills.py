"""Kills `morphsum train` at random moments, resumes it, and compares the result with an unbroken run's.

python benchmarks/kills.py [--kills N] [--seed N]

Each kill has a new folder and an empty cache. It is aimed at a random time within a random call of one phase,
the phases taking turns, since a time drawn from the whole run would seldom fall in a save. The attempts are
forked from a process that has imported the libraries, so this needs Linux or macOS.
"""

import argparse
import importlib
import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch

import morphsum
from morphsum.cli import main as command
from morphsum.errors import MorphsumError
from morphsum.training import loop, run
from morphsum.training.checkpoint import CHECKPOINT
from morphsum.training.judge import Judge
from morphsum.training.trainer import Trainer

CORPUS = Path(__file__).parent.parent / "examples" / "corpus.jsonl"
SETTINGS = "embedding_size=24 encoder_size=16 decoder_size=32 source_words=30 batch_size=8 validate_every=12"
OPTIONS = ["--language", "ru", "--device", "cpu", "--max-steps", "40", "--save-every", "5"]
OPTIONS += [word for setting in SETTINGS.split() for word in ("--set", setting)]
PHASES: dict[str, tuple[Any, str]] = {
    "encoding": (run, "prepare"),
    "starting the folder": (run, "save_config"),
    "a step": (Trainer, "step"),
    "a checkpoint": (loop, "save_checkpoint"),
    "a validation": (Judge, "validate"),
    "saving the model": (Judge, "keep"),
    "finishing": (loop.Records, "finish"),
}
#: What training imports only when it needs it.
LATE_IMPORTS = [
    "torch._dynamo",
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
    "rouge_score.rouge_scorer",
]


class Aim(NamedTuple):
    phase: str
    call: int
    delay: float


def announced(phase: str, function: Callable[..., Any], pipe: int) -> Callable[..., Any]:
    def wrapped(*arguments: Any, **options: Any) -> Any:
        os.write(pipe, f"{time.monotonic()} + {phase}\n".encode())
        result = function(*arguments, **options)
        os.write(pipe, f"{time.monotonic()} - {phase}\n".encode())
        return result

    return wrapped


def child(place: Path, extra: list[str], pipe: int) -> int:
    os.environ["XDG_CACHE_HOME"] = str(place / "cache")
    os.dup2(os.open(place / "stderr", os.O_WRONLY | os.O_CREAT | os.O_APPEND), sys.stderr.fileno())
    for phase, (owner, name) in PHASES.items():
        setattr(owner, name, announced(phase, getattr(owner, name), pipe))
    return command(["train", str(CORPUS), "--output", str(place / "model"), *OPTIONS, *extra])


def attempt(
    place: Path, extra: list[str], aim: Aim | None = None
) -> tuple[dict[str, list[float]], list[str]]:
    """How long each finished call of each phase took, and the phases that the run died in."""
    place.mkdir(exist_ok=True)
    heard, told = os.pipe()
    if not (process := os.fork()):
        try:
            os._exit(child(place, extra, told))
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(told)
    durations: dict[str, list[float]] = defaultdict(list)
    begun: dict[str, float] = {}
    with os.fdopen(heard) as lines:
        for moment, sign, phase in (line.strip().split(" ", 2) for line in lines):
            if sign == "-":
                durations[phase].append(float(moment) - begun.pop(phase))
                continue
            begun[phase] = float(moment)
            if aim and (phase, len(durations[phase])) == (aim.phase, aim.call):
                time.sleep(max(float(moment) + aim.delay - time.monotonic(), 0))
                os.kill(process, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    if code and not (aim and code == -signal.SIGKILL):
        sys.exit(f"A run ended with {code}:\n{(place / 'stderr').read_text('utf-8')}")
    return durations, list(begun) or ["between phases" if code else "missed"]


def result(folder: Path) -> tuple[list[bytes], list[tuple[int, list[str]]]]:
    """The model's weights, the checkpoint's tensors, and each line's step and names in the log."""
    files = [folder / "model.safetensors", folder / CHECKPOINT]
    lines = map(json.loads, (folder / "metrics.jsonl").read_text("utf-8").splitlines())
    tensors = [safetensors.torch.save(safetensors.torch.load(file.read_bytes())) for file in files]
    return tensors, [(line["step"], list(line)) for line in lines]


def state(folder: Path) -> str:
    if not (folder / "config.json").exists():
        return "none yet"
    try:
        morphsum.pipeline(folder, device="cpu")
    except MorphsumError:
        return "BROKEN"
    return "loads"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, kills, failures = random.Random(arguments.seed), 0, 0
    torch.set_num_threads(1)
    for name in LATE_IMPORTS:
        importlib.import_module(name)
    with tempfile.TemporaryDirectory() as scratch:
        durations, _ = attempt(Path(scratch, "unbroken"), [])
        weights, steps = result(Path(scratch, "unbroken", "model"))
        print(
            "| Aimed at | Died in | Model | Same weights | Same log steps |\n|---|---|---|---|---|",
            flush=True,
        )
        while kills < arguments.kills:
            phase = list(PHASES)[kills % len(PHASES)]
            call = chance.randrange(len(durations[phase])) if kills >= len(PHASES) else 0
            place = Path(tempfile.mkdtemp(dir=scratch))
            _, died = attempt(place, [], Aim(phase, call, chance.random() * durations[phase][call]))
            if died == ["missed"]:
                continue
            left = state(place / "model")
            attempt(place, ["--resume"])
            found = result(place / "model")
            same = [found[0] == weights, found[1] == steps]
            kills, failures = kills + 1, failures + (left == "BROKEN" or not all(same))
            print(f"| {phase}, call {call + 1} | {died[-1]} | {left} | {same[0]} | {same[1]} |", flush=True)
    print(f"\n{kills - failures} of {kills} killed runs ended as the unbroken one did.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
