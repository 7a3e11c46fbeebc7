import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pytest

import morphsum
from morphsum.data import Writer, read_table
from morphsum.errors import DataError
from morphsum.generation import files
from morphsum.generation.files import generate_files
from morphsum.memory import no_garbage_collection


@pytest.fixture(scope="module")
def pipe():
    return morphsum.pipeline(device="cpu", precision="fp32", batch_size=4, beam=2)


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_rows_keep_their_order_and_columns(pipe, corpus, tmp_path, name):
    rows = [{"id": number, "tags": ["a"], **row} for number, row in enumerate(corpus[:36])]
    rows[33]["text"] = ""
    assert generate_files(pipe, [rows], tmp_path / name) == 1
    expected = pipe([row["text"] for row in rows], on_error="skip")
    assert [row.values for row in read_table(tmp_path / name)] == [
        row | {"generated": text or ""} for row, text in zip(rows, expected, strict=True)
    ]


def test_every_bad_row_gets_its_reason(pipe, tmp_path, caplog):
    rows = [{"text": ""}] * 15 + [{"text": "Мэр открыл мост"}, {"text": "<p></p>"}]
    assert generate_files(pipe, [rows], tmp_path / "out.xlsx", reason_column="why") == 16
    reasons = [row.values["why"] for row in read_table(tmp_path / "out.xlsx")]
    assert reasons[14:16] == ["the data, index 14: 'text' is empty.", ""]
    assert caplog.messages[:-1] == list(filter(None, reasons))
    assert len(caplog.messages) == 17


def test_a_text_file_has_an_article_on_each_line_only_if_asked(pipe, tmp_path, capsys):
    texts = ["Мэр открыл мост через реку", "Театр покажет премьеру в субботу"]
    (path := tmp_path / "a.txt").write_text("\n\n".join(texts), "utf-8")
    generate_files(pipe, [path], lines=True)
    assert capsys.readouterr().out.splitlines() == pipe(texts)
    generate_files(pipe, [path])
    assert len(capsys.readouterr().out.splitlines()) == 1


def test_a_folder_keeps_its_names_and_none_of_its_files_is_overwritten(pipe, tmp_path):
    for name in ("1.txt", "2.txt"):
        (tmp_path / name).write_text("Мэр открыл мост", "utf-8")
    with pytest.raises(DataError, match="also an input"):
        generate_files(pipe, [tmp_path], tmp_path / "2.txt")
    generate_files(pipe, [tmp_path], tmp_path / "out.csv")
    assert [row.values["file"] for row in read_table(tmp_path / "out.csv")] == ["1.txt", "2.txt"]


def test_reading_stays_a_few_batches_ahead_of_writing(pipe, tmp_path, monkeypatch):
    written, leads = [], []
    monkeypatch.setattr(Writer, "write", lambda self, rows: written.append(len(rows)))

    def rows():
        for number in range(5000):
            leads.append(number - len(written))
            yield {"text": "" if number % 1000 else "Мэр открыл мост"}

    generate_files(pipe, [rows()], tmp_path / "out.jsonl")
    assert len(written) == 5000
    assert max(leads[2000:]) <= 16 * pipe.batch_size


def test_progress_goes_to_stderr_even_if_that_is_a_log(pipe, corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(files, "_QUIET_SECONDS", 0)
    generate_files(pipe, [corpus[:2]], tmp_path / "out.csv")
    assert "2/2" in capsys.readouterr().err
    generate_files(pipe, [corpus[:2]], tmp_path / "out.csv", progress=False)
    assert not capsys.readouterr().err


def test_threads_get_the_results_of_one_thread(pipe, corpus):
    jobs = list(zip([row["text"] for row in corpus[:12]], islice(cycle([5, 18]), 12), strict=True))
    expected = [pipe(text, max_words=most) for text, most in jobs]
    fresh = morphsum.pipeline(device="cpu", precision="fp32", batch_size=4, beam=2)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda job: fresh(job[0], max_words=job[1]), jobs)) == expected
    finally:
        sys.setswitchinterval(interval)
    assert gc.isenabled()


def test_a_thread_that_enters_as_another_leaves_does_not_keep_collection_off(monkeypatch):
    first = no_garbage_collection()
    first.__enter__()

    def seen_off_as_the_first_leaves():
        leaving = threading.Thread(target=first.__exit__, args=(None, None, None))
        leaving.start()
        leaving.join()
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", seen_off_as_the_first_leaves)
        with no_garbage_collection():
            pass
    enabled = gc.isenabled()
    gc.enable()
    assert enabled
