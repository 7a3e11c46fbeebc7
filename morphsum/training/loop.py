"""Steps, validations and checkpoints, until a budget is spent or ROUGE stops rising."""

import json
import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from morphsum.atomic import replace_file
from morphsum.model.network import Losses, PointerGenerator
from morphsum.settings import Budget
from morphsum.training.checkpoint import Best, diverged, save_checkpoint
from morphsum.training.trainer import Trainer

LOG = "metrics.jsonl"
_LOG_EVERY = 50
_log = logging.getLogger("morphsum")


@dataclass(frozen=True)
class Loop:
    trainer: Trainer
    budget: Budget
    output: Path
    fingerprint: str
    #: Gives scores whose mean is to rise.
    validate: Callable[[PointerGenerator], Mapping[str, float]]
    #: Saves the model with these weights.
    keep: Callable[[Mapping[str, Tensor]], None]
    progress: bool = True

    def run(self, best: Best) -> None:
        trainer, budget = self.trainer, self.budget
        every = trainer.settings.validate_every or min(max(trainer.batches.per_epoch, 100), 2000)
        self._forget_after(trainer.steps)
        started, first_step = time.monotonic(), trainer.steps
        seconds = 60 * (budget.max_minutes or math.inf)
        losses: list[Tensor] = []
        redraw = 0.1 if sys.stderr.isatty() else 10  # seconds; a log file keeps every redrawing
        with (
            _deferred_interrupt() as interrupted,
            tqdm(
                desc="Training",
                initial=first_step,
                unit="step",
                disable=not self.progress,
                mininterval=redraw,
            ) as bar,
        ):
            while not interrupted.is_set():
                last_step = min(budget.max_steps or math.inf, best.step + budget.patience * every)
                elapsed, done = time.monotonic() - started, trainer.steps - first_step
                if trainer.steps >= last_step or (done and elapsed >= seconds):
                    break
                bar.total = int(
                    min(last_step, first_step + seconds * done / elapsed + 1 if done else math.inf)
                )
                losses.append(trainer.step())
                bar.update()
                if trainer.steps % _LOG_EVERY == 0:
                    bar.set_postfix(loss=self._log_losses(losses, started), refresh=False)
                if trainer.steps % every == 0:
                    best = self._validated(best)
                if trainer.steps % budget.save_every == 0 or trainer.steps == best.step:
                    save_checkpoint(self.output, trainer, best, self.fingerprint)
                if trainer.steps == best.step:
                    self.keep(best.weights)
            save_checkpoint(self.output, trainer, best, self.fingerprint)
        if interrupted.is_set():
            _log.warning("Saved a checkpoint at step %d. Continue with --resume.", trainer.steps)
            raise KeyboardInterrupt
        self._log_losses(losses, started)
        # A validation off the schedule stays out of the checkpoint, since an unbroken run would not make it.
        best = self._validated(best) if trainer.steps % every else best
        self.keep(best.weights)
        _log.info("Stopped at step %d. %s holds the model of step %d.", trainer.steps, self.output, best.step)

    def _validated(self, best: Best) -> Best:
        network = self.trainer.current()
        scores = self.validate(network)
        self._record({name: round(value, 3) for name, value in scores.items()})
        if self.progress:
            tqdm.write(
                f"Step {self.trainer.steps}: ROUGE {' / '.join(f'{s:.1f}' for s in scores.values())}",
                sys.stderr,
            )
        score = sum(scores.values()) / len(scores)
        if score <= best.score:
            return best
        weights = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
        return Best(score, self.trainer.steps, weights)

    def _log_losses(self, losses: list[Tensor], started: float) -> str:
        """Record the mean of the losses so far, and empty the list."""
        if not losses:
            return ""
        means = dict(zip(Losses._fields, torch.stack(losses).mean(0).tolist(), strict=True))
        losses.clear()
        line = {"loss": means["tokens"] + means["factors"]} | {
            f"{name}_loss": mean for name, mean in means.items()
        }
        line |= {
            "epoch": self.trainer.steps / self.trainer.batches.per_epoch,
            "seconds": time.monotonic() - started,
        }
        if not math.isfinite(line["loss"]):
            raise diverged(self.trainer.steps)
        self._record({name: round(value, 4) for name, value in line.items()})
        return f"{line['loss']:.2f}"

    def _record(self, values: Mapping[str, float]) -> None:
        with (self.output / LOG).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": self.trainer.steps, **values}) + "\n")

    def _forget_after(self, step: int) -> None:
        """Drop the lines that a killed run wrote after its last checkpoint."""
        path = self.output / LOG
        lines = path.read_bytes().splitlines(keepends=True) if step and path.exists() else []
        kept = [line for line in lines if line.endswith(b"\n") and json.loads(line)["step"] <= step]
        replace_file(path, b"".join(kept))


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the step can finish and be saved. The second acts at once."""
    interrupted = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
