"""Fills the templates with a plugin's name."""

import os
import re
from contextlib import suppress
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import get_args

from morphsum import registry
from morphsum.errors import PluginError, SettingsError
from morphsum.languages import SnowballLanguage

_NAME = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_LONGEST_NAME = 40


def new_plugin(kind: registry.Kind, name: str, output: str | os.PathLike[str]) -> Path:
    """Write an installable, tested plugin into `output`, a new or empty folder, and return that folder."""
    if kind not in get_args(registry.Kind):
        raise SettingsError(
            f"{kind!r} is no kind of plugin. Choose from: {', '.join(get_args(registry.Kind))}."
        )
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise SettingsError(
            f"{name!r} cannot name a plugin. Use up to {_LONGEST_NAME} lower-case ASCII letters and digits, "
            "with single hyphens or underscores between them, as in 'my-plugin'."
        )
    contents = _contents(kind, name, _example(kind, name))
    folder = Path(output)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SettingsError(f"{folder} exists and is not an empty folder. Choose another output.")
        for path, text in contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except OSError as error:
        raise SettingsError(f"Cannot write to {folder}: {error.strerror}. Choose another output.") from error
    return folder


def _example(kind: registry.Kind, name: str) -> str:
    """The template to start from, if the name is free or only a Snowball fallback holds it."""
    # A hyphen and an underscore give the same package, so installing one would remove the other.
    taken = [
        entry
        for entry in entry_points(group=f"morphsum.{kind}s")
        if entry.name.replace("_", "-") == name.replace("_", "-")
    ]
    if not taken:
        return kind
    with suppress(PluginError):
        if registry.load(kind, name) is SnowballLanguage:
            return "snowball"
    owners = " and ".join(sorted(entry.value for entry in taken))
    raise PluginError(f"The {kind} name {name!r} is taken by {owners}. Choose another name.")


def _contents(kind: registry.Kind, name: str, example: str) -> dict[str, str]:
    """The text of each file, by path. The prefix and the kind make identifiers of "class" and "3gram"."""
    parts = re.split("[-_]", name)
    package = "_".join(["morphsum", *parts, kind])
    words = [kind, *parts] if name[0].isdigit() else [*parts, kind]
    values = {
        "kind": kind,
        "name": name,
        "package": package,
        "distribution": package.replace("_", "-"),
        "class": "".join(map(str.capitalize, words)),
        "arguments": f"--language {name}" if kind == "language" else f"--language ru --{kind} {name}",
    }

    def filled(template: str) -> str:
        text = (files("morphsum.scaffold") / "templates" / f"{template}.tmpl").read_text("utf-8")
        return Template(text).substitute(values)

    return {
        "pyproject.toml": filled("pyproject.toml"),
        "README.md": filled("README.md"),
        f"{package}/__init__.py": filled(f"{example}.py"),
        f"{package}/py.typed": "",
        f"tests/test_{package}.py": filled(f"test_{kind}.py"),
    }
