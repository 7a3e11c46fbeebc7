import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import ModuleType

import pytest

from morphsum.cli import main
from morphsum.presets import PRESETS
from morphsum.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: The network, or hardware that a test machine lacks.
NEEDS = "# needs "


def _blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def _shell(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if NEEDS in line or not words:
            continue
        # A new process would spend seconds on importing torch.
        if words[0] == "morphsum":
            assert main(words[1:]) == 0, line
        else:
            subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", list(filter(_blocks, PAGES)), ids=lambda page: page.name)
def test_every_block_of_the_manual_runs_or_says_what_it_needs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "manual", ModuleType("manual"))
    runners = {
        "python": lambda code: exec(code, vars(sys.modules["manual"])),
        "sh": _shell,
        "toml": tomllib.loads,
        "text": str,
    }
    for language, code in _blocks(page):
        if not code.startswith(NEEDS):
            runners[language](code)


def test_the_shell_blocks_of_the_plugins_are_marked():
    """Their Python needs the plugins, whose own tests run it."""
    pages = [ROOT / "plugins/README.md", *ROOT.glob("plugins/*/README.md")]
    assert all(code.startswith(NEEDS) for page in pages for kind, code in _blocks(page) if kind == "sh")


def test_the_readme_shows_the_real_headline(examples, headline):
    shown = headline((examples / "bridge.txt").read_text("utf-8"))
    assert f"\n{shown}\n" in (ROOT / "README.md").read_text("utf-8")


def test_the_settings_page_is_current():
    """On failure, the difference shows the rows to paste."""
    rows = []
    for name, default, meaning in Settings().described():
        values = [json.dumps(default)]
        values += [
            json.dumps(p[name]) if p.get(name, default) != default else "" for p in list(PRESETS.values())[1:]
        ]
        rows.append(f"| `{name}` | {' | '.join(values)} | {meaning} |")
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [line for line in page.splitlines() if line.startswith("| `")] == rows
