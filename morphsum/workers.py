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
from typing import Any, NamedTuple, Self

import psutil
lazy import cloudpickle
lazy from loky import cpu_count
lazy from loky.backend import get_context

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


def cores() -> int:
    """Those that the affinity mask, a container's quota and LOKY_MAX_CPU_COUNT allow."""
    return int(cpu_count())


class Workers:
    """Processes that end with the `with` block, or with this object."""

    def __init__(self, count: int | None = None) -> None:
        """With no `count`, there is one for each core that memory allows, from the first long job on."""
        self._processes: dict[Connection, Any] = {}
        self._started = self._warned = False
        free = psutil.virtual_memory().available
        self._memory = free if count else min(_MEMORY, free // 2)
        self._function: object = None
        self._job, self._briefed = b"", set[Connection]()
        #: How many may work at once, and the most memory that one has taken.
        self._allowed, self._largest = 0, 1
        self._count = count
        if count:
            self._start(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    @property
    def memory_each(self) -> int:
        """The bytes that a worker may take before one is let go."""
        return self._memory // max(len(self._processes), 1)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """The results in order. Each worker gets `function` once, and keeps whatever it remembers."""
        rest = iter(items)
        first = list(islice(rest, 0 if self._started else _FEWEST_BLOCKS))
        if len(first) == _FEWEST_BLOCKS:
            self._start(min(cores(), self._memory // _LEAST_MEMORY_EACH))
        rest = chain(first, rest)
        if self._processes and self._take_on(function):
            busy: dict[Connection, tuple[int, Item]] = {}
            try:
                yield from self._share(function, rest, busy)
            finally:
                # After an interruption, their replies would be taken for those of the next items.
                for pipe in busy.keys() & self._processes.keys():
                    self._stop(pipe)
        yield from map(function, rest)

    def _start(self, count: int) -> None:
        self._started = True
        try:
            for _ in range(count if count > 1 else 0):
                ours, theirs = Pipe()
                with theirs:
                    process = get_context("loky").Process(target=_serve, args=(theirs,), env=ONE_THREAD)
                    process.daemon = True  # or the interpreter would wait for it at exit
                    process.start()
                self._processes[ours] = process
        except Exception as error:  # a daemon may have no children, and a sandbox refuses in its own ways
            self._warn(repr(error))

    def _take_on(self, function: object) -> bool:
        """Whether the workers can be sent it. They keep the last one between calls."""
        if function != self._function:
            try:
                self._job = cloudpickle.dumps(function)
            except Exception as error:  # a plugin's __reduce__ may raise anything
                self._warn(repr(error))
                return False
            # Until a reply tells how much memory this job takes, only two workers load its plugins.
            self._function, self._briefed, self._allowed, self._largest = function, set(), self._count or 2, 1
        return True

    def _share[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterator[Item],
        busy: dict[Connection, tuple[int, Item]],
    ) -> Iterator[Result]:
        """Ends early, with the other items unread, if no worker is left."""
        idle, sent, due = list(self._processes), 0, 0
        done: dict[int, Result] = {}
        while True:
            while idle and len(busy) < self._allowed and len(done) < 2 * len(self._processes):
                if not (taken := list(islice(items, 1))):
                    break
                pipe = idle.pop()
                busy[pipe], sent = (sent, taken[0]), sent + 1
                with suppress(OSError):  # a dead worker shows when its reply is read
                    pipe.send((None if pipe in self._briefed else self._job, taken[0]))
                self._briefed.add(pipe)
            if due in done:
                yield done.pop(due)
                due += 1
                continue
            if not busy:
                return
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                reply, (number, item) = _receive(pipe), busy.pop(pipe)
                if reply.failure:
                    self._stop(pipe)
                    # If the fault lies in the item, this raises it with its own type and traceback.
                    done[number] = function(item)
                    self._warn(reply.failure)
                else:
                    done[number], self._largest = reply.result, max(self._largest, reply.memory)
                    self._allowed = max(self._memory // self._largest, 1)
                    idle.append(pipe)
                    while idle and len(self._processes) > self._allowed:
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
            _log.warning("A worker process failed (%s), so the work goes on with fewer.", reason)
        self._warned = True


def _receive(pipe: Connection) -> _Reply:
    try:
        reply: _Reply = pipe.recv()
    except EOFError, OSError:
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
