"""Shares blocks of work among processes. Whatever they cannot do, this process does itself.

loky starts each one afresh, so it neither runs the user's script again nor inherits threads. Each has a pipe
of its own, whose closing tells either side that the other has died: an executor's shared queue hangs if a
worker is killed in mid-write, and leaves orphans if the parent is.
"""

import gc
import logging
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, Self, TypeVar

import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Fewer blocks than this are done before a process could start and load a dictionary.
_FEWEST_BLOCKS = 8
#: The workers together stay within this many bytes, and within half of what is free.
_MEMORY = 2 * 2**30
_LEAST_MEMORY_EACH = 128 * 2**20
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
)
_log = logging.getLogger("morphsum")


class _Reply(NamedTuple):
    result: Any = None
    memory: int = 0
    failure: str | None = None


def _cores() -> int:
    """Those that the affinity mask, a container's quota and LOKY_MAX_CPU_COUNT allow."""
    import loky

    return int(loky.cpu_count())


class Workers:
    """Processes that start at the first long job, and end with the `with` block."""

    def __init__(self) -> None:
        self._processes: dict[Connection, Any] = {}
        self._started = self._warned = False
        self._memory = min(_MEMORY, psutil.virtual_memory().available // 2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    @property
    def memory_each(self) -> int:
        """The bytes that a worker may take before one is let go."""
        return self._memory // max(len(self._processes), 1)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Each worker gets `function` once, and keeps whatever it remembers."""
        rest = iter(items)
        first = list(islice(rest, 0 if self._started else _FEWEST_BLOCKS))
        if len(first) == _FEWEST_BLOCKS:
            self._start()
        rest = chain(first, rest)
        if self._processes:
            yield from self._share(function, rest)
        yield from map(function, rest)

    def _start(self) -> None:
        from loky.backend import get_context

        self._started = True
        count = min(_cores(), self._memory // _LEAST_MEMORY_EACH)
        try:
            for _ in range(count if count > 1 else 0):
                ours, theirs = Pipe()
                with theirs:
                    process = get_context("loky").Process(target=_serve, args=(theirs,), env=ONE_THREAD)
                    process.start()
                self._processes[ours] = process
        except Exception as error:  # a daemon may have no children, and a sandbox refuses in its own ways
            self._warn(repr(error))

    def _share(self, function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
        """Ends early, with the other items unread, if no worker is left."""
        import cloudpickle

        try:
            job = cloudpickle.dumps(function)
        except Exception as error:  # a plugin's __reduce__ may raise anything
            self._warn(repr(error))
            return
        idle, briefed = list(self._processes), set()
        busy: dict[Connection, tuple[int, Item]] = {}
        done: dict[int, Result] = {}
        # Until a reply tells how much memory this job takes, only two workers load its plugins.
        allowed, largest, sent, due = 2, 1, 0, 0
        while True:
            while idle and len(busy) < allowed and len(done) < 2 * len(self._processes):
                if not (taken := list(islice(items, 1))):
                    break
                pipe = idle.pop()
                with suppress(OSError):  # a dead worker shows when its reply is read
                    pipe.send((None if pipe in briefed else job, taken[0]))
                briefed.add(pipe)
                busy[pipe], sent = (sent, taken[0]), sent + 1
            if due in done:
                yield done.pop(due)
                due += 1
                continue
            if not busy:
                return
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                (number, item), reply = busy.pop(pipe), _receive(pipe)
                # If the fault lies in the item, this raises it with its own type and traceback.
                done[number] = function(item) if reply.failure else reply.result
                if reply.failure:
                    self._warn(reply.failure)
                    self._stop(pipe)
                else:
                    largest = max(largest, reply.memory)
                    allowed = max(self._memory // largest, 1)
                    idle.append(pipe)
                    while idle and len(self._processes) > allowed:
                        self._stop(idle.pop(0))

    def _stop(self, pipe: Connection) -> None:
        process = self._processes.pop(pipe)
        pipe.close()
        with suppress(psutil.Error):
            if process.is_alive():
                psutil.Process(process.pid).kill()
        process.join()

    def _warn(self, reason: str) -> None:
        if not self._warned:
            _log.warning("A worker process failed (%s), so preprocessing goes on with fewer.", reason)
        self._warned = True


def _receive(pipe: Connection) -> _Reply:
    try:
        reply: _Reply = pipe.recv()
    except (EOFError, OSError):
        return _Reply(failure="it died, perhaps for lack of memory")
    return reply


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it
    gc.disable()
    with suppress(EOFError, OSError):
        while True:
            job, item = pipe.recv()
            try:
                if job:
                    function = pickle.loads(job)
                reply = pickle.dumps(_Reply(function(item), psutil.Process().memory_info().rss))
            except Exception as error:
                reply = pickle.dumps(_Reply(failure=repr(error)))
            pipe.send_bytes(reply)
            # What survives is mostly remembered words, which no later collection need scan.
            gc.collect()
            gc.freeze()
