"""One piece of work, and its time through Python and through the command line."""

import cProfile
import os
import pstats
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fresh import fresh

type Work = Callable[[], object]


class Case(NamedTuple):
    name: str
    input: str
    items: int
    #: Loads what is needed, and gives the work to time. It is sent to another process.
    prepare: Callable[[], Work] | None
    #: Python's arguments.
    command: Sequence[object] = ()


class Seconds(NamedTuple):
    wall: float
    cpu: float


def _timed(work: Work) -> Seconds:
    def now() -> Seconds:
        times = os.times()
        return Seconds(time.perf_counter(), time.process_time() + times.children_user + times.children_system)

    before = now()
    work()
    after = now()
    return Seconds(after.wall - before.wall, after.cpu - before.cpu)


def _prepared(prepare: Callable[[], Work], profile: bool) -> Seconds:
    work = prepare()
    if not profile:
        return _timed(work)
    with cProfile.Profile() as profiler:
        seconds = _timed(work)
    pstats.Stats(profiler, stream=sys.stderr).sort_stats("cumulative").print_stats("morphsum/", 20)
    return seconds


def in_python(prepare: Callable[[], Work], profile: bool) -> Seconds:
    """Forking from a process that has only imported the libraries saves importing them for every case."""
    return fresh(_prepared, prepare, profile, method="forkserver")


def as_command(arguments: Sequence[object]) -> Seconds:
    def run() -> None:
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
        # An article that gets no headline sets the exit code, but is no failure of the command.
        if done.returncode and "got no headline" not in done.stderr:
            raise RuntimeError(done.stderr.strip().rpartition("\n")[2])

    return _timed(run)
