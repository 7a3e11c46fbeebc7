import json

import pytest

from morphsum.data import json as reader
from morphsum.data import read_table
from morphsum.errors import DataError

RECORDS = [{"text": 'Мост\ufeff [открыли], "да"' * n, "title": None, "size": 1.5e-7 * n} for n in range(30)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("window", [2, 7, 100])
def test_an_array_is_read_through_a_window(tmp_path, monkeypatch, window, indent):
    monkeypatch.setattr(reader, "_PIECE_CHARACTERS", window)
    path = tmp_path / "news.json"
    path.write_text(json.dumps([*RECORDS, 1.25e-7], indent=indent, ensure_ascii=False) + " []", "utf-8")
    *rows, last = read_table(path)
    assert [row.values for row in rows] == RECORDS
    assert last.problem.endswith("1.25e-07")


@pytest.mark.parametrize("tail", ["", ",", ",]", ' {"a": 1}]', ',\n  {"a": tru}]', ', {"a": "b'])
def test_a_broken_array_names_the_place(tmp_path, monkeypatch, tail):
    monkeypatch.setattr(reader, "_PIECE_CHARACTERS", 50)
    path = tmp_path / "news.json"
    path.write_text(document := json.dumps(RECORDS, indent=1).removesuffix("\n]") + tail)
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(document)
    with pytest.raises(DataError, match=f"line {whole.value.lineno} column"):
        read_table(path)
