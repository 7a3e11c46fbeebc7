"""Steps, validations and checkpoints, until a budget is spent or ROUGE stops rising."""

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

from morphsum.model.network import Losses
from morphsum.settings import Budget
from morphsum.training.checkpoint import Best, diverged, save_checkpoint
from morphsum.training.curve import save_curve
from morphsum.training.metrics import Metrics
from morphsum.training.trainer import Trainer

_LOG_EVERY = 50
_log = logging.getLogger("morphsum")


@dataclass(frozen=True)
class Loop:
    trainer: Trainer
    budget: Budget
    output: Path
    fingerprint: str
    metrics: Metrics
    #: Gives scores whose mean is to rise.
    validate: Callable[[Mapping[str, Tensor]], Mapping[str, float]]
    #: Saves the model with these weights.
    keep: Callable[[Mapping[str, Tensor]], None]
    progress: bool = True

    def run(self, best: Best, trained: bool) -> None:
        """If the weights are `trained` already, their score at step 0 is the one to beat."""
        trainer = self.trainer
        if trained and not trainer.steps:
            best = self._validated(Best())
            self._save(best)
        with _deferred_interrupt() as interrupted:
            best = self._steps(best, interrupted)
            save_checkpoint(self.output, trainer, best, self.fingerprint)
        if interrupted.is_set():
            _log.warning("Saved a checkpoint at step %d. Continue with --resume.", trainer.steps)
            save_curve(self.output, self.metrics.lines, best.step if best.weights else None)
            raise KeyboardInterrupt
        # A validation off the schedule stays out of the checkpoint, since an unbroken run would not make it.
        best = self._validated(best) if trainer.steps % self._every else best
        self.keep(best.weights)
        save_curve(self.output, self.metrics.lines, best.step)
        _log.info("Stopped at step %d. %s holds the model of step %d.", trainer.steps, self.output, best.step)
        if not best.step:
            _log.warning("No step beat the base on the validation rows, so the model has the base's weights.")

    @property
    def _every(self) -> int:
        return self.trainer.settings.validate_every or min(max(self.trainer.batches.per_epoch, 100), 2000)

    def _steps(self, best: Best, interrupted: threading.Event) -> Best:
        trainer, budget, every = self.trainer, self.budget, self._every
        started, first_step = time.monotonic(), trainer.steps
        seconds = 60 * (budget.max_minutes or math.inf)
        losses: list[Tensor] = []
        redraw = 0.1 if sys.stderr.isatty() else 10  # seconds; a log file keeps every redrawing
        with tqdm(
            desc="Training", initial=first_step, unit="step", disable=not self.progress, mininterval=redraw
        ) as bar:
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
                if trainer.steps % min(_LOG_EVERY, every) == 0:
                    bar.set_postfix(loss=self._log_losses(losses, started), refresh=False)
                if trainer.steps % every == 0:
                    best = self._validated(best)
                if trainer.steps % budget.save_every == 0 or trainer.steps == best.step:
                    self._save(best)
        self._log_losses(losses, started)
        return best

    def _save(self, best: Best) -> None:
        save_checkpoint(self.output, self.trainer, best, self.fingerprint)
        if self.trainer.steps == best.step:
            self.keep(best.weights)

    def _validated(self, best: Best) -> Best:
        weights = self.trainer.current()
        scores = self.validate(weights)
        self.metrics.record(self.trainer.steps, {name: round(value, 3) for name, value in scores.items()})
        if self.progress:
            tqdm.write(
                f"Step {self.trainer.steps}: ROUGE {' / '.join(f'{s:.1f}' for s in scores.values())}",
                sys.stderr,
            )
        score = sum(scores.values()) / len(scores)
        return best if score <= best.score else Best(score, self.trainer.steps, weights)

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
        self.metrics.record(self.trainer.steps, {name: round(value, 4) for name, value in line.items()})
        return f"{line['loss']:.2f}"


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
