import importlib
import sys

import pytest

import morphsum
from morphsum.data.spooling import cache_folder
from morphsum.settings import Settings
from morphsum.training import cache

PLUGIN = "from morphsum.languages import Language\n\nclass Mine(Language):\n    pass\n"


def test_an_entry_is_not_found_after_a_plugins_code_or_version_changes(tmp_path, monkeypatch):
    (tmp_path / "edited").mkdir()
    (tmp_path / "edited/__init__.py").write_text(PLUGIN)
    (tmp_path / "edited-1.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)

    def path():
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        prep = morphsum.preprocessor(importlib.import_module("edited").Mine("mine"), "word")
        return cache.entry_path(prep, Settings(), None, "data")

    first = path()
    assert path() == first
    (tmp_path / "edited/rules.py").write_text("SUFFIXES = ['s']\n")
    second = path()
    (tmp_path / "edited-1.0.dist-info").rename(tmp_path / "edited-1.1.dist-info")
    assert len({first, second, path()}) == 3


@pytest.mark.parametrize("place", [0.01, 0.9])
def test_an_entry_with_one_wrong_bit_is_made_again(train, corpus, tmp_path, monkeypatch, place):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    options = {"language": "generic", "encoding": "word", "max_steps": 1}
    train(corpus[:20], **options)
    [path] = cache_folder().glob("*.corpus")
    intact = path.read_bytes()
    with path.open("r+b") as file:
        file.seek(at := int(len(intact) * place))
        file.write(bytes([intact[at] ^ 1]))
    assert cache.load(path) is None
    train(corpus[:20], **options)
    assert path.read_bytes() == intact
