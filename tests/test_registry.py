import subprocess
import sys

import pytest

import morphsum
from morphsum import registry
from morphsum.errors import PluginError
from morphsum.languages import Language

MODULE = """
import numpy
from morphsum.features import Feature
from morphsum.languages import SnowballLanguage

class Finnish(SnowballLanguage):
    pass

class Dense(Feature):
    columns = {"size": 2}

    def __init__(self, language: KnownOnlyToTypeCheckers):
        super().__init__(language)

    def extract(self, articles):
        return [{"size": numpy.array([[len(w), 1] for s in a for w in s]).reshape(-1, 2)} for a in articles]

not_a_class = 1
"""
ENTRY_POINTS = """
[morphsum.languages]
fi = stranger:Finnish
[morphsum.encodings]
broken = no_such_module:Encoding
odd = stranger:not_a_class
bpe = morphsum.encodings.word:WordEncoding
[morphsum.features]
dense = stranger:Dense
"""


@pytest.fixture(scope="module")
def with_stranger(tmp_path_factory):
    """Runs morphsum beside a distribution of good, broken and duplicate plugins."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "stranger.py").write_text(MODULE)
    (folder / "stranger-2.0.dist-info").mkdir()
    (folder / "stranger-2.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: stranger\nVersion: 2.0\n"
    )
    (folder / "stranger-2.0.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
    return lambda *arguments: subprocess.check_output(
        [sys.executable, "-m", "morphsum", *map(str, arguments)], cwd=folder, text=True
    )


def test_each_bad_plugin_gets_its_own_message(with_stranger):
    lines = [" ".join(line.split()) for line in with_stranger("plugins").splitlines()]
    [finnish] = [line for line in lines if line.startswith("language fi ")]
    assert finnish.startswith("language fi stranger 2.0 stem")
    for start, problem in [
        ("encoding broken stranger", "No module named 'no_such_module'"),
        ("encoding odd stranger", "must be a subclass of Encoding"),
        ("encoding bpe stranger", "Uninstall one"),
    ]:
        assert any(line.startswith(start) and problem in line for line in lines)


def test_a_good_plugin_trains_beside_bad_ones(with_stranger, examples, tmp_path):
    options = ["--language", "ru", "--feature", "dense", "--max-steps", 2, "--output", tmp_path]
    with_stranger("train", examples / "corpus.jsonl", *options)
    assert with_stranger("generate", examples / "bridge.txt", "--model", tmp_path).strip()
    with pytest.raises(PluginError, match="There is no feature 'dense'"):
        morphsum.pipeline(tmp_path)


def test_hints_name_a_path_and_never_send_pip_to_pypi():
    assert "pip install ./plugins/morphsum-natasha" in registry.how_to_get("feature", "navec")
    with pytest.raises(PluginError, match="new-language"):
        morphsum.preprocessor("fi", "lemma")
    with pytest.raises(PluginError, match=r"language\.json does not exist"):
        morphsum.language("no/such/folder")


def test_a_language_that_could_not_be_loaded_again_is_refused_before_training(train):
    class Unregistered(Language):
        pass

    with pytest.raises(PluginError, match="Unregistered must be a registered plugin"):
        train(language=Unregistered("ru"))
