import json
import logging

import datasets
import pytest

import morphsum
from morphsum.data import read_pairs, read_table
from morphsum.data.reading import validation_split
from morphsum.errors import DataError
from morphsum.generation.files import generate_files

CARD = b"""---
configs:
- config_name: city
  data_files:
  - {split: train, path: train.jsonl}
  - {split: validation, path: validation.jsonl}
  - {split: test, path: test.jsonl}
- config_name: sport
  data_files:
  - {split: train, path: test.jsonl}
---
"""


@pytest.fixture
def splits(corpus):
    return {"train": corpus[:30], "validation": corpus[30:37], "test": corpus[40:45]}


@pytest.fixture
def news(hub, splits):
    files = {f"{name}.jsonl": "\n".join(map(json.dumps, rows)).encode() for name, rows in splits.items()}
    hub.add("owner/news", files | {"README.md": CARD})
    return "owner/news"


def test_a_hub_dataset_trains_with_its_own_validation_split(news, train, caplog):
    caplog.set_level(logging.INFO, "morphsum")
    train(news, dataset_config="city", encoding="word", max_steps=1)
    assert "30 pairs and validating on 7" in caplog.text
    assert validation_split(news, "sport") is None


def test_a_config_and_a_split_choose_the_rows_also_offline(news, splits, trained, tmp_path, go_offline):
    pipe = trained[1]
    expected = morphsum.evaluate(splits["test"], pipe, progress=False)
    assert morphsum.evaluate(news, pipe, dataset_config="city", progress=False) == expected
    go_offline()
    assert validation_split(news, "city") == "validation"
    generate_files(pipe, [news], "out.jsonl", dataset_config="city", split="validation")
    assert [row.values["title"] for row in read_table("out.jsonl")] == [
        r["title"] for r in splits["validation"]
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("owner/news", {}, "city.*sport.*--dataset-config"),
        ("owner/news", {"dataset_config": "art"}, "'art'.*city.*--dataset-config"),
        ("owner/news", {"dataset_config": "sport", "split": "test"}, "test.*train.*--split"),
        ("owner/olds", {}, "owner/olds.*HF_TOKEN"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(news, name, options, message):
    with pytest.raises(DataError, match=message):
        read_pairs(name, **options)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_every_kind_of_dataset_trains_and_evaluates(streaming, grouped, splits, train, caplog):
    parts = {name: datasets.Dataset.from_list(rows) for name, rows in splits.items()}
    group = datasets.DatasetDict(parts)
    if streaming:
        group = datasets.IterableDatasetDict(
            {name: part.to_iterable_dataset() for name, part in parts.items()}
        )
    caplog.set_level(logging.INFO, "morphsum")
    valid = None if grouped else group["validation"]
    pipe = train(group if grouped else group["train"], valid=valid, encoding="word", max_steps=1)
    assert "30 pairs and validating on 7" in caplog.text
    scores = morphsum.evaluate(group if grouped else group["test"], pipe, progress=False)
    assert scores == morphsum.evaluate(splits["test"], pipe, progress=False)
