import datetime
import re
import zipfile

import openpyxl
import pytest

from morphsum.data import excel, read_table, write_table
from morphsum.errors import DataError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def save(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def write(path, *values):
    with write_table(path, ["text"]) as writer:
        for value in values:
            writer.write([{"text": value}])
    return [row[0] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]


def test_cells_are_the_text_that_the_sheet_shows(path):
    cases = [
        ("007", "General", "007"),
        ("NA", "General", "NA"),
        (7, "000", "007"),
        (2024.0, "General", "2024"),
        (0.1 + 0.2, "General", "0.3"),
        (2.5, "0", "3"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (0.125, "0.0%", "12.5%"),
        (True, "General", "TRUE"),
        (datetime.date(2024, 3, 1), "dd.mm.yyyy", "2024-03-01"),
        (datetime.datetime(2024, 3, 1, 9, 30), "dd.mm.yyyy hh:mm", "2024-03-01T09:30:00"),
        ("a_x000D_\nb_xD83D__xDE00_", "General", "a\r\nb😀"),
    ]
    book = save(path, ["text"], *([value] for value, _, _ in cases))
    for number, (_, style, _) in enumerate(cases, 2):
        book.active.cell(number, 1).number_format = style
    book.save(path)
    assert [row.text("text") for row in read_table(path)] == [shown for *_, shown in cases]


def test_a_cell_right_of_the_header_is_kept_and_a_hidden_sheet_is_not(path):
    book = save(path, ["text"], ["a"], ["b", "note"])
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path)
    assert [row.values for row in read_table(path)] == [
        {"text": "a", "column 2": ""},
        {"text": "b", "column 2": "note"},
    ]


def test_a_sheet_that_understates_its_size_loses_no_rows(path, tmp_path):
    save(tmp_path / "whole.xlsx", ["text"], ["a"], ["b"])
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(path, "w") as wrong:
        for name in whole.namelist():
            wrong.writestr(name, re.sub(rb'ref="A1:A3"', b'ref="A1:A1"', whole.read(name)))
    assert [row.text("text") for row in read_table(path)] == ["a", "b"]


def test_written_text_is_never_a_formula_an_error_or_a_number(path):
    texts = ["=1+1", "#N/A", "007", "-5"]
    cells = write(path, *texts, 5, 10**18)
    assert [(cell.value, cell.data_type) for cell in cells] == [
        *((text, "s") for text in texts),
        (5, "n"),
        (str(10**18), "s"),
    ]


@pytest.mark.parametrize("character", ["я", "😀", "\x01"])
def test_a_cell_over_the_limit_is_an_error_that_keeps_the_rows_before(path, character):
    with pytest.raises(DataError, match="row 3: 'text' is too long for a cell"):
        write(path, "я" * 32_767, character * 40_000)
    [row] = read_table(path.with_name("a.partial.xlsx"))
    assert row.values == {"text": "я" * 32_767}


def test_a_full_sheet_is_an_error_that_keeps_its_rows(path, monkeypatch):
    monkeypatch.setattr(excel, "_SHEET_ROWS", 3)
    with pytest.raises(DataError, match=r"a sheet holds 3 rows.*a\.partial\.xlsx"):
        write(path, "a", "b", "c")
    assert len(list(read_table(path.with_name("a.partial.xlsx")))) == 2
