import json
import os
import random
import resource
import tempfile

import numpy as np
import pytest

import morphsum
from morphsum import workers
from morphsum.data import Pair, spooling
from morphsum.data.spooling import Spool, SpooledPairs, cache_folder, in_blocks
from morphsum.errors import ModelError
from morphsum.ids.vocabulary import Numbering
from morphsum.presets import preset_settings
from morphsum.training import cache, pairs
from morphsum.training.holdout import hold_out
from morphsum.training.preparing import prepare


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def builds(monkeypatch):
    calls, build = [], cache.build
    monkeypatch.setattr(cache, "build", lambda *arguments: calls.append(1) or build(*arguments))
    return calls


def _prepare(data, encoding="word", valid=None, **changes):
    settings = preset_settings("headline").updated(changes)
    prep = morphsum.preprocessor("generic", encoding, ["salience"])
    options = {"base": None, "resumed": None, "progress": False, "split": "train", "dataset_config": None}
    return prepare(data, valid, prep, settings, changes=changes, **options)


def _content(prepared):
    sides = [(side.ids[:].tolist(), side.offsets.tolist()) for side in prepared.corpus]
    return prepared.fingerprint, prepared.vocabulary, prepared.held, prepared.settings, sides


def _invented(count):
    chance = random.Random(0)
    for _ in range(count):
        words = ["".join(chance.choices("абвгдеклмно", k=chance.randint(1, 5))) for _ in range(8)]
        yield {"text": f"<p>{' '.join(words).capitalize()}.</p>", "title": " ".join(words[2:5])}


def _write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _hold_out(rows):
    with Spool() as spool, workers.Workers() as pool:
        kept, held = hold_out(SpooledPairs(spool, in_blocks(rows)), 0, pool)
    return [row for row, keep in zip(rows, kept, strict=True) if keep], held


def test_the_fingerprint_that_checkpoints_record_stays_the_same():
    assert _prepare(_invented(600)).fingerprint == "b2ea19689ef90957acbc42c485bd71b9"


def test_workers_and_scratch_files_change_nothing(tmp_path, monkeypatch, caplog):
    alone = _prepare(_invented(1100), "bpe")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    monkeypatch.setattr(spooling, "_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(workers, "_FEWEST_BLOCKS", 2)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(pairs, "clean", None)  # only a worker can clean now
    assert _content(_prepare(_invented(1100), "bpe")) == _content(alone)
    assert not caplog.text


def test_ids_from_many_blocks_are_those_that_the_vocabulary_gives():
    rows = list(_invented(1100))
    prep, _, vocabulary, corpus, *_ = _prepare(rows, valid=rows[:2], min_count=1)
    expected = vocabulary.sequences([prep.encode(prep.clean(row["text"])) for row in rows], Numbering())
    assert np.array_equal(corpus.source.ids, expected.ids)
    chosen = [1099, 0, 512]
    assert np.array_equal(
        corpus.source.padded(chosen, corpus.source.ids), expected.padded(chosen, expected.ids)
    )
    assert corpus.source.ids[:].max() > 255


def test_the_cache_is_used_until_the_data_or_an_option_changes(corpus, builds):
    for data, options, total in [
        (corpus[:40], {}, 1),
        (iter(corpus[:40]), {"dropout": 0.0}, 1),
        (corpus[:40], {"source_words": 20}, 2),
        (corpus[:40], {"seed": 1}, 3),
        (corpus[1:41], {}, 4),
        (corpus[:40], {"valid": corpus[50:55]}, 5),
        (corpus[:40], {"valid": corpus[60:65], "seed": 1}, 5),
    ]:
        _prepare(data, **options)
        assert len(builds) == total


def test_a_cached_file_is_not_cleaned_again_but_warns_again(corpus, tmp_path, monkeypatch, caplog):
    path = _write(tmp_path / "news.jsonl", [*corpus, {"text": "a"}, {"text": "<p></p>", "title": "a"}])
    first, warnings = _prepare(path, "wordpiece"), list(caplog.messages)
    assert len(warnings) == 2
    caplog.clear()
    monkeypatch.setattr(pairs, "clean", None)
    second = _prepare(path.rename(tmp_path / "moved.jsonl"), "wordpiece")
    assert _content(second) == _content(first)
    assert second.preprocessor.encoding.state() == first.preprocessor.encoding.state()
    assert caplog.messages == [warning.replace("news.jsonl", "moved.jsonl") for warning in warnings]


def test_a_file_that_changes_while_it_is_read_is_not_cached(corpus, tmp_path, monkeypatch):
    path, load = _write(tmp_path / "news.jsonl", corpus), cache.load
    monkeypatch.setattr(cache, "load", lambda entry: _write(path, corpus[:50]) and load(entry))
    _prepare(path)
    assert not list(cache_folder().iterdir())


def test_a_run_resumed_on_the_wrong_data_does_not_lend_it_its_subwords(train, corpus, tmp_path):
    options = {"encoding": "bpe", "language": "generic", "max_steps": 1}
    wrong = train(corpus[:30], output=tmp_path / "model", **options).model.preprocessor
    with pytest.raises(ModelError, match="data is not what"):
        train(corpus[30:60], output=tmp_path / "model", resume=True, **options)
    assert train(corpus[30:60], **options).model.preprocessor.encoding.state() != wrong.encoding.state()


@pytest.mark.parametrize("left", [0, 5, 100, -1])
def test_a_truncated_entry_is_made_again(corpus, builds, left):
    expected = _content(_prepare(corpus))
    [entry] = cache_folder().iterdir()
    assert entry.stat().st_mode & 0o077 == 0
    entry.write_bytes(entry.read_bytes()[:left])
    assert _content(_prepare(corpus)) == expected
    assert len(builds) == 2


def test_old_entries_and_abandoned_files_are_deleted(corpus):
    cache_folder().mkdir(parents=True)
    for age, name in enumerate([*(f"{number}.corpus" for number in range(12)), "killed.partial"]):
        (cache_folder() / name).touch()
        os.utime(cache_folder() / name, (100 - age, 100 - age))
    (cache_folder() / "running.partial").touch()
    _prepare(corpus)
    names = {path.name for path in cache_folder().iterdir()}
    assert len(names) == 13
    assert {"running.partial", "10.corpus"} <= names


def test_a_cache_folder_that_cannot_be_made_stops_nothing(corpus, tmp_path, monkeypatch, caplog):
    expected = _content(_prepare(corpus))
    monkeypatch.setenv("XDG_CACHE_HOME", str(_write(tmp_path / "file", [])))
    monkeypatch.setattr(spooling, "_BYTES_IN_MEMORY", 0)
    assert _content(_prepare(corpus)) == expected
    assert "was not cached" in caplog.text


def test_disks_that_fill_up_stop_nothing(tmp_path, monkeypatch, caplog):
    expected = _content(_prepare(_invented(2100)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "full"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(spooling, "_BYTES_IN_MEMORY", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, limits[1]))
    try:
        prepared = _prepare(_invented(2100))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert _content(prepared) == expected
    assert "held in memory" in caplog.text
    assert not list(cache_folder().iterdir())


def test_retold_stories_do_not_leak_from_the_held_out_rows(corpus):
    rows = [Pair(row["text"], row["title"]) for row in corpus]
    retold = [
        Pair("Как сообщает газета, " + text, f"Срочно {number}") for number, (text, _) in enumerate(rows)
    ]
    kept, held = _hold_out(rows + retold)
    assert len(held) == 12
    assert len(kept) >= 200
    assert not {pair.text[-80:] for pair in held} & {pair.text[-80:] for pair in kept}


def test_of_rows_from_one_template_only_copies_are_left_out():
    kept, held = _hold_out([Pair(f"Курс валюты на сегодня равен {n % 300}", "Курс") for n in range(600)])
    assert (len(kept), len(held)) == (540, 30)
    assert not set(kept) & set(held)
