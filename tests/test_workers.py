import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from morphsum import workers
from morphsum.errors import DataError
from morphsum.workers import Workers

UNGUARDED = """
import os, time
from morphsum import workers

workers.cores = lambda: 2
with workers.Workers() as pool:
    for pid in pool.map(lambda _: time.sleep(0.01) or os.getpid(), range(10**9)):
        print(pid, flush=True)
"""


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    with Workers() as started:
        yield started


def test_a_short_job_starts_no_process(pool):
    assert set(pool.map(lambda _: os.getpid(), range(7))) == {os.getpid()}


def test_results_come_in_order_and_items_are_read_only_a_little_ahead(pool):
    items, pids = iter(range(100)), set()
    for expected, (number, pid) in enumerate(pool.map(lambda number: (number, os.getpid()), items)):
        assert number == expected
        assert items.__length_hint__() >= 90 - number
        pids.add(pid)
    assert (number, len(pids - {os.getpid()})) == (99, 2)


def test_the_work_of_workers_that_die_is_done_all_the_same(pool, caplog):
    parent = os.getpid()

    def fatal(number):
        return os._exit(1) if number > 3 and os.getpid() != parent else number

    assert list(pool.map(fatal, range(20))) == list(range(20))
    assert caplog.text.count("it died") == 1


def test_an_error_keeps_its_type_and_blames_no_worker(pool, caplog):
    def refuse(number):
        raise DataError("a bad row")

    with pytest.raises(DataError, match="a bad row"):
        list(pool.map(refuse, range(20)))
    assert not caplog.text


def test_a_job_that_cannot_be_sent_is_done_here(pool, caplog):
    lock = threading.Lock()
    assert list(pool.map(lambda number: lock and number, range(20))) == list(range(20))
    assert "pickle" in caplog.text


def test_workers_are_let_go_if_together_they_take_too_much_memory(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "_LEAST_MEMORY_EACH", 1)
    monkeypatch.setattr(workers, "_MEMORY", 1000)
    with Workers() as pool:
        pids = list(pool.map(lambda _: os.getpid(), range(20)))
        assert len(set(pids[2:])) == 1
        assert sum(map(psutil.pid_exists, set(pids))) == 1


@pytest.mark.parametrize("ending", ["killed", "interrupted"])
def test_workers_need_no_main_guard_and_end_with_their_parent(tmp_path, ending):
    (tmp_path / "script.py").write_text(UNGUARDED)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, tmp_path / "script.py"], start_new_session=True, **pipes)
    pids = {int(parent.stdout.readline()) for _ in range(4)}
    assert len(pids - {parent.pid}) == 2
    if ending == "killed":
        parent.kill()
    else:
        os.killpg(parent.pid, signal.SIGINT)
    # Every descendant holds these pipes, so they close only when the last has ended.
    _, errors = parent.communicate(timeout=60)
    assert errors.count("Traceback") == (ending == "interrupted")
