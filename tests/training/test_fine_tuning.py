import json
import shutil

import pytest
import safetensors.torch
import torch

import morphsum
from morphsum.errors import ModelError, SettingsError
from morphsum.ids.arrays import RESERVED, WIDE_COLUMN
from morphsum.training import cache

#: So slow that the saved model is the one of step 0.
STILL = {"learning_rate": 1e-9, "max_steps": 1}


@pytest.fixture(scope="module")
def outlet(corpus):
    """Its headlines open with a word that no article has, and hold a number and a name."""
    return [row | {"title": f"Молния 777 Петров: {row['title']}"} for row in corpus[60:]]


@pytest.fixture(scope="module")
def base(train, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    train(corpus[:60], output=folder, max_steps=30, output_vocabulary=40, max_words=8)
    return folder


@pytest.fixture
def tune(outlet, base, tmp_path):
    def run(data=outlet, **options):
        defaults = {"base": base, "output": tmp_path / "tuned", "max_steps": 2, "progress": False}
        return morphsum.train(data, device="cpu", precision="fp32", **defaults | options)

    return run


def _validations(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return {line["step"]: line["rouge1"] for line in lines if "rouge1" in line}


@pytest.mark.parametrize(
    "options",
    [
        *({"encoding": encoding} for encoding in ("word", "bpe", "wordpiece", "unigram", "stem")),
        {"encoding": "lemma", "features": ["grammemes"], "tie_output": False, "coverage_from": 5},
    ],
    ids=str,
)
def test_a_larger_vocabulary_changes_no_headline_at_step_0(train, tune, corpus, options):
    before = train(corpus[:60], max_steps=30, output_vocabulary=40, min_words=3, max_words=8, **options)
    after = tune(base=before, min_words=3, **STILL)
    old, new = before.model.vocabulary, after.model.vocabulary
    assert new.outputs > old.outputs
    assert len(new.tokens) > len(old.tokens)
    assert torch.allclose(
        after.model.network.embeddings.table.weight[[new.token_ids[token] for token in old.tokens]],
        before.model.network.embeddings.table.weight[RESERVED:],
        atol=1e-7,
    )
    texts = [row["text"] for row in corpus[::6]]
    assert sum(map(str.__eq__, before(texts), after(texts), strict=True)) >= len(texts) - 1


def test_it_learns_a_new_word_and_leaves_numbers_and_names_to_copying(tune, base, articles):
    valid = [{"text": articles[0], "title": "Молния"}]
    tuned = tune(valid=valid, max_steps=20, learning_rate=0.02, batch_size=8, base_share=0.0)
    assert all(headline.startswith("Молния") for headline in tuned(articles))
    old, new = morphsum.pipeline(base).model.vocabulary, tuned.model.vocabulary
    assert ("молния", False) not in old.tokens
    assert {("777", False), ("петров", False)} <= set(new.tokens[new.outputs :])
    tags, known = new.factors["grammemes"], old.factors["grammemes"]
    assert tags[: len(known)] == known != tags
    assert max(map(max, filter(None, new.paradigms))) >= old.sizes.factors[0]


def test_a_column_with_a_narrow_embedding_grows_only_as_far_as_it_stays_narrow(train, tune, corpus):
    small = train(corpus[:3], valid=corpus[3:4], factor_size=16, source_words=12, max_steps=1)
    assert small.model.vocabulary.sizes.factors[0] < WIDE_COLUMN - 1
    assert tune(base=small, source_words=60).model.vocabulary.sizes.factors[0] == WIDE_COLUMN - 1


def test_the_base_is_kept_if_no_step_beats_it(tune, headline, corpus, articles, tmp_path, caplog):
    tuned = tune(corpus[:30], base="ru-headline", learning_rate=1.0, warmup_steps=0, min_words=6)
    scores = _validations(tmp_path / "tuned")
    assert scores[0] > scores[2]
    assert "No step beat the base" in caplog.text
    assert tuned(articles) == morphsum.pipeline(device="cpu", precision="fp32")(articles)
    assert tuned.model.settings.training.batch_size != headline.model.settings.training.batch_size


def test_a_resumed_run_equals_an_unbroken_one(tune, base, tmp_path):
    options = {"validate_every": 4, "batch_size": 8}
    tune(output=tmp_path / "whole", max_steps=10, **options)
    tune(output=tmp_path / "broken", max_steps=4, **options)
    tune(output=tmp_path / "broken", max_steps=10, resume=True, base=morphsum.pipeline(base), **options)
    for name in ("model.safetensors", "checkpoint/state.safetensors"):
        whole, broken = (safetensors.torch.load_file(tmp_path / run / name) for run in ("whole", "broken"))
        assert all(torch.equal(whole[key], broken[key]) for key in whole)
    assert _validations(tmp_path / "whole") == _validations(tmp_path / "broken")


def test_another_base_shares_neither_the_cache_nor_the_checkpoint(tune, base, outlet, monkeypatch):
    calls, extend = [], cache.extend
    monkeypatch.setattr(cache, "extend", lambda *arguments: calls.append(1) or extend(*arguments))
    tune(outlet[:30])
    tune(outlet[:30], overwrite=True)
    assert len(calls) == 1
    other = morphsum.pipeline(base)
    other.model.network.generator.bias.data += 1
    with pytest.raises(ModelError, match="the base is another"):
        tune(outlet[:30], base=other, resume=True)
    assert len(calls) == 2


@pytest.mark.parametrize("option", [{}, {"overwrite": True}, {"resume": True}], ids=str)
@pytest.mark.parametrize("given", [str, morphsum.pipeline], ids=["folder", "pipeline"])
def test_the_folder_of_the_base_is_never_written_to(tune, base, tmp_path, given, option):
    folder = shutil.copytree(base, tmp_path / "base")

    def content():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = content()
    with pytest.raises((ModelError, SettingsError), match=r"holds the base|was started with"):
        tune(base=given(folder), output=folder, **option)
    assert content() == before


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"language": "en"}, "language='ru', so it cannot be 'en'"),
        ({"encoding": "bpe"}, "encoding='lemma', so it cannot be 'bpe'"),
        ({"features": ["grammemes"]}, r"features=\['salience'\]"),
        ({"decoder_size": 64}, "decoder_size=32, so it cannot be 64"),
        ({"vectors": "glove.txt"}, "vectors=None"),
        ({"preset": "ozkan"}, "preset 'ozkan'"),
        ({"base": 3}, "not int"),
    ],
    ids=str,
)
def test_what_the_base_fixes_cannot_be_changed(tune, option, message):
    with pytest.raises(SettingsError, match=message):
        tune(**option)


def test_other_settings_can_and_those_of_the_base_may_be_repeated(tune):
    changes = {"dropout": 0.1, "source_words": 20, "beam": 2, "decoder_size": 32}
    settings = tune(language="ru", encoding="lemma", **changes).model.settings.flat()
    assert (changes | {"max_words": 8}).items() <= settings.items()


@pytest.mark.parametrize(("words", "expected"), [(2, 2), (7, 7), (15, 9)])
def test_min_words_follows_the_outlet_up_to_half_of_max_words(tune, corpus, words, expected):
    rows = [row | {"title": " ".join(row["text"].split()[:words])} for row in corpus[:20]]
    assert tune(rows, max_words=18).model.settings.search.min_words == expected


def test_the_saved_weights_lie_between_the_base_s_and_the_trained_ones(tune, base, articles):
    options = {
        "valid": [{"text": articles[0], "title": "Молния"}],
        "max_steps": 20,
        "learning_rate": 0.05,
        "overwrite": True,
    }
    start, trained, blended = (
        pipe.model.network.output[0].weight
        for pipe in (
            morphsum.pipeline(base),
            tune(base_share=0.0, **options),
            tune(base_share=0.25, **options),
        )
    )
    assert not torch.allclose(start, trained)
    assert torch.allclose(blended, 0.25 * start + 0.75 * trained, atol=1e-6)
