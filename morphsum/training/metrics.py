"""The record of a run: `metrics.jsonl`, and the same figures for TensorBoard."""

import json
from collections.abc import Mapping
from pathlib import Path

from morphsum.atomic import replace_file
from morphsum.folder import LOG
from morphsum.training.events import open_events


class Metrics:
    def __init__(self, output: Path, step: int) -> None:
        """Go on from `step`, without the lines that a killed run wrote after its last checkpoint."""
        self._path = output / LOG
        written = self._path.read_bytes().splitlines(keepends=True) if step and self._path.exists() else []
        kept = [line for line in written if line.endswith(b"\n") and json.loads(line)["step"] <= step]
        replace_file(self._path, b"".join(kept))
        self.lines: list[dict[str, float]] = list(map(json.loads, kept))
        self._events = open_events(output)
        if self._events:
            self._events.write(self.lines)

    def record(self, step: int, values: Mapping[str, float]) -> None:
        line = {"step": step, **values}
        # Resuming a run that has spent its budget validates its last step again.
        if self.lines and self.lines[-1]["step"] == step and self.lines[-1].keys() == line.keys():
            return
        self.lines.append(line)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        if self._events:
            self._events.write([line])
