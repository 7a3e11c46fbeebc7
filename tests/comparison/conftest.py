import json

import pytest

import morphsum


@pytest.fixture(scope="session")
def write_rows():
    def write(path, rows):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return path

    return write


@pytest.fixture
def data(corpus, write_rows, tmp_path):
    for name, rows in {"train": corpus[:24], "valid": corpus[24:26], "test": corpus[26:30]}.items():
        write_rows(tmp_path / "data" / f"{name}.jsonl", rows)
    return tmp_path / "data"


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a tiny training."""
    monkeypatch.setattr("morphsum.comparison.report.scores_plot", lambda scores: "")
    monkeypatch.setattr("morphsum.comparison.report.curves_plot", lambda rows: "")


@pytest.fixture
def compare(data, tiny, tmp_path, no_plots):
    def run(**options):
        defaults = {"data": data, "output": tmp_path / "out", "device": "cpu", "precision": "fp32"}
        return morphsum.compare(**tiny | defaults | {"progress": False, "beam": 1, "max_words": 6} | options)

    return run
