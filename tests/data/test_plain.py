from pathlib import Path

import pytest

from morphsum.data import read_pairs, read_table
from morphsum.errors import DataError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files, encoding="utf-8"):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding)


def test_a_folder_gives_its_text_files_in_natural_order(caplog):
    names = ["1.txt", "2.TXT", "10.txt", "a2/1.txt", "a10/1.txt", "B.txt"]
    save({f"news/{name}": name for name in [*names, ".1.txt", ".git/1.txt", "photo.jpg"]})
    assert [row.values for row in read_table("news")] == [{"file": name, "text": name} for name in names]
    assert "Left out: 1, such as news/photo.jpg" in caplog.text


def test_an_unreadable_file_in_a_folder_is_a_bad_row():
    save({"news/1.txt": "Мост"}, "cp1251")
    save({"news/2.txt": "Мост"})
    bad, good = read_table("news")
    assert (bad.values, good.text("text")) == ({"file": "1.txt"}, "Мост")
    assert "--file-encoding" in bad.problem


def test_the_headlines_of_a_folder_are_never_guessed():
    save({"news/1.txt": "\nМост\n\nЕго открыли.\nВчера."})
    with pytest.raises(DataError, match=r"--target-column first-line.*--target-file"):
        read_pairs("news")
    assert read_pairs("news", target_column="first-line") == [("\nЕго открыли.\nВчера.", "Мост")]


def test_folders_are_paired_by_name(caplog):
    save({f"a/{n}.txt": f"a{n}" for n in (1, 2, 3)} | {f"b/{n}.txt": f"b{n}" for n in (2, 3, 4)})
    assert read_pairs("a", target_file="b") == [("a2", "b2"), ("a3", "b3")]
    assert "a/1.txt: 'title' is missing" in caplog.text
    assert "b/4.txt: 'text' is missing" in caplog.text


def test_a_blank_line_in_one_parallel_file_shifts_nothing(caplog):
    save({"a": "a1\n\n\na4\n\n\n", "b": "b1\nb2\n\nb4"})
    assert read_pairs("a", target_file="b") == [("a1", "b1"), ("a4", "b4")]
    assert "Skipped 1 of 3 rows in a and b:\n  a and b, line 2: 'text' is empty" in caplog.text


@pytest.mark.parametrize(
    ("data", "target", "cause"),
    [
        ("a", "news/1.txt", "a has 3 lines and news/1.txt has 1"),
        ("news/1.txt", "a", "news/1.txt has 1 lines and a has 3"),
        ("a", "news", "cannot be paired"),
        ("a", "gone", "gone cannot be read"),
        ("a.csv", "a", "a.csv is a table"),
        ([{"text": "a"}], "a", "goes with a file"),
    ],
)
def test_what_cannot_be_paired_names_the_cause(data, target, cause):
    save({"a": "1\n2\n3\n", "news/1.txt": "1\n", "a.csv": "text\n1\n2\n"})
    with pytest.raises(DataError, match=cause):
        read_pairs(data, target_file=target)
