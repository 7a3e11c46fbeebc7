import json
import sys

import pytest
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from morphsum.training.trainer import Trainer


def _scalars(folder, tag):
    events = (e for file in folder.glob("tensorboard/*") for e in LegacyEventFileLoader(str(file)).Load())
    return [(e.step, value.simple_value) for e in events for value in e.summary.value if value.tag == tag]


def test_tensorboard_has_each_step_once_after_a_crash_and_resuming(train, tmp_path, monkeypatch):
    options = {"output": tmp_path, "max_steps": 14, "validate_every": 4, "learning_rate": 1e-9}
    step = Trainer.step
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", lambda self: step(self) if self.steps < 10 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(**options)
    assert [step for step, _ in _scalars(tmp_path, "train/loss")] == [4, 8]
    train(resume=True, **options)
    train(resume=True, **options)
    lines = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    for tag, name in [("train/loss", "loss"), ("valid/rouge1", "rouge1")]:
        steps, values = zip(*_scalars(tmp_path, tag), strict=True)
        assert steps == (4, 8, 12, 14)
        assert values == pytest.approx([line[name] for line in lines if name in line])


def test_training_needs_no_tensorboard(train, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    train(output=tmp_path, max_steps=1)
    assert (tmp_path / "metrics.jsonl").exists()
    assert not (tmp_path / "tensorboard").exists()


def test_the_plot_shows_losses_rouge_and_the_best_step(train, tmp_path, monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: figures.append(self) or save(self, *a, **k))
    train(output=tmp_path, max_steps=8, validate_every=4, learning_rate=1e-9)
    steps = {line.get_label(): list(line.get_xdata()) for axes in figures[0].axes for line in axes.lines}
    assert steps["Tokens"] == steps["ROUGE-1"] == [4, 8]
    assert steps["Best: step 4"] == [4, 4]
    assert (tmp_path / "learning-curve.png").read_bytes().startswith(b"\x89PNG")
