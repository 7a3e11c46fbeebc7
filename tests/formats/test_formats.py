import json
import shutil
from pathlib import Path

import pytest

import morphsum
from morphsum.folder import FORMAT

HERE = Path(__file__).parent
every_format = pytest.mark.parametrize("number", range(1, FORMAT + 1))


def _read(number, name):
    return json.loads((HERE / str(number) / name).read_bytes())


@every_format
def test_a_committed_model_gives_its_recorded_output(number, examples):
    assert _read(number, "config.json")["format"] == number
    pipe = morphsum.pipeline(HERE / str(number), device="cpu", precision="fp32")
    for name, (text, score) in _read(number, "recorded.json")["outputs"].items():
        [best] = pipe.candidates((examples / name).read_text("utf-8"), n=1)
        assert (best.text, best.score) == (text, pytest.approx(score, abs=1e-4))


@every_format
def test_a_committed_checkpoint_resumes(number, examples, tmp_path):
    folder = shutil.copytree(HERE / str(number), tmp_path / "model")
    before = (folder / "metrics.jsonl").read_text().splitlines()
    call = _read(number, "recorded.json")["call"] | {"max_steps": 102}
    morphsum.train(examples / "corpus.jsonl", output=folder, resume=True, **call)
    after = (folder / "metrics.jsonl").read_text().splitlines()
    assert after[:-2] == before
    assert json.loads(after[-2])["step"] == 102
    assert json.loads(after[-2])["loss"] < json.loads(before[0])["loss"]


def test_a_committed_language_analyses_and_inflects():
    language = morphsum.language(HERE / "language-1")
    assert language.analyse(["evde", "kolda"]) == [("ev", "NOUN|Case=Loc"), ("kol", "NOUN|Case=Loc")]
    assert language.inflect("kol", "NOUN|Case=Loc") == "kolda"
