import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import psutil
import pytest

import morphsum
from morphsum import workers
from morphsum.errors import SettingsError
from morphsum.generation.headliner import Headliner

OPTIONS = {"device": "cpu", "precision": "fp32", "max_words": 8}


def _workers():
    return {child for child in psutil.Process().children() if "popen_loky" in " ".join(child.cmdline())}


def _pipeline(jobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(import_module("morphsum.generation.pipeline"), "cores", lambda: 2)
        return morphsum.pipeline(jobs=jobs, **OPTIONS)


@pytest.fixture(scope="module")
def texts(corpus):
    return ([row["text"] for row in corpus] * 4)[:71]


@pytest.fixture(scope="module")
def alone():
    return morphsum.pipeline(**OPTIONS)


@pytest.fixture(scope="module")
def expected(alone, texts):
    return alone(texts)


@pytest.fixture(scope="module")
def shared():
    return _pipeline(2)


def test_the_processes_write_what_one_does_with_bad_articles_in_place(shared, alone, texts, monkeypatch):
    articles, options = [*texts[:5], "", lambda: 1, *texts[5:]], {"on_error": "skip", "max_chars": 40}
    expected = alone(articles, **options)
    monkeypatch.delattr(Headliner, "answer")
    assert shared(articles, **options) == expected
    assert expected[5:7] == [None, None]


def test_threads_get_their_own_headlines(shared, texts, expected):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(shared, [texts, texts[::-1]])) == [expected, expected[::-1]]


def test_a_short_list_a_copy_and_a_fork_use_no_process(shared, texts, expected, monkeypatch):
    monkeypatch.delattr(workers.Workers, "map")
    assert shared(texts[:3]) == expected[:3]
    assert pickle.loads(pickle.dumps(shared))(texts) == expected
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert shared(texts) == expected


def test_no_reply_to_an_interrupted_call_reaches_the_next(texts, expected, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    headline = _pipeline(2)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "wait", interrupt)
        with pytest.raises(KeyboardInterrupt):
            headline(texts[::-1])
    assert headline(texts) == expected


def test_there_is_at_most_a_process_for_each_core_and_one_may_die(texts, expected, caplog):
    before = _workers()
    headline = _pipeline(50)
    killed, spared = _workers() - before
    killed.kill()
    assert headline(texts) == expected
    assert "it died" in caplog.text
    del headline
    assert spared.wait(60) == 0


def test_the_command_ends_with_its_processes(texts, expected, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(" ".join(text.split()) for text in texts), "utf-8")
    command = [sys.executable, "-m", "morphsum", "generate", tmp_path / "a.txt", "--lines", "--jobs=2"]
    command += ["--device=cpu", "--precision=fp32", "--max-words=8"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300)
    assert run.stdout.splitlines() == expected


@pytest.mark.parametrize("jobs", [0, -1, 1.5, None])
def test_a_wrong_number_is_refused(jobs):
    with pytest.raises(SettingsError, match="jobs must be a positive whole number"):
        morphsum.pipeline(jobs=jobs)
