import gzip
import json
import random

import datasets
import pytest
import safetensors.torch
import torch

import morphsum
from morphsum.errors import DataError, ModelError, SettingsError
from morphsum.presets import PRESETS
from morphsum.training.trainer import Trainer


def _metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def _same_tensors(one, other):
    one, other = safetensors.torch.load_file(one), safetensors.torch.load_file(other)
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def _towns(count, seed):
    """The headline needs the nominative of a word that the article has only in the genitive."""
    chance = random.Random(seed)
    for _ in range(count):
        code = "".join(chance.choices("bcdfgklmnprstvz", k=6))
        one, other = chance.choice([("школы", "Школа"), ("музея", "Музей"), ("фабрики", "Фабрика")])
        yield {"text": f"Вчера у {one} стоял робот {code}, сообщили жители.", "title": f"{other} ждет {code}"}


@pytest.mark.parametrize("encoding", ["word", "stem", "lemma"])
def test_the_default_network_learns_to_inflect_and_to_copy_unseen_words(tmp_path, encoding):
    pipe = morphsum.train(
        _towns(300, seed=0), encoding=encoding, output=tmp_path, max_steps=100, progress=False
    )
    unseen = list(_towns(20, seed=1))
    assert pipe(row["text"] for row in unseen) == [row["title"] for row in unseen]


@pytest.mark.parametrize(
    "options",
    [
        *({"preset": preset, "max_words": 10} for preset in PRESETS),
        {"encoding": "wordpiece", "features": ["grammemes"], "features_at": "output"},
        {"encoding": "unigram", "language": "generic", "copy": False, "decoder_layers": 2},
    ],
    ids=str,
)
def test_a_saved_model_writes_what_the_trained_one_does(train, articles, tmp_path, options):
    headlines = train(output=tmp_path, **options)(articles)
    assert all(headlines)
    assert morphsum.pipeline(tmp_path, device="cpu", precision="fp32")(articles) == headlines
    assert {"step", "rouge1"} <= _metrics(tmp_path)[-1].keys()


@pytest.mark.parametrize(
    "options", [{}, {"encoding": "wordpiece", "optimizer": "adagrad", "coverage_from": 70}], ids=str
)
def test_50_steps_a_restart_and_50_more_give_the_weights_of_100(train, tmp_path, options):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    options |= {"validate_every": 40, "max_words": 8}
    train(output=broken, max_steps=1, **options)
    # WordPiece is not repeatable, so both runs go on from the same first step.
    whole.mkdir()
    (whole / "checkpoint").mkdir()
    for file in (broken / "checkpoint").iterdir():
        (whole / "checkpoint" / file.name).write_bytes(file.read_bytes())
    train(output=whole, max_steps=100, resume=True, **options)
    train(output=broken, max_steps=50, resume=True, **options)
    train(output=broken, max_steps=100, resume=True, **options)
    for name in ("model.safetensors", "checkpoint/state.safetensors"):
        assert _same_tensors(whole / name, broken / name)


def test_a_crash_loses_only_the_steps_since_the_last_checkpoint(train, tmp_path, monkeypatch):
    options = {"max_steps": 60, "save_every": 20}
    train(output=tmp_path / "whole", **options)
    step = Trainer.step
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", lambda self: step(self) if self.steps < 55 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(output=tmp_path / "broken", **options)
    train(output=tmp_path / "broken", resume=True, **options)
    assert _same_tensors(tmp_path / "whole/model.safetensors", tmp_path / "broken/model.safetensors")
    assert [line["step"] for line in _metrics(tmp_path / "broken")] == [50, 60, 60]


def test_a_model_is_not_replaced_or_resumed_by_mistake(train, corpus, tmp_path):
    train(output=tmp_path, max_steps=2)
    weights = (tmp_path / "model.safetensors").read_bytes()
    with pytest.raises(ModelError, match="already holds a model"):
        train(output=tmp_path)
    with pytest.raises(SettingsError, match="started with seed=0, not 1"):
        train(output=tmp_path, resume=True, seed=1)
    with pytest.raises(ModelError, match="data is not what"):
        train(corpus[1:], output=tmp_path, resume=True)
    with pytest.raises(DataError):
        train([], output=tmp_path, overwrite=True)
    assert (tmp_path / "model.safetensors").read_bytes() == weights
    train(output=tmp_path, overwrite=True, max_steps=3)
    assert (tmp_path / "model.safetensors").read_bytes() != weights


def test_files_of_the_same_name_are_not_replaced(train, tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    with pytest.raises(ModelError, match=r"already holds metrics\.jsonl"):
        train(output=tmp_path, resume=True)
    assert (tmp_path / "metrics.jsonl").read_text() == "mine"


def test_training_stops_when_rouge_stalls_or_time_is_up(train, tmp_path):
    train(output=tmp_path / "stalled", max_steps=None, learning_rate=1e-9, validate_every=4, patience=2)
    assert [line["step"] for line in _metrics(tmp_path / "stalled") if "rouge1" in line] == [4, 8, 12]
    train(output=tmp_path / "late", max_steps=None, max_minutes=1e-9)
    assert _metrics(tmp_path / "late")[-1]["step"] == 1


def test_diverged_weights_are_never_saved(train, tmp_path):
    with pytest.raises(ModelError, match="diverged"):
        train(output=tmp_path, learning_rate=1e30, validate_every=5, save_every=5)
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize(("header", "frozen"), [("", True), ("3 4\n", False)], ids=["glove", "word2vec"])
def test_pretrained_vectors(train, tmp_path, header, frozen):
    path = tmp_path / "vectors.txt.gz"
    path.write_bytes(gzip.compress(f"{header}В 1 2 3 4\n. . . 9 9 9 9\nгород 0.5 0 0 -1 \n".encode()))
    model = train(vectors=path, freeze_vectors=frozen).model
    rows = model.network.embeddings.table.weight[
        [model.vocabulary.token_ids[w, False] for w in ("в", "город")]
    ]
    expected = torch.tensor([[1, 2, 3, 4], [0.5, 0, 0, -1]])
    assert torch.allclose(rows, expected, atol=0.2)
    assert torch.equal(rows, expected) == frozen


def test_a_broken_vector_names_its_line(train, tmp_path):
    (tmp_path / "vectors.txt").write_text("в 1 2 3\nгород 1 2\n", "utf-8")
    with pytest.raises(DataError, match="line 2: expected a word and 3 numbers"):
        train(vectors=str(tmp_path / "vectors.txt"))


def test_a_lower_cased_corpus_gives_lower_case(train, corpus, articles):
    pipe = train([{key: value.lower() for key, value in row.items()} for row in corpus], max_steps=30)
    headlines = pipe(articles)
    assert all(text.islower() for text in headlines)
    assert pipe(article.lower() for article in articles) == headlines


def test_a_dataset_dict_brings_its_own_validation_split(train, corpus, caplog):
    rows = datasets.Dataset.from_list(corpus).rename_columns({"text": "body", "title": "headline"})
    splits = datasets.DatasetDict(train=rows.select(range(50)), validation=rows.select(range(50, 57)))
    with caplog.at_level("INFO", "morphsum"):
        train(splits, text_column="body", target_column="headline", max_steps=1)
    assert "Training on 50 pairs and validating on 7" in caplog.text


def test_a_split_is_chosen_and_never_validates_itself(train, corpus, caplog):
    rows = datasets.Dataset.from_list(corpus)
    splits = datasets.DatasetDict(extra=rows.select(range(30)), validation=rows.select(range(30, 50)))
    with caplog.at_level("INFO", "morphsum"):
        train(splits, split="extra", max_steps=1)
        train(splits, split="validation", max_steps=1)
    assert "Training on 30 pairs and validating on 20" in caplog.text
    assert "Training on 19 pairs and validating on 1 " in caplog.text


def test_a_hub_dataset_gives_both_splits_of_its_config(train, corpus, monkeypatch, caplog):
    rows = datasets.Dataset.from_list(corpus)
    configs = {"ru": datasets.DatasetDict(train=rows.select(range(30)), dev=rows.select(range(30, 34)))}
    monkeypatch.setattr(
        datasets,
        "load_dataset",
        lambda _, config, split: configs[config][split] if split else configs[config],
    )
    with caplog.at_level("INFO", "morphsum"):
        train("owner/news", dataset_config="ru", max_steps=1)
    assert "Training on 30 pairs and validating on 4" in caplog.text
