import json
import subprocess
import sys

import morphsum
import natasha
import numpy as np
import pytest
from morphsum.errors import PluginError
from morphsum.testing import check_feature

FEATURES = ["natasha", "natasha-tags", "navec"]
ARTICLE = "Мэр открыл новый мост. Водители довольны."


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def columns(feature, text):
    return morphsum.preprocessor("ru", "word", [feature]).encode(text).features


@pytest.mark.parametrize("feature", FEATURES)
def test_it_conforms(feature):
    check_feature(feature)


def test_the_dependency_columns():
    found = columns("natasha", "Мэр открыл новый мост.")
    assert found["natasha.pos"] == ["NOUN", "VERB", "ADJ", "NOUN", "PUNCT"]
    assert found["natasha.label"] == ["nsubj", "root", "amod", "obj", "punct"]
    assert found["natasha.depth"] == ["1", "0", "2", "1", "1"]


def test_tags_depend_on_the_context():
    tags = columns("natasha-tags", "Они стали друзьями. Нож сделан из нержавеющей стали.")["natasha-tags.tag"]
    assert tags[1].startswith("VERB|")
    assert tags[8] == "NOUN|Animacy=Inan|Case=Gen|Gender=Fem|Number=Sing"


def test_vectors_ignore_case_and_yo_and_are_zero_for_unknown_words():
    upper, plain, unknown = columns("navec", "Ёлка елка ыъыъыъ")["navec.vector"]
    assert upper.tolist() == plain.tolist() == natasha.NewsEmbedding()["елка"].tolist()
    assert unknown.tolist() == [0] * 300


@pytest.mark.parametrize("feature", FEATURES)
def test_neighbours_and_empty_articles_change_nothing(feature):
    prep = morphsum.preprocessor("ru", "word", [feature])
    words = ["Стекло", "дорого", "стали", "мыла", "печь", "три", "села", "вести", "пила", "дома", "мир"]
    texts = [ARTICLE, "", *words, *map(" ".join, zip(words, words[::-1], strict=True)), "и так далее " * 100]
    together = [encoded.features for encoded in prep.encode_batch(texts)]
    np.testing.assert_equal(together, [prep.encode(text).features for text in texts])
    assert together[1] == {name: [] for name in prep.columns}


@pytest.mark.parametrize("feature", FEATURES)
def test_other_languages_are_refused(feature):
    with pytest.raises(PluginError, match="for Russian, and the language is 'en'"):
        morphsum.preprocessor("en", "word", [feature])


def test_it_works_without_pkg_resources():
    # natasha's MorphVocab needs it, and setuptools does not have it.
    code = (
        "import sys; sys.modules['pkg_resources'] = None; import morphsum; "
        f"morphsum.preprocessor('ru', 'word', {FEATURES}).encode('1')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_model_trains_reloads_and_generates(tmp_path):
    rows = [
        {"text": f"{who} открыл новый {what} в понедельник.", "title": f"Открыт новый {what}"}
        for who in ("Мэр", "Министр", "Губернатор")
        for what in ("мост", "парк", "музей", "вокзал")
    ]
    sizes = {"embedding_size": 16, "factor_size": 4, "encoder_size": 8, "decoder_size": 16}
    run = {
        "valid": rows[:2],
        "output": tmp_path / "model",
        "max_steps": 3,
        "device": "cpu",
        "progress": False,
    }
    headline = morphsum.train(rows[2:], language="ru", features=FEATURES, **sizes | run)(ARTICLE)
    assert headline
    assert morphsum.pipeline(tmp_path / "model", device="cpu")(ARTICLE) == headline
    vocabulary = json.loads((tmp_path / "model/vocabulary.json").read_bytes())
    assert "nsubj" in vocabulary["features"]["natasha.label"]
    assert vocabulary["dense"] == {"navec.vector": 300}
