import os
import subprocess
import sys
import tomllib

import pytest

from morphsum.errors import PluginError, SettingsError
from morphsum.scaffold import new_plugin


def _project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


def _register(folder):
    """Writes beside the package the metadata that an installer would."""
    project = _project(folder)
    info = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, entries)] = project["entry-points"].items()
    [(name, target)] = entries.items()
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")


def _python(folder, *arguments):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("kind", "name"),
    [("language", "class"), ("language", "eo"), ("encoding", "3gram"), ("feature", "my-own_feature")],
)
def test_a_new_plugin_passes_its_own_tests(kind, name, tmp_path):
    folder = new_plugin(kind, name, tmp_path / "new" / "plugin")
    assert folder == tmp_path / "new" / "plugin"
    assert _project(folder)["dependencies"] == []
    _register(folder)
    assert "2 passed" in _python(folder, "-m", "pytest", "-q")


def test_a_snowball_language_is_taken_over_once_and_keeps_its_stemmer(tmp_path):
    _register(new_plugin("language", "eo", tmp_path))
    script = """
import morphsum, morphsum.scaffold
language = morphsum.language("eo")
print(type(language).__name__, language.stem("libroj"))
try:
    morphsum.scaffold.new_plugin("language", "eo", "again")
except morphsum.MorphsumError as error:
    print(error)
"""
    chosen, refusal = _python(tmp_path, "-c", script).splitlines()
    assert chosen == "EoLanguage libr"
    assert "morphsum_eo_language:EoLanguage" in refusal


@pytest.mark.parametrize("name", ["", "My", "a b", "a.b", "../a", "-a", "a-", "a--b", "ёж", "a\n", "a" * 41])
def test_an_invalid_name_is_refused(name, tmp_path):
    with pytest.raises(SettingsError, match="cannot name a plugin"):
        new_plugin("feature", name, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("kind", "name"), [("language", "ru"), ("encoding", "bpe"), ("feature", "salience")])
def test_a_taken_name_is_refused(kind, name, tmp_path):
    with pytest.raises(PluginError, match=f"'{name}' is taken by morphsum"):
        new_plugin(kind, name, tmp_path)


def test_an_unknown_kind_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="language, encoding, feature"):
        new_plugin("model", "mine", tmp_path)


@pytest.mark.parametrize("output", [".", "notes.txt", "notes.txt/plugin"])
def test_existing_files_are_left_alone(output, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SettingsError, match="Choose another output"):
        new_plugin("feature", "mine", tmp_path / output)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]
