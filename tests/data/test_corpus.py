from pathlib import Path

import pytest

from morphsum.data import read_pairs, read_texts
from morphsum.errors import DataError

GOOD = {"text": "Мост открыли.", "title": "Мост"}


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"text": " ", "title": "a"}, "'text' is empty"),
        ({"text": "a", "title": None}, "'title' is empty"),
        ({"text": "a", "title": float("nan")}, "'title' is empty"),
        ({"text": "a"}, "'title' is missing"),
        ({"text": ["a"], "title": "b"}, "'text' holds list"),
        ({"text": "a\ud83d", "title": "b"}, "'text' holds half a character"),
        ("a", "expected a record"),
    ],
)
def test_a_bad_row_is_skipped_or_refused(record, problem, caplog):
    assert read_pairs([record, GOOD]) == [("Мост открыли.", "Мост")]
    assert f"index 0: {problem}" in caplog.text
    with pytest.raises(DataError, match=f"index 0: {problem}"):
        read_pairs([record, GOOD], skip_bad=False)


def test_one_warning_counts_bad_rows_and_names_the_first(tmp_path, caplog):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": "a", "title": "b"}\n\n{"text": "cut\n' * 5)
    assert len(read_pairs(path)) == 5
    [message] = caplog.messages
    assert message.startswith("Skipped 5 of 10 rows")
    assert "line 9: not valid JSON" in message
    assert message.endswith("and 2 more.")


def test_mostly_bad_rows_are_an_error():
    with pytest.raises(DataError, match="2 of 3 rows"):
        read_pairs([GOOD, {"text": "a"}, {"text": "b"}])


def test_blank_rows_are_no_records():
    blank = {"text": "", "title": None}
    assert len(read_pairs([blank, GOOD, blank], skip_bad=False)) == 1
    with pytest.raises(DataError, match="has no rows"):
        read_pairs([blank])


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "\na \r\n\nb\u2028c\n\n", ["", "a", "", "b\u2028c", ""]),
        ("a.txt", "a", ["a"]),
        ("a.txt", "", []),
        ("a.csv", "title,Generated\na,b\nc,\n", ["b", ""]),
        ("a.csv", 'generated\n""\nb\n', ["", "b"]),
        ("a.jsonl", '{"summary": null}\n{"summary": "a"}\n', ["", "a"]),
    ],
)
def test_empty_texts_keep_their_places(tmp_path, name, content, texts):
    (tmp_path / name).write_bytes(content.encode())
    assert read_texts(tmp_path / name) == texts


def test_texts_come_from_the_named_column_and_no_row_is_skipped(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"title": "a", "generated": "b", "mine": "c"}\n{"title": "d", "mine": "e"}\n')
    assert read_texts(path, column="mine") == ["c", "e"]
    assert read_texts(path, defaults=("summary", "title")) == ["a", "d"]
    with pytest.raises(DataError, match="line 2: 'generated' is missing"):
        read_texts(path)


def test_the_example_corpus_is_clean():
    pairs = read_pairs(Path(__file__).parents[2] / "examples" / "corpus.jsonl", skip_bad=False)
    assert len({pair.target for pair in pairs}) == len(pairs) == 120
