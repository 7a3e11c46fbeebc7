"""A run is stopped at each change that it makes to its folder, in turn."""

import errno
import hashlib
import json
import os
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
import safetensors.torch
import torch

import morphsum
from morphsum.errors import ModelError
from morphsum.folder import load_model, save_model
from morphsum.training import curve, metrics
from morphsum.training.base import identity
from morphsum.training.trainer import Trainer

QUICK = {"language": "generic", "encoding": "word", "max_words": 4, "beam": 1, "source_words": 12}
RUN = QUICK | {"max_steps": 3, "save_every": 1, "validate_every": 2}
CHECKPOINT = "checkpoint/state.safetensors"


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Drawing and waiting for the disk would take most of each run's time."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(
        metrics, "save_curve", lambda output, *_: curve.replace_file(output / curve.CURVE, b"-")
    )


@pytest.fixture
def run(train, corpus):
    return lambda folder, **options: train(corpus[:20], output=folder, **RUN | options)


@contextmanager
def _before_each_change(folder, act):
    """Calls `act` before a rename or a deletion in the folder, and when half of a write has been done."""
    opened = Path.open

    class Halting:
        def __init__(self, file):
            self.file, self.flush, self.fileno = file, file.flush, file.fileno

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def write(self, content):
            self.file.write(content[: len(content) // 2])
            self.file.flush()
            act("write")
            self.file.write(content[len(content) // 2 :])

    def open_(path, mode="r", *rest, **options):
        file = opened(path, mode, *rest, **options)
        return Halting(file) if "r" not in mode and path.is_relative_to(folder) else file

    def watched(change):
        def changed(path, *rest, **options):
            if path.is_relative_to(folder) and path.exists():
                act(change.__name__)
            return change(path, *rest, **options)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", open_)
        for name in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(Path, name, watched(getattr(Path, name)))
        yield


def _wrecks(folder, work):
    """Copies of the folder as a kill at each change would leave it, with no clean-up done."""
    copies = []
    with _before_each_change(
        folder, lambda _: copies.append(shutil.copytree(folder, f"{folder}-{len(copies)}"))
    ):
        work()
    return list(map(Path, copies))


def _log(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def _outcome(folder):
    names = ("model.safetensors", CHECKPOINT)
    tensors = [safetensors.torch.save(safetensors.torch.load_file(folder / name)) for name in names]
    steps = [(line["step"], line.get("rouge1")) for line in _log(folder)]
    files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if "tfevents" not in path.name)
    return (
        hashlib.sha256(b"".join(tensors)).hexdigest(),
        steps,
        [name for name in files if "lock" not in name],
    )


def _whole(folder):
    model = load_model(folder)
    return identity(model), model.settings, model.preprocessor.states(), model.validation


def test_resuming_is_exact_after_a_kill_at_each_change(run, tmp_path):
    wrecks = _wrecks(tmp_path / "run", lambda: run(tmp_path / "run"))
    expected = _outcome(tmp_path / "run")
    assert len(wrecks) > 30
    for wreck in wrecks:
        if (wreck / "config.json").exists():
            load_model(wreck)
        run(wreck, resume=True)
        assert _outcome(wreck) == expected, wreck


def test_resuming_is_exact_after_the_disk_fills_at_each_write(run, tmp_path, caplog):
    run(tmp_path / "whole")
    expected = _outcome(tmp_path / "whole")
    for room in count():
        folder, writes = tmp_path / str(room), []

        def fill(change, writes=writes, room=room):
            writes += [change] * (change == "write")
            if change == "write" and len(writes) > room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        caplog.clear()
        with _before_each_change(folder, fill):
            try:
                run(folder)
                message = caplog.text
            except ModelError as error:
                message = str(error)
        if len(writes) <= room:
            break
        assert os.strerror(errno.ENOSPC) in message
        assert not list(folder.rglob("*.partial"))
        run(folder, resume=True)
        assert _outcome(folder) == expected, room
    assert room > 15


def test_a_kill_while_overwriting_leaves_the_old_model_or_the_new(run, tmp_path):
    folder = tmp_path / "run"
    run(folder, encoding="bpe")
    old = _whole(folder)
    wrecks = _wrecks(folder, lambda: run(folder, overwrite=True, max_steps=1, seed=1))
    new = _whole(folder)
    found = list(map(_whole, wrecks))
    assert 0 < found.count(old) < len(found)
    assert found == [old] * found.count(old) + [new] * (len(found) - found.count(old))
    for wreck in wrecks:
        shutil.rmtree(wreck / ".incoming", ignore_errors=True)
        with suppress(ModelError):
            assert _whole(wreck) in (old, new)


def test_a_kill_while_saving_leaves_the_whole_model_or_room_to_save_again(run, tmp_path):
    pipe = run(tmp_path / "run")
    for wreck in _wrecks(tmp_path / "copy", lambda: pipe.save_pretrained(tmp_path / "copy")):
        if not (wreck / "config.json").exists():
            pipe.save_pretrained(wreck)
        assert _whole(wreck) == _whole(tmp_path / "copy")
        assert load_model(wreck).card == load_model(tmp_path / "copy").card != ""


@pytest.mark.parametrize("edited", [False, True])
def test_overwriting_leaves_nothing_of_the_old_model_but_an_edited_card(run, tmp_path, caplog, edited):
    folder, card = tmp_path / "run", tmp_path / "run/README.md"
    run(folder, encoding="bpe").save_pretrained(tmp_path / "copy")
    card.write_bytes((tmp_path / "copy/README.md").read_bytes() + b"Mine." * edited)
    (folder / "encoding-mine.bin").write_text("mine")
    [events] = folder.glob("tensorboard/*")
    run(folder, overwrite=True, max_steps=1)
    assert [path.name for path in folder.rglob("*.bin")] == ["encoding-mine.bin"]
    assert not events.exists()
    assert {line["step"] for line in _log(folder)} == {1}
    assert card.exists() == ("README.md was edited" in caplog.text) == edited


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"", lambda b: b[:-9] + b"\1" * 9])
def test_a_damaged_checkpoint_is_refused_and_harms_no_model(run, tmp_path, damage):
    run(tmp_path)
    before, log = _whole(tmp_path), _log(tmp_path)
    (tmp_path / CHECKPOINT).write_bytes(damage((tmp_path / CHECKPOINT).read_bytes()))
    with pytest.raises(ModelError, match=r"state\.safetensors is damaged.*--from.*--overwrite"):
        run(tmp_path, resume=True)
    assert (_whole(tmp_path), _log(tmp_path)) == (before, log)


def test_a_damaged_line_of_the_log_does_not_stop_resuming(run, tmp_path):
    run(tmp_path)
    log, path = _log(tmp_path), tmp_path / "metrics.jsonl"
    path.write_bytes(b'\0\0\xff\n[]\n{"step": "1"}\n' + path.read_bytes() + b'{"step": 4, "lo')
    run(tmp_path, resume=True)
    assert _log(tmp_path) == log


@pytest.mark.parametrize("name", ["tensorboard", "learning-curve.png"])
def test_a_view_of_the_log_that_cannot_be_written_stops_nothing(run, tmp_path, caplog, name):
    (tmp_path / name).mkdir() if name.endswith("png") else (tmp_path / name).touch()
    assert run(tmp_path).model.validation
    assert f"Going on without {tmp_path / name}" in caplog.text


def test_a_loss_that_is_not_finite_is_never_saved_even_if_the_weights_are(run, tmp_path, monkeypatch):
    step = Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda self: step(self) / (self.steps < 3))
    with pytest.raises(ModelError, match="diverged by step 3"):
        run(tmp_path, max_steps=9)
    with safetensors.safe_open(tmp_path / CHECKPOINT, "pt") as file:
        assert json.loads(file.metadata()["progress"])["steps"] == 2


def test_weights_too_large_for_16_bits_are_not_saved_in_them(run, tmp_path):
    model = run(tmp_path / "run").model
    with torch.no_grad():
        model.network.embeddings.table.weight[5] = 1e6
    with pytest.raises(ModelError, match="without `half`"):
        save_model(tmp_path / "half", model, half=True)
    assert not (tmp_path / "half").exists()


def test_two_runs_cannot_share_a_folder(run, tmp_path, monkeypatch):
    step = Trainer.step

    def intrude(trainer):
        with pytest.raises(ModelError, match="Another run is training"):
            run(tmp_path, overwrite=True)
        return step(trainer)

    monkeypatch.setattr(Trainer, "step", intrude)
    run(tmp_path, max_steps=1)
    assert morphsum.pipeline(tmp_path).model.validation["step"] == 1


@pytest.mark.parametrize("name", ["checkpoint", CHECKPOINT, "checkpoint/config.json"])
def test_resuming_follows_no_link_out_of_the_folder(run, tmp_path, name):
    run(tmp_path / "run")
    (tmp_path / "run" / name).rename(tmp_path / "outside")
    (tmp_path / "run" / name).symlink_to(tmp_path / "outside")
    with pytest.raises(ModelError, match="outside its folder"):
        run(tmp_path / "run", resume=True)


def test_training_writes_through_no_link(run, tmp_path):
    folder, outside = tmp_path / "run", tmp_path / "outside"
    run(folder)
    outside.mkdir()
    (outside / "mine").write_text('{"step": 1}\n')
    shutil.rmtree(folder / "tensorboard")
    (folder / "metrics.jsonl").unlink()
    for name in ("tensorboard", ".incoming"):
        (folder / name).symlink_to(outside)
    for name in ("metrics.jsonl", "checkpoint/.state.safetensors.partial"):
        (folder / name).symlink_to(outside / "mine")
    run(folder, resume=True, max_steps=4)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"mine": '{"step": 1}\n'}
    assert {line["step"] for line in _log(folder)} == {4}
