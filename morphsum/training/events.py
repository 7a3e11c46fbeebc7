"""TensorBoard's event file. Its own writer is not used, as that starts a thread and must be closed."""

import time
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from morphsum.errors import ModelError
from morphsum.scoring import METRICS

EVENTS = "tensorboard"
_NAME = "events.out.tfevents.{}.morphsum"


def open_events(output: Path) -> Events | None:
    """An empty event file in place of any earlier one; None without TensorBoard."""
    if (output / EVENTS).is_symlink():
        raise ModelError("it is a link, which may lead out of the folder. Remove it.")
    for earlier in (output / EVENTS).glob(_NAME.format("*")):
        earlier.unlink()
    try:
        event = import_module("tensorboard.compat.proto.event_pb2").Event
        writer = import_module("tensorboard.summary.writer.record_writer").RecordWriter
    except Exception:  # a protobuf of the wrong version raises TypeError or its own VersionError
        return None
    (output / EVENTS).mkdir(exist_ok=True)
    # A running TensorBoard rereads nothing, but does move on to a file with a later name.
    return Events(output / EVENTS / _NAME.format(time.time_ns()), event, writer)


class Events:
    def __init__(self, path: Path, event: Any, writer: Any) -> None:
        self._path, self._event, self._writer = path, event, writer
        self._append([{"file_version": "brain.Event:2"}])

    def write(self, lines: Iterable[Mapping[str, float]]) -> None:
        """Add lines of `metrics.jsonl`."""
        self._append({"step": line["step"], "summary": {"value": _scalars(line)}} for line in lines)

    def _append(self, events: Iterable[Mapping[str, Any]]) -> None:
        with self._path.open("ab") as file:
            for fields in events:
                self._writer(file).write(self._event(wall_time=time.time(), **fields).SerializeToString())


def _scalars(line: Mapping[str, float]) -> list[dict[str, Any]]:
    return [
        {"tag": f"{'valid' if name in METRICS else 'train'}/{name}", "simple_value": value}
        for name, value in line.items()
        if name != "step"
    ]
