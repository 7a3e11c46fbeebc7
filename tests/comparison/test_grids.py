import json

import pytest

import morphsum
from morphsum.cli import main
from morphsum.comparison import runs
from morphsum.errors import DataError, ModelError, MorphsumError
from morphsum.training.trainer import Trainer


@pytest.fixture
def steps(monkeypatch):
    """The number of each training step that is taken."""
    taken, step = [], Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda trainer: taken.append(trainer.steps) or step(trainer))
    return taken


def weights(folder):
    [file] = folder.glob("runs/*/model.safetensors")
    return file.read_bytes()


def test_every_row_gets_the_same_epochs_and_scores_as_evaluate_does(compare, data, tmp_path):
    results = compare(encodings=["word"], vary={"batch_size": [8, 12]}, seeds=[0, 1], epochs=2)
    assert {name: (row["steps"], row["epochs"]) for name, row in results["rows"].items()} == {
        "word, batch_size=8": (6, 2),
        "word, batch_size=12": (4, 2),
    }
    folder = tmp_path / "out" / results["rows"]["word, batch_size=12"]["runs"][1]["folder"]
    model = morphsum.pipeline(folder, device="cpu", precision="fp32")
    alone, scores = morphsum.evaluate(data / "test.jsonl", model), results["tests"]["test"]["scores"]
    assert model.model.settings.training.seed == 1
    assert scores["word, batch_size=12"]["rougeL"]["seeds"][1] == pytest.approx(alone["model"]["rougeL"])
    assert scores["first sentence"]["rouge1"]["mean"] == pytest.approx(alone["first_sentence"]["rouge1"])
    assert json.loads((tmp_path / "out/results.json").read_bytes()) == results


def test_only_what_has_changed_is_run_again(compare, data, corpus, write_rows, steps):
    def taken(**options):
        steps.clear()
        results = compare(encodings=["word"], max_steps=1, **options)
        return len(steps), results["tests"]["test"]["articles"]

    assert taken() == (1, 4)
    assert taken(save_every=5) == (0, 4)
    assert taken(vary={"dropout": [0.25, 0.1]}) == (1, 4)
    write_rows(data / "test.jsonl", corpus[30:33])
    assert taken() == (0, 3)
    write_rows(data / "valid.jsonl", corpus[40:42])
    assert taken() == (1, 3)
    write_rows(data / "train.jsonl", corpus[1:25])
    assert taken() == (1, 3)


def test_a_killed_run_goes_on_from_its_checkpoint(compare, steps, tmp_path, monkeypatch):
    options, step = {"encodings": ["word"], "max_steps": 4, "save_every": 2}, Trainer.step
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", lambda trainer: step(trainer) if trainer.steps < 3 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            compare(**options)
    compare(**options)
    assert steps == [0, 1, 2, 2, 3]
    compare(**options, output=tmp_path / "unbroken")
    assert weights(tmp_path / "out") == weights(tmp_path / "unbroken")


def test_data_that_changes_under_a_run_is_not_stored_as_the_old(
    compare, data, corpus, write_rows, monkeypatch
):
    monkeypatch.setattr(runs, "train", lambda *_, **__: write_rows(data / "train.jsonl", corpus[:9]))
    with pytest.raises(DataError, match=r"train\.jsonl changed during"):
        compare(encodings=["word"])


def test_a_failed_run_is_named_after_the_others_are_stored(compare, monkeypatch, tmp_path):
    def train(*arguments, **options):
        if options["dropout"] == 0.1:
            raise ModelError("Training diverged.")
        morphsum.train(*arguments, **options)

    monkeypatch.setattr(runs, "train", train)
    with pytest.raises(ModelError, match=r"word, dropout=0.1, seed 0' failed: Training diverged"):
        compare(encodings=["word"], vary={"dropout": [0.1, 0.2]}, max_steps=1)
    assert len(list(tmp_path.glob("out/runs/*/outputs-*.json"))) == 1


def test_jobs_train_in_other_processes_on_one_thread(compare, steps):
    results = compare(language="generic", encodings=["word"], seeds=[0, 1], max_steps=1, jobs=2)
    assert not steps
    assert [run["hardware"] for run in results["rows"]["word"]["runs"]] == [["cpu, fp32, 1 thread"]] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"source_words": [20, 30]}}, "unfair: source_words is 20 .* and 30"),
        ({"vary": {"max_steps": [1, 2]}, "max_steps": 1}, "unfair: max_steps"),
        ({"vary": {"max_steps": [1, 2]}}, "budget is in epochs"),
        ({"vary": {"batch_size": [4, 8]}, "max_steps": 1}, "unfair: batch_size.*pass --epochs"),
        ({"vary": {"patience": [1, 2]}}, "unfair: patience"),
        ({"vary": {"seed": [1, 2]}}, "--seeds"),
        ({"max_minutes": 1}, "machine's load"),
        ({"epochs": 0}, "positive"),
        ({"seeds": [1, 1]}, "seed 1"),
        ({"encodings": ["word", "word"]}, "Two rows are named 'word'"),
        ({"encodings": ["word", "lema"]}, "row 'lema'.*no encoding"),
        ({"baseline": "bpe"}, "no row 'bpe'"),
        ({"scorer": "perl"}, "not ASCII"),
        ({"dropuot": 0.1}, "Did you mean 'dropout'"),
        ({"outputs": {"short": [["one"]]}}, "row 'short'.*1 items"),
    ],
)
def test_an_unfair_or_faulty_grid_is_refused_before_any_training(compare, tmp_path, options, message):
    with pytest.raises(MorphsumError, match=message):
        compare(**options)
    assert not (tmp_path / "out").exists()


def test_the_command_trains_a_grid_from_parallel_files(corpus, tmp_path, capsys, no_plots, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for column in ("text", "title"):
        lines = [" ".join(row[column].split()) for row in corpus[:4]]
        (tmp_path / f"{column}.txt").write_text("\n".join(lines), "utf-8")
    command = (
        "compare text.txt --target-file title.txt --valid text.txt --valid-target-file title.txt "
        "--test text.txt --test-target-file title.txt --output out --encodings word --features grammemes "
        "--vary cell=lstm,gru --max-steps 1 --set beam=1 --outputs editor=title.txt --json"
    )
    assert main(command.split()) == 0
    results = json.loads(capsys.readouterr().out)
    assert list(results["rows"]) == ["word + grammemes, cell=lstm", "word + grammemes, cell=gru", "editor"]
    assert results["tests"]["text"]["scores"]["editor"]["rouge1"]["mean"] == 100
    assert results["cautions"][0].startswith("4 articles of text are also in the training data")


def test_a_retrained_model_is_run_again(train, corpus, tmp_path, no_plots):
    def parameters(**options):
        train(corpus[:12], valid=corpus[:2], output=tmp_path / "m", max_steps=1, overwrite=True, **options)
        results = morphsum.compare(test={"t": corpus[:2]}, output=tmp_path, models={"m": tmp_path / "m"})
        return results["rows"]["m"]["parameters"]

    assert parameters(encoding="word") < parameters(encoding="word", decoder_size=48)
