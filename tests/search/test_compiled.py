import pickle
import shutil

import pytest

import morphsum
from morphsum.errors import SettingsError
from morphsum.search import native
from morphsum.search.step import Search

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
OPTIONS = {"device": "cpu", "precision": "fp32"}


@pytest.fixture(scope="module")
def fast():
    return morphsum.pipeline(compile=True, **OPTIONS)


@pytest.fixture(scope="module")
def plain():
    return morphsum.pipeline(**OPTIONS)


def test_articles_of_any_length_get_the_same_headlines_from_native_code(fast, plain, corpus, monkeypatch):
    texts = [row["text"] for row in corpus[:30]] + ["Жираф", "Зоопарк Калининграда купил жирафа"]
    expected = plain(texts), plain(texts, max_words=5)
    monkeypatch.delattr(Search, "step")
    assert ([fast(text) for text in texts], [fast(text, max_words=5) for text in texts]) == expected


@pytest.mark.parametrize(
    "controls",
    [{"beam": 2}, {"max_chars": 40}, {"include": "мэр"}, {"prefix": "В Твери"}, {"length_penalty": 0.0}],
    ids=str,
)
def test_other_searches_run_as_they_would_without_it(fast, plain, articles, controls):
    assert fast(articles[0], **controls) == plain(articles[0], **controls)
    assert fast(articles, **controls) == plain(articles, **controls)


def test_it_is_compiled_once_also_for_a_pickled_pipeline(fast, articles, monkeypatch):
    monkeypatch.delattr(native, "_compile")
    monkeypatch.delattr(Search, "step")
    assert pickle.loads(pickle.dumps(fast))(articles[0]) == fast(articles[0])


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(SettingsError, match=r"file/morphsum/compiled.*leave out `compile`"):
        morphsum.pipeline(compile=True, **OPTIONS)
