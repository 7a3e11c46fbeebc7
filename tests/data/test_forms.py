"""Every row of the table of input forms in docs/data.md, through the command line."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import morphsum
from morphsum.cli import main

PAIRS = [
    ("Мэр города открыл новый мост через реку, сообщили в администрации.", "Мэр открыл мост"),
    ('Театр "Глобус" в субботу покажет премьеру; билеты уже проданы.', "Театр покажет премьеру"),
]
HEADER = ("text", "title")
ROWS = [HEADER, *PAIRS]
RECORDS = [dict(zip(HEADER, pair, strict=True)) for pair in PAIRS]
TEXTS, TITLES = ("".join(f"{line}\n" for line in side) for side in zip(*PAIRS, strict=True))


def delimited(rows, delimiter=","):
    csv.writer(content := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return content.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, CSV)
    return content.getvalue()


def folder(name, texts):
    return {f"{name}/{number}.txt": text for number, text in zip((2, 10), texts, strict=True)}


CSV, XLSX, OLE = delimited(ROWS), workbook(news=ROWS), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99)
DATELINE = (
    "<p><strong></strong></p>\n<p><strong>москва, 1 дек&nbsp;&mdash; риа новости, иван петров.</strong> "
)
RIA = json_lines(
    {"text": f"{DATELINE}{t.replace(' ', '&nbsp;', 1)}</p>".lower(), "title": h.lower()} for t, h in PAIRS
)
LENTA = delimited(
    [("url", "title", "text", "topic", "tags", "date")]
    + [("news/1", title, text, "Россия", "Все", "2018/12/15") for text, title in [*PAIRS, ("", "Пусто")]]
)
ARTICLES = folder("a", TEXTS.splitlines())
LONG = "слово " * 30_000


def clean(files, options="", pairing=""):
    """Read as the clean file by `generate` with `options`, and by `evaluate` with `pairing` too."""
    return "clean", files, options, pairing


def paired(files, options):
    return "paired", files, options, None


def bad_row(files, reason):
    return "bad row", files, "", reason


def error(files, cause, options=""):
    return "error", files, options, cause


FORMS = {
    "JSON Lines, also named `.json`": [clean({n: json_lines(RECORDS)}) for n in ("a.jsonl", "a.json")],
    "A JSON array": [clean({"a.json": json.dumps(RECORDS, indent=1)})],
    "CSV, TSV, Parquet, `.xlsx`": [
        clean({"a.csv": CSV}),
        clean({"a.tsv": delimited(ROWS, "\t")}),
        clean({"a.parquet": pd.DataFrame(RECORDS).to_parquet()}),
        clean({"a.xlsx": XLSX}),
    ],
    "`.gz`, `.bz2`, `.xz`": [clean({"a.csv.xz": lzma.compress(CSV.encode())})],
    "A byte-order mark, CRLF": [clean({"a.csv": "\ufeff" + CSV.replace("\n", "\r\n")})],
    "Semicolons, tabs or `\\|` between cells": [clean({"a.csv": delimited(ROWS, d)}) for d in ";\t|"],
    "Quoted line breaks, very long cells": [
        clean({"a.csv": delimited([(*HEADER, "note"), *((t.replace(" ", "\n"), h, LONG) for t, h in PAIRS)])})
    ],
    "Headers in another case or with spaces": [clean({"a.csv": delimited([(" Text ", "TITLE"), *PAIRS])})],
    "Blank lines and rows": [
        clean({"a.csv": "\n" + CSV.replace("\n", "\n,\n\n")}),
        clean({"a.jsonl": json_lines(RECORDS).replace("\n", "\n \n")}),
        clean({"a.xlsx": workbook(news=[(), HEADER, (" ", ""), PAIRS[0], (), PAIRS[1]])}),
    ],
    "A title above the header (up to 9 rows), or the header repeated below": [
        clean({"a.csv": delimited([("Новости",), HEADER, PAIRS[0], HEADER, PAIRS[1]])}),
        clean({"a.xlsx": workbook(news=[("Новости",), (), HEADER, PAIRS[0], HEADER, PAIRS[1]])}),
    ],
    "Bare, unbalanced quotes in TSV": [
        clean({"a.tsv": "id\ttext\ttitle\n" + "".join(f'"1\t{text}\t{title}\n' for text, title in PAIRS)})
    ],
    "An empty first sheet": [clean({"a.xlsx": workbook(empty=[], news=ROWS)})],
    "Several sheets with data": [
        clean({"a.xlsx": workbook(notes=[("Выгрузка за март",)], news=ROWS)}),
        clean({"a.xlsx": workbook(old=ROWS[:2], news=ROWS)}, "--split news"),
        error({"a.xlsx": workbook(old=ROWS, news=ROWS)}, "sheets 'old', 'news'. Name one with --split"),
    ],
    "A folder of `.txt` files": [
        clean(ARTICLES | {"a/.1.txt": "Скрыт"} | folder("b", TITLES.splitlines()), pairing="--target-file b"),
        paired(folder("a", [f"{title}\n\n{text}" for text, title in PAIRS]), "--target-column first-line"),
    ],
    "Parallel source and target files": [
        paired({"a.src": TEXTS, "a.tgt": TITLES}, "--target-file a.tgt"),
        error({"a.src": TEXTS * 2, "b": TITLES}, "a.src has 4 lines and b has 2", "--target-file b"),
    ],
    "RIA's dump: lower-cased HTML in `ria.json.gz`": [
        ("lower", {"ria.json.gz": gzip.compress(RIA.encode())}, "", "")
    ],
    "Lenta's dump: `lenta-ru-news.csv.bz2`": [
        bad_row({"lenta.csv.bz2": bz2.compress(LENTA.encode())}, "line 4: 'text' is empty")
    ],
    "An unbalanced quote in CSV, too many or too few cells, a line of broken JSON": [
        bad_row({"a.csv": CSV + '"Мост,Мост\n'}, "line 4: a double quote is unbalanced"),
        bad_row({"a.csv": CSV + "Мост,мост,мост\n"}, "line 4: 3 cells"),
        bad_row({"a.jsonl": json_lines(RECORDS) + '{"text": "Мо'}, "line 3: not valid JSON"),
    ],
    "A spreadsheet error such as `#NAME?` for an article": [
        bad_row({"a.xlsx": workbook(news=[*ROWS, ("#NAME?", "Мост")])}, "row 4: 'text' holds the spreadsheet")
    ],
    "Windows-1251, UTF-16 or another encoding": [
        *(
            error({"a.csv": CSV.encode(name)}, "--file-encoding")
            for name in ("cp1251", "utf-16", "utf-16-le")
        ),
        error({"a.txt": "Мост".encode("utf-16-le")}, "--file-encoding"),
        *(clean({"a.csv": CSV.encode(name)}, f"--file-encoding {name}") for name in ("cp1251", "utf-16")),
    ],
    "No `text` column, or two columns of one name": [
        error({"a.xlsx": workbook(news=[("Отчёт",), ("body", "title"), *PAIRS])}, "Pass --text-column body"),
        error({"a.csv": delimited([("text", "text"), *PAIRS])}, "more than one column named 'text'"),
    ],
    "An empty table, a broken JSON array, a truncated archive or workbook": [
        error({"a.csv": ""}, "has no rows"),
        error({"a.xlsx": workbook(empty=[])}, "has no rows"),
        error({"a.json": json.dumps(RECORDS)[:-9]}, "not valid JSON"),
        error({"a.csv.gz": gzip.compress(CSV.encode())[:-20]}, "is truncated"),
        error({"a.xlsx": XLSX[:-200]}, "is damaged"),
    ],
    "`.xls`, `.ods`, `.docx`, `.pdf`, `.zip`": [
        error({"a.xls": OLE}, "Use .xlsx or .csv"),
        error({"a.ods": zipped("content.xml")}, "Use .xlsx or .csv"),
        error({"a.docx": zipped("word/document.xml")}, "a word processor's document"),
        error({"a.pdf": "%PDF-1.4\n"}, "a PDF document"),
        error({"a.zip": zipped("a.csv")}, "Use it unpacked"),
    ],
    "A binary file under another format's name": [
        error({"a.csv": XLSX}, "an .xlsx"),
        error({"a.xlsx": OLE}, "an old .xls"),
        error({"a.xlsx": zipped("a.csv")}, "not an Excel workbook"),
        error({"a.txt": "%PDF-1.4\n"}, "a PDF document"),
        error({"a.jsonl": gzip.compress(b"{}")}, "Add .gz"),
        error({"a.csv": random.Random(0).randbytes(999)}, "If it is text at all"),
        error({"a.txt": bytes(range(1, 128))}, "If it is text at all"),
    ],
}


@pytest.fixture
def run(headline, tmp_path, monkeypatch, capsys, caplog):
    caplog.set_level("INFO", "morphsum")  # as `main` does, but this is undone
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(morphsum, "pipeline", lambda **_: headline, raising=False)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture(scope="module")
def expected(headline):
    """For the clean rows and for the same in lower case, the headlines and the scores."""
    lowered = [{key: value.lower() for key, value in record.items()} for record in RECORDS]
    return [
        (headline(row["text"] for row in rows), morphsum.evaluate(rows, headline, progress=False))
        for rows in (RECORDS, lowered)
    ]


@pytest.mark.parametrize(
    ("kind", "files", "options", "detail"),
    [
        pytest.param(*case, id=f"{form[:24]}-{i}")
        for form, cases in FORMS.items()
        for i, case in enumerate(cases)
    ],
)
def test_a_form_gives_the_clean_result_or_names_the_cause(run, expected, kind, files, options, detail):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    data, (headlines, scores) = Path(next(iter(files))).parts[0], expected[kind == "lower"]

    code, out, errors = run(f"evaluate {data} --json {options} {detail if kind == 'clean' else ''}")
    if kind == "error":
        assert (code, out) == (1, "")
    else:
        assert (code, json.loads(out)) == (0, scores)
    if kind in ("error", "bad row"):
        assert detail in errors
    if "--target" in options:
        return

    code, _, errors = run(f"generate {data} --output out.txt {options}")
    assert code == (kind in ("error", "bad row"))
    assert not code or detail in errors
    if kind != "error":
        assert Path("out.txt").read_text("utf-8").splitlines() == headlines + [""] * code


def test_the_manual_lists_exactly_these_forms():
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    table = page.partition("| Input form |")[2].partition("\n\n")[0].splitlines()[2:]
    assert [line.split(" | ")[0].removeprefix("| ") for line in table] == list(FORMS)
