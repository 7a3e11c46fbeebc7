import gzip
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from morphsum.data import read_pairs, read_table, write_table
from morphsum.errors import DataError

quick = settings(derandomize=True, database=None, deadline=None, max_examples=30)
TRICKY = st.sampled_from([*"\"',;|\t\n\r\0\ufeff\u2028\uffff =-", "_x000D_", "_x005F", "text", "007", "#N/A"])
TEXTS = st.lists(st.text(max_size=6) | TRICKY, max_size=5).map("".join)
PAIRS = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5)
LINES = TEXTS.map(lambda text: "Я" * 40 + " ".join(text.replace("\0", "").splitlines()) + ".")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def round_trip(path, pairs):
    rows = [{"id": f"№{number}", "text": text, "title": title} for number, (text, title) in enumerate(pairs)]
    with write_table(path, ["id", "text", "title"]) as writer:
        writer.write(rows)
    return [(row.values["text"], row.values["title"]) for row in read_table(path) if not row.problem]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json.gz", "a.parquet", "a.xlsx"])
@quick
@given(pairs=PAIRS)
@example(pairs=[("_x0041\x01", " \r\n😀 ")])
def test_any_text_is_read_back_exactly(folder, name, pairs):
    assert round_trip(folder / name, pairs) == pairs


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@settings(quick, max_examples=100)
@given(pairs=PAIRS)
def test_delimited_text_is_read_back_but_for_its_line_ends(folder, name, pairs):
    def unified(text):
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")

    def spaced(text):
        """A TSV cell with both tabs and line breaks may be taken for bare rows, as the manual says."""
        return text.replace("\t", " ") if name == "a.tsv" and "\n" in unified(text) else text

    pairs = [tuple(map(spaced, pair)) for pair in pairs]
    found = round_trip(folder / name, pairs)
    assert [tuple(map(unified, pair)) for pair in found] == [tuple(map(unified, pair)) for pair in pairs]


@quick
@given(pairs=st.lists(st.tuples(LINES, LINES), min_size=1, max_size=5), end=st.sampled_from(["\n", "\r\n"]))
def test_parallel_lines_stay_paired_whatever_they_hold(folder, pairs, end):
    pairs = [(text + "\u2028\x0c\x85.", title) for text, title in pairs]
    (folder / "a.src").write_bytes(end.join(text for text, _ in pairs).encode())
    (folder / "a.tgt.gz").write_bytes(gzip.compress("".join(title + end for _, title in pairs).encode()))
    assert read_pairs(folder / "a.src", target_file=folder / "a.tgt.gz") == pairs


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.json", "b.txt", "b.xlsx", "b.parquet", "b.csv.bz2"])
@quick
@given(
    content=st.binary(max_size=60) | TEXTS.map(str.encode),
    start=st.sampled_from([b"", b"text,title\n", b"[{"]),
)
def test_any_bytes_give_rows_or_a_message(folder, name, start, content):
    (folder / name).write_bytes(start + content)
    with suppress(DataError):
        assert all(name in row.place for row in read_table(folder / name))
