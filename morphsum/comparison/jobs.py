"""Finishes the runs, here or in several processes."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed

lazy from loky import ProcessPoolExecutor

from morphsum.comparison.corpora import TestSet
from morphsum.comparison.runs import Run
from morphsum.errors import ModelError, MorphsumError
from morphsum.workers import ONE_THREAD

type Outcome = tuple[Run, MorphsumError | None]
_log = logging.getLogger("morphsum")


def finish(runs: Sequence[Run], tests: Sequence[TestSet], jobs: int, progress: bool) -> None:
    """A run that fails does not stop the others. Its error is raised once they are stored."""
    distinct = {run.folder: run for run in runs}.values()
    # Seed by seed, so that a passing load on the machine slows no row in all its runs.
    due = sorted((run for run in distinct if not run.finished(tests)), key=lambda run: run.seed or 0)
    if len(due) < len(distinct):
        _log.info("%d of %d runs are finished already.", len(distinct) - len(due), len(distinct))
    failures = []
    outcomes = _in_processes(due, tests, jobs) if jobs > 1 and due else _in_turn(due, tests, progress)
    for number, (run, error) in enumerate(outcomes, 1):
        if error:
            failures.append(type(error)(f"The run of {str(run)!r} failed: {error}"))
            _log.warning("%s", failures[-1])
        else:
            _log.info("Finished %d of %d: %s.", number, len(due), run)
    if failures:
        raise failures[0]


def _attempt(run: Run, tests: Sequence[TestSet], progress: bool) -> MorphsumError | None:
    try:
        run.finish(tests, progress)
    except MorphsumError as error:
        return error
    return None


def _in_turn(runs: Sequence[Run], tests: Sequence[TestSet], progress: bool) -> Iterator[Outcome]:
    for run in runs:
        _log.info("Starting %s.", run)
        yield run, _attempt(run, tests, progress)


def _in_processes(runs: Sequence[Run], tests: Sequence[TestSet], jobs: int) -> Iterator[Outcome]:
    jobs = min(jobs, len(runs))
    _log.info("Starting %d runs, %d at a time.", len(runs), jobs)
    environment = ONE_THREAD | {"LOKY_MAX_CPU_COUNT": "1"}
    pool = ProcessPoolExecutor(jobs, initializer=_end_with, initargs=(os.getpid(),), env=environment)
    try:
        futures = {pool.submit(_attempt, run, tests, False): run for run in runs}
        for future in as_completed(futures):
            yield futures[future], future.result()
        pool.shutdown()
    except BrokenExecutor as error:
        raise ModelError(
            f"One of {jobs} processes died, perhaps for lack of memory. Repeat the command with fewer --jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """An orphan would go on training, and keep its folder locked against the command that resumes it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
