import json
import os

import morphsum
import pytest
import spacy
from morphsum.errors import PluginError, SettingsError
from morphsum.testing import check_feature

from morphsum_spacy.feature import TRUSTED, SpacyDependencies

ARTICLE = "The council opened a new bridge. Drivers are happy."


@pytest.fixture(autouse=True)
def _private_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(TRUSTED, raising=False)


@pytest.fixture
def english():
    if "en_core_web_sm" not in spacy.util.get_installed_models():
        (pytest.fail if os.environ.get("CI_SPACY_PIPELINE") else pytest.skip)("en_core_web_sm is missing")
    return morphsum.preprocessor("en", "word", ["spacy"])


@pytest.fixture
def homemade(tmp_path):
    """The folder of a pipeline with an untrained parser."""
    pipeline = spacy.blank("en")
    pipeline.add_pipe("parser").add_label("dep")
    pipeline.initialize()
    pipeline.to_disk(tmp_path / "homemade")
    return tmp_path / "homemade"


def feature(pipeline=None, language="en"):
    return SpacyDependencies(morphsum.language(language), pipeline)


def train(output, **options):
    rows = [
        {"text": f"The {who} opened a new {what} on Monday.", "title": f"New {what} opens"}
        for who in ("mayor", "council", "queen")
        for what in ("bridge", "school", "park", "museum")
    ]
    sizes = {"embedding_size": 16, "factor_size": 4, "encoder_size": 8, "decoder_size": 16}
    run = {"valid": rows[:2], "output": output, "max_steps": 3, "device": "cpu", "progress": False}
    return morphsum.train(rows[2:], language="en", features=["spacy"], **sizes | run | options)


def test_it_conforms(english):
    check_feature("spacy", language="en")


def test_the_columns_of_two_sentences(english):
    columns = {name: " ".join(values) for name, values in english.encode(ARTICLE).features.items()}
    assert columns["spacy.pos"] == "DET NOUN VERB DET ADJ NOUN PUNCT NOUN AUX ADJ PUNCT"
    assert columns["spacy.label"] == "det nsubj ROOT det amod dobj punct nsubj ROOT acomp punct"
    assert columns["spacy.depth"] == "2 1 0 2 2 1 1 1 0 1 1"


def test_our_words_and_sentences_are_kept(english):
    [parse] = feature().parse([["I", "don't", "know", ".", "It", "is", "well-known", "."]])
    assert len(parse) == 8
    assert [word.label for word in parse].count("ROOT") == 1


def test_gigaword_digits_are_numbers(english):
    assert english.encode("police arrested ## people .").features["spacy.pos"][2] == "NUM"


def test_neighbours_and_empty_articles_change_nothing(english):
    texts = [ARTICLE, "", "Rain.", "and so on " * 100]
    assert [e.features for e in english.encode_batch(texts)] == [english.encode(t).features for t in texts]


def test_only_what_parsing_needs_is_loaded(english):
    assert feature()._pipeline.component_names == ["tok2vec", "tagger", "parser", "attribute_ruler"]


def test_a_model_trains_reloads_and_generates(english, tmp_path):
    headline = train(tmp_path / "model")(ARTICLE)
    assert headline
    assert morphsum.pipeline(tmp_path / "model", device="cpu")(ARTICLE) == headline
    assert "nsubj" in json.loads((tmp_path / "model/vocabulary.json").read_bytes())["features"]["spacy.label"]


@pytest.mark.parametrize(
    ("pipeline", "language", "message"),
    [
        ("en_absent_sm", "en", "python -m spacy download en_absent_sm"),
        ("pytest", "en", "'pytest' is not installed"),
        (None, "generic", "no default spaCy pipeline for the language 'generic'"),
    ],
)
def test_a_missing_pipeline_says_how_to_get_one(pipeline, language, message):
    with pytest.raises(PluginError, match=message):
        feature(pipeline, language)


def test_the_option_is_a_string():
    with pytest.raises(SettingsError, match="not 3"):
        feature(3)


def test_a_model_cannot_load_a_folder_that_the_user_does_not_trust(homemade, tmp_path, monkeypatch):
    monkeypatch.setenv(TRUSTED, str(homemade))
    headline = train(tmp_path / "model", options={"spacy": {"pipeline": str(homemade)}})(ARTICLE)
    assert morphsum.pipeline(tmp_path / "model", device="cpu")(ARTICLE) == headline

    monkeypatch.delenv(TRUSTED)
    with pytest.raises(PluginError, match=TRUSTED):
        morphsum.pipeline(tmp_path / "model", device="cpu")


def test_a_bare_name_does_not_load_a_folder_nearby(homemade, monkeypatch):
    monkeypatch.chdir(homemade.parent)
    with pytest.raises(PluginError, match=TRUSTED):
        feature("homemade")


def test_a_folder_must_hold_a_pipeline_with_a_parser(tmp_path, monkeypatch):
    monkeypatch.setenv(TRUSTED, str(tmp_path))
    with pytest.raises(PluginError, match="failed to load"):
        feature(str(tmp_path))
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(PluginError, match="has no parser"):
        feature(str(tmp_path))
