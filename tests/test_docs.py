import json
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

from morphsum.presets import PRESETS
from morphsum.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def _blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(_blocks, PAGES)), ids=lambda page: page.name)
def test_the_python_in_the_manual_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "manual", ModuleType("manual"))
    exec("\n".join(_blocks(page)), vars(sys.modules["manual"]))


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
