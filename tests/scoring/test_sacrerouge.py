import json
import shutil

import pytest

import morphsum
from morphsum.errors import DataError
from morphsum.scoring import write_sacrerouge


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_each_pair_is_a_record_of_the_reference_based_reader(tmp_path):
    write_sacrerouge(tmp_path / "out.jsonl", ["Мэр ушёл", None], ["Мэр ушел", "Раз.\nДва."], "mine")
    first, second = records(tmp_path / "out.jsonl")
    assert first == {
        "instance_id": "0",
        "summarizer_id": "mine",
        "summarizer_type": "peer",
        "summary": {"text": "Мэр ушёл"},
        "references": [{"text": "Мэр ушел"}],
    }
    assert (second["instance_id"], second["summary"]["text"]) == ("1", "")
    assert second["references"] == [{"text": ["Раз.", "Два."]}]


def test_evaluate_exports_what_it_scored(headline, corpus, tmp_path):
    rows = [*corpus[:3], {"text": "12345", "title": "Цифры"}]
    scores = morphsum.evaluate(rows, headline, sacrerouge=tmp_path / "out.jsonl", progress=False)
    pairs = [(r["summary"]["text"], r["references"][0]["text"]) for r in records(tmp_path / "out.jsonl")]
    assert pairs[-1] == ("", "Цифры")
    assert morphsum.score(*zip(*pairs, strict=True)) == scores["model"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("test.jsonl", "is also the input"),
        ("link.jsonl", "is also the input"),
        ("out.csv", "reads JSON Lines"),
        ("nowhere/out.jsonl", "does not exist"),
    ],
)
def test_a_bad_destination_is_refused_before_the_model_is_loaded(examples, tmp_path, name, message):
    data = shutil.copy(examples / "corpus.jsonl", tmp_path / "test.jsonl")
    (tmp_path / "link.jsonl").symlink_to(data)
    with pytest.raises(DataError, match=message):
        morphsum.evaluate(data, "no-such-model", sacrerouge=tmp_path / name)
    assert data.read_bytes() == (examples / "corpus.jsonl").read_bytes()
