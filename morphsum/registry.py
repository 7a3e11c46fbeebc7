"""Finds plugins by name. Only the one that is asked for is imported, so a broken one harms no other."""

import os
from collections import Counter
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from stevedore import ExtensionManager, NamedExtensionManager

from morphsum.encodings.base import Encoding
from morphsum.errors import PluginError
from morphsum.features.base import Feature
from morphsum.languages import Language, SnowballLanguage
lazy from morphsum.languages.learned import LearnedLanguage

Kind = Literal["language", "encoding", "feature"]
_BASES: dict[Kind, type] = {"language": Language, "encoding": Encoding, "feature": Feature}
LANGUAGE_FILE = "language.json"
_OUR_PLUGINS = {
    ("language", "pl"): "pl",
    ("language", "uk"): "uk",
    ("feature", "spacy"): "spacy",
    ("feature", "transformers"): "transformers",
    **{("feature", name): "natasha" for name in ("natasha", "natasha-tags", "navec")},
}


class Installed(NamedTuple):
    """A registered plugin. `problem` says why it cannot be used, if it cannot."""

    kind: Kind
    name: str
    distribution: str
    description: str
    #: For a language, the encodings that it supports.
    encodings: list[str]
    problem: str | None


def load(kind: Kind, name: str) -> Any:
    """The class registered under `name`."""

    def refuse(manager: ExtensionManager[Any], entry: EntryPoint, error: BaseException) -> None:
        raise PluginError(
            f"The {kind} {name!r} ({entry.value}) failed to load: {error!r}. Reinstall or remove its package."
        ) from error

    group = f"morphsum.{kind}s"
    manager: ExtensionManager[Any] = NamedExtensionManager(
        group, [name], on_load_failure_callback=refuse, on_missing_entrypoints_callback=None
    )
    found = {extension.entry_point_target: extension.plugin for extension in manager.extensions}
    found = {target: plugin for target, plugin in found.items() if plugin is not SnowballLanguage} or found
    if not found:
        installed = ", ".join(sorted(entry_points(group=group).names))
        raise PluginError(
            f"There is no {kind} {name!r}. {how_to_get(kind, name)} Or choose from: {installed}."
        )
    if len(found) > 1:
        raise PluginError(
            f"The {kind} {name!r} is registered by {' and '.join(sorted(found))}. Uninstall one."
        )
    [(target, plugin)] = found.items()
    if not (isinstance(plugin, type) and issubclass(plugin, _BASES[kind])):
        raise PluginError(f"The {kind} {name!r} ({target}) must be a subclass of {_BASES[kind].__name__}.")
    return plugin


def how_to_get(kind: Kind, name: str) -> str:
    """A hint. It names a path, since pip would look a bare name up on PyPI, where the project is not."""
    if (kind, name) in _OUR_PLUGINS:
        return f"In a clone of morphsum, run `pip install ./plugins/morphsum-{_OUR_PLUGINS[kind, name]}`."
    return (
        "Learn it from a treebank with `morphsum new-language`."
        if kind == "language"
        else "Install its plugin."
    )


def language(name: str | os.PathLike[str] | Language) -> Language:
    """The language registered under `name`, or the one in a folder that `morphsum new-language` wrote."""
    if isinstance(name, Language):
        return name
    file = Path(name, LANGUAGE_FILE)
    if file.is_file() and (not isinstance(name, str) or name not in _language_names()):
        return learned_language(file.read_bytes())
    if not isinstance(name, str) or Path(name).name != name:
        raise PluginError(f"{file} does not exist. Pass a folder that `morphsum new-language` wrote.")
    return registered_language(name)


def learned_language(state: bytes) -> Language:
    """The language that the content of a `language.json` describes."""
    return LearnedLanguage(state, base_language(LearnedLanguage.code_of(state)))


def base_language(code: str) -> Language:
    """The language registered under `code`, or else the generic rules under that name."""
    return registered_language(code) if code in _language_names() else Language(code)


def _language_names() -> set[str]:
    return entry_points(group="morphsum.languages").names


@cache
def registered_language(name: str) -> Language:
    """The language of an installed plugin. The name is never taken for a path."""
    plugin = load("language", name)
    try:
        created: Language = plugin(name)
    except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise PluginError(
            f"The language {name!r} failed to start: {error!r}. Reinstall its package."
        ) from error
    return created


def supported_encodings(chosen: Language) -> list[str]:
    """The working encodings whose needs the language meets."""
    return [name for name, needs in _needs_of_encodings().items() if all(map(chosen.can, needs))]


@cache
def _needs_of_encodings() -> dict[str, tuple[str, ...]]:
    needs = {}
    for name in sorted(entry_points(group="morphsum.encodings").names):
        with suppress(PluginError):
            needs[name] = load("encoding", name).needs
    return needs


def plugins() -> list[Installed]:
    """Every installed plugin, but for a Snowball language whose place a plugin has taken."""
    found = []
    for kind in get_args(Kind):
        entries = sorted(entry_points(group=f"morphsum.{kind}s"), key=lambda entry: entry.name)
        names = Counter(entry.name for entry in entries)
        found += [
            _describe(kind, e)
            for e in entries
            if names[e.name] == 1 or e.module != SnowballLanguage.__module__
        ]
    return found


def _describe(kind: Kind, entry: EntryPoint) -> Installed:
    distribution = f"{entry.dist.name} {entry.dist.version}" if entry.dist else ""
    try:
        description = (load(kind, entry.name).__doc__ or "").partition("\n")[0]
        encodings = supported_encodings(language(entry.name)) if kind == "language" else []
    except PluginError as error:
        return Installed(kind, entry.name, distribution, "", [], str(error))
    return Installed(kind, entry.name, distribution, description, encodings, None)
