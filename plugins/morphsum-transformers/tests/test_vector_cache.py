import subprocess
import sys

import diskcache
import numpy as np
import pytest
import torch
from morphsum.errors import SettingsError

from morphsum_transformers.cache import FOLDER, LIMIT, cached
from morphsum_transformers.encoder import Encoder

WORKER = """
import numpy as np
from morphsum_transformers.cache import cached

def compute(articles):
    return [np.full((1, 20_000), int(word), np.float16) for [word] in articles]

for start in range(60):
    articles = [[str(number)] for number in range(start, start + 5)]
    np.testing.assert_equal(cached(compute, articles, "terms"), compute(articles))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def computed(monkeypatch):
    """The articles that reach the network."""
    seen, original = [], Encoder.vectors

    def spy(self, articles):
        seen.extend(articles)
        return original(self, articles)

    monkeypatch.setattr(Encoder, "vectors", spy)
    return seen


def test_nothing_is_kept_unless_a_folder_is_named(vectors, computed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert torch.equal(vectors("a b"), vectors("a b"))
    assert len(computed) == 2
    assert not list(tmp_path.iterdir())


def test_an_article_is_computed_once_for_all_widths(feature, folder, computed):
    articles = [[["a", "b"]], [["c"]], [["a", "b"]]]
    first = feature().extract(articles)
    np.testing.assert_equal(feature().extract(articles[::-1]), first[::-1])
    feature(width=4).extract([*articles, [["d"]]])
    assert computed == [["a", "b"], ["c"], ["d"]]


def test_whatever_changes_the_vectors_changes_the_key(vectors, folder, computed, write_encoder, own_encoder):
    for options in ({}, {"layer": 1}, {"precision": "bf16"}):
        vectors("a b", model=own_encoder, **options)
    vectors("ab", model=own_encoder)
    vectors("a b", model=write_encoder(own_encoder, seed=1))
    assert len(computed) == 5


def test_it_is_private_and_holds_no_text(vectors, folder):
    vectors("confidential merger")
    assert (folder / "vectors").stat().st_mode & 0o077 == 0
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert content
    assert b"confidential" not in content


def test_it_stays_within_its_limit(folder, monkeypatch):
    monkeypatch.setenv(LIMIT, "0.001")
    articles = [[str(number)] for number in range(60)]
    cached(lambda missing: [np.ones((1, 30_000), np.float16) for _ in missing], articles, "terms")
    with diskcache.Cache(folder / "vectors") as store:
        assert 0 < len(store) < 17


@pytest.mark.parametrize("limit", ["0", "lots", "inf"])
def test_a_wrong_limit_is_refused(vectors, folder, monkeypatch, limit):
    monkeypatch.setenv(LIMIT, limit)
    with pytest.raises(SettingsError, match=f"positive number of gigabytes, not '{limit}'"):
        vectors("a")


def test_a_damaged_entry_is_computed_anew(vectors, folder):
    expected = vectors("a b " * 300)
    [entry] = folder.rglob("*.val")
    entry.write_bytes(bytes(entry.stat().st_size))
    assert torch.equal(vectors("a b " * 300), expected)


def test_an_unusable_cache_gives_one_warning(vectors, folder, caplog):
    expected = vectors("a b")
    (folder / "vectors/cache.db").write_bytes(b"not a database" * 100)
    assert torch.equal(vectors("a b"), expected)
    assert caplog.text.count("cannot be used") == 1


def test_processes_share_it(folder):
    workers = [subprocess.Popen([sys.executable, "-c", WORKER], stderr=subprocess.PIPE) for _ in range(2)]
    assert [(worker.communicate()[1], worker.returncode) for worker in workers] == [(b"", 0)] * 2
    with diskcache.Cache(folder / "vectors") as store:
        assert len(store) == 64
