import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
from itertools import count, islice
from pathlib import Path
from unittest.mock import Mock

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from morphsum.data import read_pairs, read_table
from morphsum.errors import DataError

PAIRS = [("Мост открыли, наконец.", "Мост"), ("007", "NA")]
RECORDS = [{"text": text, "title": title} for text, title in PAIRS]
CSV = 'text,title\n"Мост открыли, наконец.",Мост\n007,NA\n'
TSV = "text\ttitle\nМост открыли, наконец.\tМост\n007\tNA\n"
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def load_dataset(monkeypatch):
    mock = Mock(return_value=RECORDS)
    monkeypatch.setattr(datasets, "load_dataset", mock)
    return mock


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def parquet_bytes():
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(RECORDS), stream)
    return stream.getvalue()


SAME = {
    "plain.csv": CSV,
    "capitals.CSV": CSV,
    "bom.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": TSV.replace("\t", ";"),
    "hint.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "tabs.csv": TSV,
    "headers.csv": CSV.replace("text,title", " Text ,TITLE"),
    "spaced.csv": 'text, title\n"Мост открыли, наконец.", Мост\n007, "NA"\n',
    "title.csv": "Новости,\n\n" + CSV,
    "wide-title.csv": "Новости, март, 2024\n" + CSV,
    "empty-rows.csv": "\n" + CSV.replace("\n", "\n,\n\n"),
    "trailing-commas.csv": CSV.replace("\n", ",,\n"),
    "trailing-commas-below-header.csv": CSV.replace("\n", ",\n").replace(",\n", "\n", 1),
    "index.csv": ',text,title\n0,"Мост открыли, наконец.",Мост\n1,007,NA\n',
    "joined.csv": CSV.replace("007", "\ufefftext,title\n007"),
    "plain.tsv": TSV,
    "plain.jsonl": JSONL,
    "plain.ndjson": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "array.json": json.dumps(RECORDS, indent=2),
    "indented.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "summary.jsonl": JSONL.replace("title", "summary"),
    "plain.parquet": parquet_bytes(),
    "packed.parquet.gz": gzip.compress(parquet_bytes()),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "packed.tsv.xz": lzma.compress(TSV.encode()),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_give_the_same_pairs(name):
    assert read_pairs(saved(name, SAME[name]), skip_bad=False) == PAIRS


REFUSED = {
    "a.xml": ("", r"unknown extension '\.xml'"),
    "empty.csv": ("", "has no rows"),
    "empty.jsonl": ("\n", "has no rows"),
    "twice.csv": ("text,title,text\na,b,c\n", "more than one column named 'text'"),
    "cases.csv": ("Text,TEXT,title\na,b,c\n", "'Text', 'TEXT'. Pass one of them as --text-column"),
    "twice.jsonl": ('{"text": "a", "text": "b"}', "line 1: .*'text' occurs twice"),
    "windows.csv": (CSV.encode("cp1251"), "--file-encoding"),
    "late.jsonl": (b'{"text": "a", "title": "b"}\n' * 2000 + JSONL.encode("cp1251"), "--file-encoding"),
    "wide.tsv": (TSV.encode("utf-16"), "--file-encoding"),
    "unmarked.tsv": (TSV.encode("utf-16-le"), "--file-encoding"),
    "unmarked.txt": ("Мост открыли".encode("utf-16-be"), "--file-encoding"),
    "cut.jsonl.gz": (gzip.compress(JSONL.encode())[:-12], "is truncated"),
    "unpacked.csv.gz": (CSV, "Not a gzipped file"),
    "unpacked.csv.xz": (CSV, "cannot be read"),
    "cut.json": (json.dumps(RECORDS)[:-5], "not valid JSON"),
    "deep.json": ("[" * 100_000, "not valid JSON"),
    "strings.json": ('["a", "b"]', "record 1: expected a record with named fields"),
    "cut.parquet": (parquet_bytes()[:-20], "not Parquet"),
    "article.txt": ("Мост открыли.", "one article with no headline"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_unusable_files_name_the_cause(name):
    content, cause = REFUSED[name]
    with pytest.raises(DataError, match=f"{name}.*{cause}"):
        read_pairs(saved(name, content))


def test_a_folder_with_no_text_files_is_refused():
    Path("news.csv").mkdir()
    with pytest.raises(DataError, match="is a folder"):
        read_table("news.csv")


@pytest.mark.parametrize("encoding", ["windows-1251", "utf-16", "utf-16-le"])
def test_a_named_encoding_is_used(encoding):
    assert read_pairs(saved("a.csv", CSV.encode(encoding)), file_encoding=encoding) == PAIRS


def test_an_unknown_encoding_is_refused():
    with pytest.raises(DataError, match="--file-encoding 'russian' is unknown"):
        read_table(saved("a.csv", CSV), file_encoding="russian")


def test_a_stray_nul_is_not_taken_for_another_encoding():
    assert read_pairs(saved("a.csv", "text,title\nМост\0,a\n")) == [("Мост\0", "a")]


def test_a_missing_column_lists_the_others_and_the_option():
    table = read_table(saved("news.csv", "Выгрузка\nid;body;headline\n1;a, b;c\n"))
    with pytest.raises(DataError) as error:
        table.text_column()
    assert str(error.value) == (
        "news.csv has no column 'text'. Its columns are 'id', 'body', 'headline'. Pass --text-column body."
    )
    assert table.target_column(" Headline") == "headline"


def test_a_title_column_wins_over_a_summary():
    assert read_table([{"summary": "a", "Title": "b"}]).target_column() == "Title"


def test_rows_know_their_first_line_and_can_be_read_twice():
    long = "слово " * 50_000
    table = read_table(saved("a.csv", f'text,title\r\n"a\r\n\r\n""b""",c\r\n\r\n{long},d\r\n'))
    expected = [('a\n\n"b"', "a.csv, line 2"), (long, "a.csv, line 6")]
    for _ in range(2):
        assert [(row.text("text"), row.place) for row in table] == expected


@pytest.mark.parametrize("above", ["", "Новости за май\n\n", "sep=,\n", "# Exported: 2026-05-31\n"])
def test_one_column_keeps_its_unquoted_commas_and_may_have_a_title(above):
    table = read_table(saved("a.csv", above + "text\nМост открыли, наконец\nДа, открыли\n"))
    assert [row.text("text") for row in table] == ["Мост открыли, наконец", "Да, открыли"]


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Мост открыли', "a"), ("Второй", "b"), ("Третий", "c")],
        [('"Мост открыли', "a"), ("Второй", "b"), ('Экран 15"', "c")],
        [('"Глобус" открыли', '"Глобус'), ("Второй", 'b"')],
        [('"Мост', 'a"'), ("Второй", "b")],
    ],
)
def test_bare_quotes_in_tsv_swallow_nothing(pairs):
    content = "text\ttitle\n" + "".join(f"{text}\t{title}\n" for text, title in pairs)
    assert read_pairs(saved("a.tsv", content), skip_bad=False) == pairs


@pytest.mark.parametrize(
    ("line", "problem"),
    [("a,b,c", "3 cells"), ("a,b,", "3 cells"), ("a", "1 cell "), ('"a,b', "quote is unbalanced")],
)
def test_a_malformed_row_is_marked_and_its_neighbours_are_kept(line, problem):
    first, bad, *rest = read_table(saved("a.csv", f'text,title\n1,x\n{line}\n2,y\n"3",z\n'))
    assert [row.text("text") for row in (first, *rest)] == ["1", "2", "3"]
    assert ",".join(bad.values.values()).startswith(line)
    with pytest.raises(DataError, match=f"line 3: .*{problem}"):
        bad.text("text")


@pytest.mark.parametrize("name", ["a.txt", "a", "-"])
def test_plain_text_is_one_article(name, monkeypatch):
    content = "\ufeffМост.\r\n\r\nОткрыли.".encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = read_table(name if name == "-" else saved(name, content))
    assert table.is_text
    assert [row.values for row in table] == [{"text": "Мост.\n\nОткрыли."}]


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pd.DataFrame,
        datasets.Dataset.from_list,
        lambda records: datasets.Dataset.from_list(records).with_format("pandas"),
        lambda records: datasets.Dataset.from_list(records).to_iterable_dataset(),
        lambda records: datasets.DatasetDict(train=datasets.Dataset.from_list(records)),
    ],
)
def test_python_objects_give_the_same_pairs(make):
    assert read_pairs(make(RECORDS)) == PAIRS


def test_missing_values_of_a_dataframe_are_none():
    frame = pd.DataFrame({"text": ["a", None], 5: pd.array([1, None], dtype="Int64")})
    assert [row.values for row in read_table(frame)] == [{"text": "a", "5": 1}, {"text": None, "5": None}]


def test_a_missing_split_lists_the_others():
    with pytest.raises(DataError, match=r"no split 'test'.*train"):
        read_table(datasets.DatasetDict(train=datasets.Dataset.from_list(RECORDS)), split="test")


@pytest.mark.parametrize("data", [None, 5, b"a.csv", {"text": ["a"]}, ["a", "b"], []])
def test_other_objects_are_refused(data):
    with pytest.raises(DataError):
        read_table(data)


def test_an_endless_iterator_is_streamed():
    table = read_table({"text": str(number)} for number in count())
    assert [row.text("text") for row in islice(table, 1500)] == [str(number) for number in range(1500)]


def test_a_hub_id_is_loaded(load_dataset):
    assert read_pairs("owner/news-v1.1", split="test") == PAIRS
    load_dataset.assert_called_once_with("owner/news-v1.1", None, split="test")


def test_a_hub_failure_is_a_data_error(load_dataset):
    load_dataset.side_effect = ConnectionError("offline")
    with pytest.raises(DataError, match=r"owner/news is not a file.*offline"):
        read_table("owner/news")


@pytest.mark.parametrize("name", ["news", "dta/news.csv", "dta/news.gz", "data/news", "a/b/c", Path("a/b")])
def test_a_mistyped_file_never_reaches_the_hub(name, load_dataset):
    Path("data").mkdir()
    with pytest.raises(DataError, match="no such file"):
        read_table(name)
    load_dataset.assert_not_called()


def test_reading_csv_imports_nothing_heavy():
    script = (
        f"import sys, morphsum.data as data; data.read_pairs({saved('a.csv', CSV)!r});"
        "assert not {'torch', 'pyarrow', 'datasets', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
