import csv
import io
import json
import signal
import subprocess
import sys

import pyarrow.parquet
import pytest

from morphsum.cli import main


@pytest.fixture
def run(capsys, monkeypatch):
    # On a slow machine the progress bar would appear.
    monkeypatch.setattr("morphsum.generation.files._QUIET_SECONDS", 3600)

    def call(*arguments):
        code = main(list(map(str, arguments)))
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def news(corpus, tmp_path):
    path = tmp_path / "news.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[f"00{number}", row["text"], row["title"]] for number, row in enumerate(corpus[:5])]
        csv.writer(file).writerows([["id", "body", "headline"], *rows])
    return path


def test_a_text_file_or_stdin_is_one_article(run, examples, articles, headline, monkeypatch):
    expected = headline(articles)
    assert run("generate", *sorted(examples.glob("*.txt"))) == (0, "\n".join(expected) + "\n", "")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(articles[0].encode())))
    assert run("generate") == (0, expected[0] + "\n", "")


def test_a_table_keeps_its_columns_and_can_be_scored(run, news, corpus, headline, tmp_path):
    output = tmp_path / "out.parquet"
    assert run("generate", news, "--text-column", "body", "--output", output) == (0, "", "")
    table = pyarrow.parquet.read_table(output).to_pydict()
    assert table["id"] == ["000", "001", "002", "003", "004"]
    assert table["generated"] == headline(row["text"] for row in corpus[:5])

    columns = ["--target-column", "headline", "--json"]
    scored = json.loads(run("score", output, news, *columns)[1])
    evaluated = json.loads(run("evaluate", news, "--text-column", "body", *columns)[1])
    assert evaluated["model"]["rouge2"] == scored["rouge2"] > 0
    assert evaluated["first_sentence"]["signature"] == scored["signature"]


def test_evaluate_shows_the_baseline_and_the_signature(run, examples):
    lines = run("evaluate", examples / "corpus.jsonl", "--scorer", "lemma")[1].splitlines()
    assert [line[:14].strip() for line in lines[:3]] == ["", "model", "first sentence"]
    assert "lemma" in lines[3]


def test_a_bad_row_keeps_its_place_and_fails_the_run(run, corpus, tmp_path):
    path = tmp_path / "news.jsonl"
    path.write_text(f'{json.dumps(corpus[0])}\n{{"text": ""}}\n{{broken\n{json.dumps(corpus[1])}\n')
    code, out, errors = run("generate", path)
    assert code == 1
    assert [bool(json.loads(line)["generated"]) for line in out.splitlines()] == [True, False, False, True]
    assert "line 2: 'text' is empty" in errors
    assert "line 3" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "generate {news}",
            "has no column 'text'. Its columns are 'id', 'body', 'headline'. Pass --text-column body.",
        ),
        ("generate {news} --text-column body --output {news}", "is also an input"),
        ("generate {news}.gone.txt", "gone.txt"),
        ("generate {news} --model nowhere", "There is no model 'nowhere'"),
        ("train {news} --language xx --output {news}.d", "no language 'xx'"),
        ("train {news} --language ru --output {news}.d --set droput=1", "Did you mean 'dropout'"),
        ("train {news} --language ru --output {news}.d --config {news}", "must hold settings in TOML"),
        ("train {news} --language ru --output {news}", "is a file"),
    ],
)
def test_bad_input_gets_its_cause_and_loses_nothing(run, news, arguments, message):
    before = news.read_bytes()
    code, out, errors = run(*(word.format(news=news) for word in arguments.split()))
    assert (code, out) == (1, "")
    assert message in errors
    assert list(news.parent.iterdir()) == [news]
    assert news.read_bytes() == before


@pytest.fixture
def training(examples, tiny, tmp_path):
    config = tmp_path / "tiny.toml"
    config.write_text("".join(f"{key} = {value}\n" for key, value in tiny.items()))
    return [
        "train",
        examples / "corpus.jsonl",
        "--language",
        "ru",
        "--output",
        tmp_path / "m",
        "--config",
        config,
    ]


def test_options_override_the_config_file(run, training, tmp_path):
    code, out, errors = run(*training, "--set", "cell=gru", "--set", "decoder_size=8", "--max-steps", 3)
    assert (code, out) == (0, "")
    assert "Stopped at step 3" in errors
    settings = json.loads((tmp_path / "m/config.json").read_bytes())["settings"]
    assert (settings["cell"], settings["decoder_size"], settings["encoder_size"]) == ("gru", 8, 16)


def test_ctrl_c_saves_a_checkpoint_and_a_second_run_cannot_share_the_folder(run, training):
    command = [
        sys.executable,
        "-m",
        "morphsum",
        *training,
        "--set",
        "validate_every=5",
        "--set",
        "patience=9999",
    ]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            next(line for line in process.stderr if "ROUGE" in line)
            assert "Another run" in run(*training, "--overwrite")[2]
        finally:
            process.send_signal(signal.SIGINT)
        assert "Saved a checkpoint" in process.communicate()[1]
    assert process.returncode == 130


def test_plugins_lists_the_built_ins(run):
    rows = {tuple(words[:3]): words[4:] for words in map(str.split, run("plugins")[1].splitlines())}
    assert ("encoding", "wordpiece", "morphsum") in rows
    assert {"lemma", "stem", "bpe"} <= set(rows["language", "ru", "morphsum"])
    assert set(rows["language", "fi", "morphsum"]) & {"lemma", "stem"} == {"stem"}


def test_inspect_compares_the_encodings(run, tmp_path):
    path = tmp_path / "news.jsonl"
    path.write_text(3 * (json.dumps({"text": "У школы нет крыши", "title": "Школа без крыши!"}) + "\n"))
    results = json.loads(run("inspect", path, "--language", "ru", "--json")[1])
    assert {name: round(results[name]["copyable"]) for name in ("word", "stem", "lemma")} == {
        "word": 33,
        "stem": 67,
        "lemma": 67,
    }
    assert (results["word"]["vocabulary_99"], results["lemma"]["vocabulary_99"]) == (7, 6)
    assert (results["stem"]["pieces_per_word"], results["lemma"]["fallback"]) == (1.5, 0)
    assert results["word"]["unknown"] == 100  # no token is in three of the other two rows
    assert "From 3 rows." in run("inspect", path, "--language", "generic")[1]


def test_the_controls_are_options(run, examples, articles, headline):
    options = ["--include", "мэр", "--include", "метр", "--exclude", "новый,Волга", "--prefix", "В Твери"]
    expected = headline(articles[0], include=["мэр", "метр"], exclude=["новый", "Волга"], prefix="В Твери")
    assert run("generate", examples / "bridge.txt", *options) == (0, expected + "\n", "")
    code, _, message = run("generate", examples / "bridge.txt", "--include", "велосипедный", "--max-chars", 5)
    assert code == 1
    assert "no headline of at most 5 characters, with 'велосипедный'" in message


def test_explain_writes_the_page_of_a_file_or_a_row(
    run, examples, articles, corpus, news, headline, tmp_path
):
    page = tmp_path / "page.html"
    assert run("explain", examples / "bridge.txt", "--output", page, "--candidates", 2)[0] == 0
    assert page.read_text("utf-8") == headline.candidates(articles[0], n=2).to_html()
    assert "Choose one with --row" in run("explain", news, "--output", page)[2]
    assert run("explain", news, "--output", page, "--row", 3, "--text-column", "body")[0] == 0
    assert page.read_text("utf-8") == headline.candidates(corpus[2]["text"]).to_html()
    assert "is not named so" in run("explain", examples / "bridge.txt", "--output", news)[2]


def test_train_needs_a_language_or_a_base(run, examples, tmp_path):
    command = "train", examples / "corpus.jsonl", "--output", tmp_path, "--max-steps", 1
    assert "Pass --language" in run(*command)[2]
    assert run(*command, "--from", "ru-headline")[0] == 0


def test_lines_are_articles_and_a_bad_one_gets_its_reason(run, corpus, headline, tmp_path):
    source, output = tmp_path / "news.txt", tmp_path / "out.jsonl"
    source.write_text(f"{corpus[0]['text'][:200]}\nOnly English here\n", "utf-8")
    assert run("generate", source, "--lines", "--reason-column", "why", "--output", output)[0] == 1
    good, bad = map(json.loads, output.read_text("utf-8").splitlines())
    assert good["generated"] == headline(corpus[0]["text"][:200])
    assert (bad["generated"], "Latin script" in bad["why"]) == ("", True)
