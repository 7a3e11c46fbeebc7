import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import morphsum
import pytest
import spacy
from morphsum.errors import ModelError, SettingsError

PLUGIN = Path(__file__).parent.parent
EXAMPLES = PLUGIN.parent.parent / "examples"
ARTICLES = [path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*.txt"))]


@pytest.fixture(scope="module")
def headline():
    return morphsum.pipeline(device="cpu", precision="fp32")


def russian(**config):
    nlp = spacy.blank("ru")
    nlp.add_pipe("morphsum", config={"precision": "fp32"} | config)
    return nlp


def written(nlp, texts=ARTICLES, **options):
    return [doc._.headline for doc in nlp.pipe(texts, **options)]


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()


def test_a_document_gets_the_pipelines_headline(headline):
    assert russian()(ARTICLES[0])._.headline == headline(ARTICLES[0])


def test_search_options_reach_the_search(headline):
    short = written(russian(search={"max_chars": 40}))
    assert short == headline(ARTICLES, max_chars=40) != headline(ARTICLES)


def test_an_unusable_text_gets_none_and_keeps_its_place(headline):
    nlp = russian()
    texts = ["", ARTICLES[0], "123", "The council opened a bridge.", ARTICLES[1]]
    assert written(nlp, texts) == [None, headline(ARTICLES[0]), None, None, headline(ARTICLES[1])]
    assert nlp("")._.headline is None


def test_documents_are_searched_in_batches(monkeypatch):
    sizes, call = [], morphsum.Pipeline.__call__

    def counted(self, texts, **options):
        sizes.append(len(texts))
        return call(self, texts, **options)

    monkeypatch.setattr(morphsum.Pipeline, "__call__", counted)
    assert all(written(russian(), ARTICLES[:1] * 5, batch_size=2))
    assert sizes == [2, 2, 1]


def test_a_saved_pipeline_holds_its_model_and_options(headline, tmp_path):
    headline.save(tmp_path / "model")
    russian(model=str(tmp_path / "model"), search={"max_chars": 40}).to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "model")
    spacy.load(tmp_path / "nlp").to_disk(tmp_path / "nlp")
    assert written(spacy.load(tmp_path / "nlp")) == headline(ARTICLES, max_chars=40)


def test_a_model_named_at_loading_replaces_the_saved_one(headline, tmp_path):
    russian().to_disk(tmp_path / "nlp")
    morphsum.pipeline(max_words=4).save(tmp_path / "terse")
    nlp = spacy.load(tmp_path / "nlp", config={"components.morphsum.model": str(tmp_path / "terse")})
    assert written(nlp) == headline(ARTICLES, max_words=4)


def test_a_used_pipeline_pickles():
    nlp = russian()
    expected = written(nlp)
    assert written(pickle.loads(pickle.dumps(nlp))) == expected


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_agree_with_a_parent_that_has_used_its_threads(start):
    code = f"""
import multiprocessing, spacy
multiprocessing.set_start_method({start!r})
nlp = spacy.blank("ru")
nlp.add_pipe("morphsum", config={{"precision": "fp32"}})
texts = {[*ARTICLES, ""]!r}
alone = [doc._.headline for doc in nlp.pipe(texts)]
assert alone[0] and alone == [doc._.headline for doc in nlp.pipe(texts, n_process=2, batch_size=2)]
"""
    run(code, OMP_NUM_THREADS="2")


def test_other_pipelines_work_without_morphsum():
    without = "import sys; sys.modules['morphsum'] = None"
    run(f"{without}; import spacy; assert spacy.blank('en').has_factory('morphsum')")


@pytest.mark.parametrize(
    ("config", "error", "named"),
    [({"model": "nowhere"}, ModelError, "nowhere"), ({"search": {"max_char": 9}}, SettingsError, "max_char")],
)
def test_a_wrong_setting_is_named(config, error, named):
    with pytest.raises(error, match=named):
        written(russian(**config))


def test_the_readme_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    readme = (PLUGIN / "README.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(?!# needs the network)(.*?)```", readme, re.DOTALL)), {})
    assert "Твери" in capsys.readouterr().out
