import csv
import datetime
import errno
import io
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from morphsum.data import read_table, read_texts, write_table, writing
from morphsum.errors import DataError, ModelError

COLUMNS = ["text", "generated"]
ROWS = [
    {"text": 'Театр "Глобус",\nоткрыли;\tнаконец', "generated": "Театр"},
    {"text": "007", "generated": ""},
    {"text": '"Мост', "generated": "=1+1"},
]
TABLES = ["a.jsonl", "a.json", "a.csv", "a.tsv", "a.parquet", "a.csv.gz", "a.json.xz", "a.parquet.bz2"]
TABLES += ["a.xlsx", "a.xlsx.gz"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, rows, columns=COLUMNS, *, then=None, **options):
    with write_table(path, columns, **options) as writer:
        for row in rows:
            writer.write([row])
        if then:
            raise then


def read(path):
    return [row.values for row in read_table(path)]


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("name", TABLES)
def test_rows_read_back_unchanged(name):
    Path(name).write_text("old")
    write(name, ROWS)
    assert read(name) == ROWS
    assert files() == [name]


def test_text_output_has_one_line_per_row():
    write("a.txt", [{"text": "x", "generated": generated} for generated in ("Мост\nоткрыт", None, "Да")])
    assert Path("a.txt").read_text("utf-8") == "Мост открыт\n\nДа\n"


def test_no_rows_still_give_valid_files():
    for name in ("a.json", "a.csv", "a.parquet"):
        write(name, [])
    assert json.loads(Path("a.json").read_text()) == []
    assert read_table("a.csv").columns == read_table("a.parquet").columns == tuple(COLUMNS)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("- Мост открыт", "'- Мост открыт"),
        ("+7 495", "'+7 495"),
        ("@мэрия", "'@мэрия"),
        (" =A1", "' =A1"),
        ("'=A1", "''=A1"),
        ("'Мост'", "'Мост'"),
        ("-5", "-5"),
        ("+3,5", "+3,5"),
        ("'-5", "'-5"),
        ("", ""),
    ],
)
def test_a_cell_never_starts_a_formula(text, cell):
    write("a.csv", [{"generated": text}], ["generated"])
    with Path("a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["\ufeffgenerated"], [cell]]
    assert read_texts("a.csv") == [text]


def test_values_outside_json_are_written_sensibly():
    row = {"day": datetime.date(2024, 3, 1), "sum": Decimal("1.50"), "nan": float("nan"), "ids": np.arange(2)}
    write("a.jsonl", [row], list(row))
    write("a.csv", [row], list(row))
    assert read("a.jsonl") == [{"day": "2024-03-01", "sum": "1.50", "nan": None, "ids": [0, 1]}]
    assert read("a.csv") == [{"day": "2024-03-01", "sum": "1.50", "nan": "", "ids": "[0, 1]"}]


def test_parquet_keeps_its_types():
    source = pa.table(
        {
            "id": pa.array([1, None], pa.int16()),
            "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "sum": pa.array([Decimal("1.50"), None], pa.decimal128(9, 2)),
            "tags": pa.array([[], None], pa.list_(pa.string())),
            "topic": pa.array(["a", "a"]).dictionary_encode(),
        }
    )
    pq.write_table(source, "in.parquet")
    table = read_table("in.parquet")
    write("a.parquet", [{**row.values, "generated": "Мост"} for row in table], table.columns, like=table)
    assert pq.read_table("a.parquet").drop_columns("generated").equals(pq.read_table("in.parquet"))


def test_parquet_takes_types_from_all_rows():
    write("a.parquet", [{"a": None, "b": 1, "c": {}}, {"a": 2, "b": "два", "c": {}}], ["a", "b", "c"])
    assert read("a.parquet") == [{"a": None, "b": "1", "c": "{}"}, {"a": 2, "b": "два", "c": "{}"}]


def test_a_column_outside_the_header_is_reported_once(caplog):
    write("a.csv", [{"text": "a", "late": 1}] * 2)
    assert read("a.csv") == [{"text": "a", "generated": ""}] * 2
    assert ["'late'" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        (None, '{"text": "a", "generated": "Мост"}\n'),
        ("csv", "text,generated\na,Мост\n"),
        ("txt", "Мост\n"),
    ],
)
def test_no_path_means_stdout(format, expected, capsys):
    write(None, [{"text": "a", "generated": "Мост"}], format=format)
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.xml", "unknown extension"),
        ("a.xls", "Use .xlsx or .csv"),
        ("nowhere/a.csv", "nowhere does not exist"),
        (".", "is a folder"),
        ("in.csv", "also the input"),
    ],
)
def test_a_bad_destination_fails_before_any_work(name, cause):
    write("in.csv", ROWS)
    with pytest.raises(DataError, match=cause), write_table(name, COLUMNS, like=read_table("in.csv")):
        pytest.fail("the work started")
    assert files() == ["in.csv"]


@pytest.mark.parametrize("name", TABLES)
def test_an_error_keeps_the_old_file_and_the_finished_rows(name):
    Path(name).write_text("old")
    partial = name.replace("a.", "a.partial.", 1)
    with pytest.raises(ModelError) as error:
        write(name, ROWS, then=ModelError("Broken."))
    assert str(error.value) == f"Broken. The rows finished so far (3) are in {Path(partial).resolve()}."
    assert Path(name).read_text() == "old"
    assert read(partial) == ROWS


def test_interruptions_do_not_overwrite_each_others_rows(caplog):
    for rows in (ROWS, ROWS[:1], []):
        with pytest.raises(KeyboardInterrupt):
            write("a.csv", rows, then=KeyboardInterrupt())
    assert files() == ["a.partial-2.csv", "a.partial.csv"]
    assert (read("a.partial.csv"), read("a.partial-2.csv")) == (ROWS, ROWS[:1])
    assert "a.partial-2.csv" in caplog.messages[-1]


@pytest.mark.parametrize(("name", "kept"), [("a.jsonl", ["a.partial.jsonl"]), ("a.parquet", [])])
def test_a_full_disk_keeps_the_old_file_and_promises_only_what_was_saved(name, kept, monkeypatch):
    class Small(io.FileIO):
        def write(self, content):
            if self.tell() + len(content) > 200:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content)

    monkeypatch.setattr(writing, "open_bytes", lambda path, mode: io.BufferedWriter(Small(path, mode)))
    Path(name).write_text("old")
    with pytest.raises(DataError, match="No space left") as error:
        write(name, ROWS * 3)
    assert Path(name).read_text() == "old"
    assert files() == [name, *kept]
    assert ("partial" in str(error.value)) == bool(kept)


def test_a_replaced_file_keeps_its_link_and_permissions():
    Path("real.csv").touch(0o600)
    Path("a.csv").symlink_to("real.csv")
    write("a.csv", ROWS)
    assert read("real.csv") == ROWS
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600
