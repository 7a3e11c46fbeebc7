"""Steps, validations and checkpoints, until a budget is spent or ROUGE stops rising."""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import torch
from torch import Tensor
from tqdm.auto import tqdm

from morphsum.folder import CARD
from morphsum.folder.model import all_finite
from morphsum.model.network import Losses
from morphsum.settings import Budget
from morphsum.training.checkpoint import Best, diverged, save_checkpoint
from morphsum.training.judge import Judge
from morphsum.training.metrics import Metrics
from morphsum.training.trainer import Trainer

_LOG_EVERY = 50
#: Several ranks ask each other this rarely whether time is up or a signal has come.
_AGREE_EVERY = 10
_log = logging.getLogger("morphsum")


class Records:
    """All that a run writes and says: losses, validations, checkpoints and the best model."""

    def __init__(
        self, output: Path, fingerprint: str, trainer: Trainer, judge: Judge, best: Best, progress: bool
    ) -> None:
        self._output, self._fingerprint, self._trainer, self._judge = output, fingerprint, trainer, judge
        self._metrics, self._progress = Metrics(output, trainer.steps), progress
        self.best = best

    def losses(self, values: Sequence[float], seconds: float) -> float:
        """Record the mean losses, and give that of the target's pieces."""
        steps, means = self._trainer.steps, dict(zip(Losses._fields, values, strict=True))
        line = {"loss": means["tokens"] + means["factors"]}
        line |= {f"{name}_loss": mean for name, mean in means.items()}
        line |= {"epoch": steps / self._trainer.batches.per_epoch, "seconds": seconds}
        if not all(map(math.isfinite, values)):
            raise diverged(steps)
        self._metrics.record(steps, {name: round(value, 4) for name, value in line.items()})
        return line["loss"]

    def validate(self) -> int:
        """Score the present weights, and give the step of the best so far."""
        steps, weights = self._trainer.steps, self._trainer.current()
        if not all_finite(weights):
            raise diverged(steps)
        scores = self._judge.validate(weights)
        self._metrics.record(steps, {name: round(value, 3) for name, value in scores.items()})
        if self._progress:
            tqdm.write(f"Step {steps}: ROUGE {' / '.join(f'{s:.1f}' for s in scores.values())}", sys.stderr)
        score = sum(scores.values()) / len(scores)
        # ROUGE on missing sentences is too low and noisy to choose a step by.
        if score > self.best.score or self._trainer.settings.pretraining:
            self.best = Best(score, steps, weights)
        return self.best.step

    def checkpoint(self) -> None:
        save_checkpoint(self._output, self._trainer, self.best, self._fingerprint)

    def save(self) -> None:
        """A checkpoint, and the model too if it is the best so far."""
        self.checkpoint()
        if self._trainer.steps == self.best.step:
            self._keep_best()

    def _keep_best(self) -> None:
        self._judge.keep(self.best.weights, self._metrics.validation(self.best.step))

    def interrupted(self) -> None:
        _log.warning("Saved a checkpoint at step %d. Continue with --resume.", self._trainer.steps)
        # The run that this one resumed may have died between its checkpoint and its model.
        if self.best.weights:
            self._keep_best()
        self._metrics.plot(self.best.step if self.best.weights else None)

    def finish(self) -> None:
        steps, best = self._trainer.steps, self.best
        self._keep_best()
        self._metrics.plot(best.step)
        _log.info("Stopped at step %d. %s holds the model of step %d.", steps, self._output, best.step)
        if (self._output / CARD).exists():
            _log.warning("%s was edited, so it is kept. Check that it suits this model.", self._output / CARD)
        if not best.step:
            _log.warning("No step beat the base on the validation rows, so the model has the base's weights.")


@dataclass(frozen=True)
class Loop:
    """Every rank runs it, and takes the same turns."""

    trainer: Trainer
    budget: Budget
    #: Only rank 0 has them.
    records: Records | None
    progress: bool = True

    def run(self, trained: bool) -> None:
        """If the weights are `trained` already, their score at step 0 is the one to beat."""
        if trained and not self.trainer.steps:
            self._first(Records.validate)
            self._first(Records.save)
        with _deferred_signals() as received:
            self._steps(received)
            self._first(Records.checkpoint)
            if any(self.trainer.ranks.gather(bool(received))):
                self._first(Records.interrupted)
                raise KeyboardInterrupt
        # A validation off the schedule stays out of the checkpoint, since an unbroken run would not make it.
        if self.trainer.steps % self._every:
            self._first(Records.validate)
        self._first(Records.finish)

    def _first[T](self, work: Callable[[Records], T]) -> T:
        return self.trainer.ranks.first(lambda: work(cast(Records, self.records)))

    @property
    def _every(self) -> int:
        return self.trainer.settings.validate_every or min(max(self.trainer.batches.per_epoch, 100), 2000)

    def _steps(self, received: list[int]) -> None:
        trainer, budget, every, ranks = self.trainer, self.budget, self._every, self.trainer.ranks
        best_step = self._first(lambda records: records.best.step)
        started, first_step = time.monotonic(), trainer.steps
        seconds = 60 * (budget.max_minutes or math.inf)
        agree_every = _AGREE_EVERY if ranks.size > 1 else 1
        losses: list[Tensor] = []
        redraw = 0.1 if sys.stderr.isatty() else 10  # seconds; a log file keeps every redrawing
        with tqdm(
            desc="Training", initial=first_step, unit="step", disable=not self.progress, mininterval=redraw
        ) as bar:
            while trainer.steps < (last_step := self._last_step(best_step)):
                elapsed, done = time.monotonic() - started, trainer.steps - first_step
                stop = bool(received or (done and elapsed >= seconds))
                if trainer.steps % agree_every == 0 and any(ranks.gather(stop)):
                    break
                bar.total = int(
                    min(last_step, first_step + max(seconds / elapsed, 1) * done + 1 if done else math.inf)
                )
                losses.append(trainer.step())
                bar.update()
                if trainer.steps % min(_LOG_EVERY, every) == 0:
                    bar.set_postfix(loss=f"{self._log_losses(losses, started):.2f}", refresh=False)
                if trainer.steps % every == 0:
                    best_step = self._first(Records.validate)
                due = trainer.steps % budget.save_every == 0 or trainer.steps == best_step
                # The last step is saved after its losses are logged, or a kill in between would lose them.
                if due and trainer.steps < self._last_step(best_step):
                    self._check_finite(losses)
                    self._first(Records.save)
        if losses:
            self._log_losses(losses, started)

    def _last_step(self, best_step: int) -> float:
        return min(self.budget.max_steps or math.inf, best_step + self.budget.patience * self._every)

    def _check_finite(self, losses: list[Tensor]) -> None:
        if losses and not all(self.trainer.ranks.gather(bool(torch.stack(losses).isfinite().all()))):
            raise diverged(self.trainer.steps)

    def _log_losses(self, losses: list[Tensor], started: float) -> float:
        """Record the mean of the losses so far, and empty the list."""
        parts = self.trainer.ranks.gather(torch.stack(losses).mean(0).tolist())
        losses.clear()
        means = list(map(sum, zip(*parts, strict=True)))
        return self._first(lambda records: records.losses(means, time.monotonic() - started))


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """The first Ctrl-C or SIGTERM is only listed, so that the step can finish and be saved.

    It acts on leaving. A second one acts at once.
    """
    received: list[int] = []
    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [number for number in defaults if in_main_thread and signal.getsignal(number) is defaults[number]]

    def restore() -> None:
        for number in taken:
            signal.signal(number, cast(signal.Handlers, defaults[number]))

    def note(number: int, _: object) -> None:
        received.append(number)
        restore()

    for number in taken:
        signal.signal(number, note)
    try:
        yield received
    except KeyboardInterrupt:
        if signal.SIGTERM in received:
            signal.raise_signal(signal.SIGTERM)
        raise
    finally:
        restore()
