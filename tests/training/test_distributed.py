import json
import os
import subprocess
import sys

import pytest
import safetensors.torch
import torch

#: Each rank has a folder and a cache of its own, as on machines that share no disk.
SCRIPT = """
import json, os, signal, sys
from pathlib import Path
import morphsum
from morphsum.errors import MorphsumError
from morphsum.training.trainer import Trainer

rank, plan = int(os.environ["RANK"]), json.loads(Path("plan.json").read_text())
os.chdir(f"rank{rank}")
os.environ["XDG_CACHE_HOME"] = os.path.abspath("../cache" + str(rank))
outcomes, step = {}, Trainer.step

def attempt(name, rows=plan["rows"], **changes):
    try:
        pipe = morphsum.train(rows, output=name, **plan["options"] | changes)
        outcomes[name] = pipe(rows[0]["text"])
    except (MorphsumError, KeyboardInterrupt) as error:
        outcomes[name] = repr(error)
    Path(f"../outcomes{rank}.json").write_text(json.dumps(outcomes))

def at_step_3(action):
    def disturbed(self):
        if rank == 1 and self.steps == 3:
            action()
        return step(self)
    Trainer.step = disturbed

attempt("whole")
attempt("broken", max_steps=4)
attempt("broken", resume=True)
attempt("from-one", resume=True)
attempt("to-one", max_steps=4)
attempt("tuned", base=plan["base"], coverage_from=0)
EXTRAS = {"optimizer": "muon", "cloze": 0.2, "risk_weight": 1.0}
attempt("extras", **EXTRAS)
attempt("extras-broken", max_steps=4, **EXTRAS)
attempt("extras-broken", resume=True, **EXTRAS)
attempt("wordpiece", encoding="wordpiece", max_steps=1)
attempt("stalled", max_steps=None, learning_rate=1e-9, validate_every=2, patience=2)
attempt("late", max_steps=None, max_minutes=1e-9 if rank else 60)
attempt("taken")
attempt("other-data", plan["rows"][rank:])
attempt("no-column", text_column="body" if rank else "text")
at_step_3(lambda: signal.raise_signal(signal.SIGINT))
attempt("interrupted", max_steps=None)
at_step_3(lambda: 1 / 0)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
attempt("crashed")
"""
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
TORCHRUN += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": "1"}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def _state(folder):
    return safetensors.torch.load_file(folder / "checkpoint/state.safetensors")


def _metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def _assert_close(one, other):
    """The optimiser's moments are compared too: Adam's weights would hide a gradient of the wrong scale."""
    torch.testing.assert_close(_state(one), _state(other), atol=2e-5, rtol=1e-3)


@pytest.fixture(scope="module")
def rows(corpus):
    """Batches of 5 do not divide by two ranks, and the last has one row."""
    return corpus[:16]


@pytest.fixture(scope="module")
def options(tiny, corpus):
    plain = {"dropout": 0.0, "token_dropout": 0.0, "device": "cpu", "precision": "fp32", "progress": False}
    short = {"batch_size": 5, "max_steps": 9, "max_words": 6, "valid": corpus[20:22], "learning_rate": 0.002}
    return tiny | plain | short | {"encoding": "stem", "coverage_from": 6, "min_count": 1}


@pytest.fixture(scope="module")
def launch(train, rows, options, tmp_path_factory):
    """The folder of one launch, which makes all the runs of `SCRIPT`, and of the lone runs to compare."""
    folder = tmp_path_factory.mktemp("launch")
    (folder / "rank0/taken").mkdir(parents=True)
    (folder / "rank0/taken/config.json").touch()
    (folder / "rank1").mkdir()
    train(rows, output=folder / "alone", **options)
    train(rows, output=folder / "rank0/from-one", **options | {"max_steps": 4})
    plan = {"rows": rows, "options": options, "base": str(folder / "alone")}
    (folder / "plan.json").write_text(json.dumps(plan))
    (folder / "script.py").write_text(SCRIPT)
    with (folder / "log").open("w") as log:
        subprocess.run(
            [*TORCHRUN, "script.py"], cwd=folder, env=os.environ | LOOPBACK, stderr=log, timeout=600
        )
    return folder


@pytest.fixture(scope="module")
def outcomes(launch):
    found = [json.loads(path.read_text()) for path in sorted(launch.glob("outcomes*.json"))]
    assert ["interrupted" in runs for runs in found] == [True, True], (launch / "log").read_text()
    return {name: [runs.get(name) for runs in found] for name in found[0]}


def test_two_ranks_learn_and_log_what_one_process_does(launch):
    _assert_close(launch / "rank0/whole", launch / "alone")
    assert _state(launch / "rank0/whole")["network/decoder.attention.coverage"].any()
    for two, one in zip(_metrics(launch / "rank0/whole"), _metrics(launch / "alone"), strict=True):
        assert two | {"seconds": 0} == pytest.approx(one | {"seconds": 0}, abs=1e-3)


def test_only_rank_0_writes_and_every_rank_gets_the_pipeline(launch, outcomes):
    assert not list((launch / "rank1").iterdir())
    for name in ("whole", "wordpiece"):
        assert outcomes[name][0] == outcomes[name][1]
        assert (launch / "rank0" / name / "model.safetensors").exists()


@pytest.mark.parametrize(("broken", "whole"), [("broken", "whole"), ("extras-broken", "extras")])
def test_two_ranks_resume_exactly(launch, broken, whole):
    """Rank 1 resumes from the weights of rank 0, so this also shows that the two had not drifted apart."""
    resumed, unbroken = _state(launch / "rank0" / broken), _state(launch / "rank0" / whole)
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)
    assert any(name.endswith("momentum_buffer") for name in resumed) == (whole == "extras")


def test_a_run_resumes_with_another_number_of_ranks(launch, train, rows, options):
    train(rows, output=launch / "rank0/to-one", resume=True, **options)
    _assert_close(launch / "rank0/to-one", launch / "alone")
    _assert_close(launch / "rank0/from-one", launch / "alone")


def test_two_ranks_fine_tune_as_one_process_does(launch, train, rows, options, tmp_path):
    train(rows, output=tmp_path, base=launch / "alone", **options | {"coverage_from": 0})
    _assert_close(launch / "rank0/tuned", tmp_path)


def test_all_stop_when_rouge_stalls_or_one_is_late_or_interrupted(launch, outcomes):
    last = {
        name: _metrics(launch / "rank0" / name)[-1]["step"] for name in ("stalled", "late", "interrupted")
    }
    assert last == {"stalled": 6, "late": 10, "interrupted": 10}
    assert outcomes["interrupted"] == ["KeyboardInterrupt()"] * 2
    assert _state(launch / "rank0/interrupted")["optimizer0/step"] == 10


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("taken", "ModelError", "already holds config.json"),
        ("other-data", "DataError", "Rank 1 has other data"),
        ("no-column", "DataError", "body"),
    ],
)
def test_an_error_on_one_rank_is_raised_on_both(outcomes, name, kind, message):
    assert all(outcome.startswith(kind) and message in outcome for outcome in outcomes[name])


def test_a_crash_within_a_step_ends_the_other_rank(launch, outcomes):
    assert "ZeroDivisionError" in (launch / "log").read_text()
    assert "lost contact with another rank" in outcomes["crashed"][0]


def test_the_command_saves_a_checkpoint_when_torchrun_is_terminated(examples, tiny, tmp_path):
    settings = tiny | {"validate_every": 5, "patience": 1000, "max_words": 6}
    (tmp_path / "tiny.json").write_text(json.dumps(settings))
    command = [*TORCHRUN, "-m", "morphsum", "train", str(examples / "corpus.jsonl"), "--language", "generic"]
    command += ["--output", "model", "--config", "tiny.json", "--device", "cpu", "--max-steps", "300"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | LOOPBACK, stderr=subprocess.PIPE) as run:
        log = b""
        for line in run.stderr:
            log += line
            if b"Step 5: ROUGE" in line:
                run.terminate()
    step = _metrics(tmp_path / "model")[-1]["step"]
    assert log.count(b"2 ranks over gloo") == log.count(b"Saved a checkpoint at step %d." % step) == 1
    assert _state(tmp_path / "model")["optimizer0/step"] == step < 300
