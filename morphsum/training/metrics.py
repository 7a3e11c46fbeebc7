"""The record of a run: `metrics.jsonl`, and the same figures for TensorBoard and the plot."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from morphsum.atomic import replace_file, write_durably, writing
from morphsum.errors import ModelError
from morphsum.folder.files import LOG
from morphsum.folder.model import read_text
from morphsum.scoring import METRICS
from morphsum.training.curve import CURVE, save_curve
from morphsum.training.events import EVENTS, Events, open_events

type Line = dict[str, float]
_log = logging.getLogger("morphsum")


class Metrics:
    def __init__(self, output: Path, step: int) -> None:
        """Go on from `step`, without the lines that a killed run wrote after its last checkpoint."""
        self._output = output
        self.lines = [line for line in _whole_lines(output) if line["step"] <= step] if step else []
        replace_file(output / LOG, b"".join(map(_encoded, self.lines)))
        with _dispensable(output / CURVE):
            (output / CURVE).unlink(missing_ok=True)
        self._events: Events | None = None
        with _dispensable(output / EVENTS):
            self._events = open_events(output)
        self._show(self.lines)

    def record(self, step: int, values: Mapping[str, float]) -> None:
        line = {"step": step, **values}
        # Resuming a run that has spent its budget validates its last step again.
        if self.lines and self.lines[-1]["step"] == step and self.lines[-1].keys() == line.keys():
            return
        self.lines.append(line)
        with writing(self._output / LOG):
            write_durably(self._output / LOG, _encoded(line), "ab")
        self._show([line])

    def validation(self, step: int) -> Line | None:
        return next((line for line in self.lines if line["step"] == step and METRICS[0] in line), None)

    def plot(self, best_step: int | None) -> None:
        with _dispensable(self._output / CURVE):
            save_curve(self._output, self.lines, best_step)

    def _show(self, lines: list[Line]) -> None:
        # TensorBoard reads nothing after a torn record, so one failure ends the file.
        events, self._events = self._events, None
        if events:
            with _dispensable(self._output / EVENTS):
                events.write(lines)
                self._events = events


def _encoded(line: Line) -> bytes:
    return f"{json.dumps(line)}\n".encode()


def _whole_lines(output: Path) -> Iterator[Line]:
    for text in read_text(output, LOG).split("\n"):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            line = json.loads(text)
            if type(line["step"]) is int and all(isinstance(value, int | float) for value in line.values()):
                yield line


@contextmanager
def _dispensable(path: Path) -> Iterator[None]:
    """What only shows the log again is not worth stopping a run for."""
    try:
        with writing(path):
            yield
    except ModelError as error:
        _log.warning("Going on without %s: %s", path, error.__cause__ or error)
