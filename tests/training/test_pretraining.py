import json

import pytest
import torch

import morphsum
from morphsum.cli import main
from morphsum.errors import DataError, SettingsError
from morphsum.settings import Settings
from morphsum.training.pretraining import gap_pairs

SENTENCES = [
    "Городской совет утвердил проект нового моста через реку.",
    "Работы начнутся весной, когда сойдёт лёд, и продлятся они не год и не два и не три года подряд.",
    "Так решили.",
    "Жители правого берега просили об этом ещё двадцать лет назад.",
    "Деньги выделит область, а подрядчика выберут на открытом конкурсе.",
]


def _pairs(article, **changes):
    return list(gap_pairs([article], morphsum.language("ru"), Settings().updated(changes)))


def _metrics(folder):
    return list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))


@pytest.fixture(scope="module")
def pretrain(corpus, tiny):
    def run(output, data=None, **options):
        rows = [{"text": row["text"]} for row in corpus] if data is None else data
        quiet = {"device": "cpu", "precision": "fp32", "progress": False, "encoder_size": 32}
        return morphsum.pretrain(rows, output=output, **tiny | quiet | options)

    return run


@pytest.fixture(scope="module")
def base(pretrain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    pretrain(folder, validate_every=40)
    return folder


def test_a_target_is_a_sentence_or_the_clauses_of_it_that_fit():
    assert [pair["title"] for pair in _pairs(" ".join(SENTENCES))] == [
        SENTENCES[0][:-1],
        "Работы начнутся весной, когда сойдёт лёд",
        SENTENCES[3][:-1],
        SENTENCES[4][:-1],
    ]


def test_most_sources_are_the_text_around_their_target():
    firsts = [_pairs(" ".join(SENTENCES), seed=seed)[0]["text"] for seed in range(40)]
    assert 25 <= sum(text.startswith(SENTENCES[1]) for text in firsts) < 40


def test_a_lone_sentence_is_written_from_scraps_of_itself():
    [pair] = _pairs(SENTENCES[3])
    assert set() < set(pair["text"].split()) < set(SENTENCES[3].split())


def test_it_takes_three_epochs_learns_both_tasks_and_keeps_the_last_step(base):
    losses = [line for line in _metrics(base) if "loss" in line]
    assert losses[-1]["epoch"] == 3
    assert losses[-1]["loss"] < losses[0]["loss"]
    assert losses[-1]["cloze_loss"] < losses[0]["cloze_loss"]
    assert morphsum.pipeline(base).model.validation["step"] == losses[-1]["step"]


def test_training_from_it_has_the_usual_defaults_and_a_head_start(base, corpus, train, tmp_path):
    same = {"max_steps": 5, "batch_size": 8, "learning_rate": 0.002, "warmup_steps": 0, "progress": False}
    tuned = morphsum.train(corpus, base=base, output=tmp_path / "tuned", device="cpu", **same)
    train(output=tmp_path / "new", encoder_size=32, **same)
    settings, usual = tuned.model.settings.flat(), Settings().flat()
    for name in ("base_share", "optimizer", "dropout", "token_dropout", "cloze", "patience", "pretraining"):
        assert settings[name] == usual[name]
    assert _metrics(tmp_path / "tuned")[0]["loss"] < _metrics(tmp_path / "new")[0]["loss"] - 2


def test_a_resumed_run_equals_an_unbroken_one(pretrain, tmp_path):
    whole = pretrain(tmp_path / "whole", max_steps=9)
    pretrain(tmp_path / "parts", max_steps=5)
    resumed = pretrain(tmp_path / "parts", max_steps=9, resume=True)
    weights = (pipe.model.network.state_dict() for pipe in (whole, resumed))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize("form", ["lines", "folder", "table"])
def test_the_command_needs_no_headlines(form, corpus, tmp_path):
    texts, path = [row["text"].replace("\n", " ") for row in corpus[:20]], tmp_path / "texts.jsonl"
    path.write_text("\n".join(json.dumps({"body": text}) for text in texts))
    options = ["--text-column", "body"]
    if form == "lines":
        path, options = tmp_path / "texts.txt", ["--lines"]
        path.write_text("\n".join(texts), "utf-8")
    elif form == "folder":
        (path := tmp_path / "texts").mkdir()
        options = []
        for number, text in enumerate(texts):
            (path / f"{number}.txt").write_text(text, "utf-8")
    command = ["pretrain", str(path), "--language", "ru", "--output", str(tmp_path / "base"), *options]
    assert main([*command, "--max-steps", "1", "--batch-size", "4", "--set", "optimizer=adamw"]) == 0
    assert ("почти", False) in morphsum.pipeline(tmp_path / "base").model.vocabulary.token_ids


def test_texts_with_no_sentences_and_headline_options_are_refused(pretrain, tmp_path):
    with pytest.raises(DataError, match="too few sentences"):
        pretrain(tmp_path, [{"text": "Да."}, {"text": "Нет, спасибо."}])
    with pytest.raises(SettingsError, match="leave out base"):
        pretrain(tmp_path, base="ru-headline")
