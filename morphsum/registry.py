"""Finds plugins by name. Only the one that is asked for is imported, so a broken one harms no other."""

from __future__ import annotations

from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from stevedore import ExtensionManager, NamedExtensionManager

from morphsum.encodings.base import Encoding
from morphsum.errors import PluginError
from morphsum.features.base import Feature
from morphsum.languages.base import Language

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Kind = Literal["language", "encoding", "feature"]
_BASES: dict[Kind, type] = {"language": Language, "encoding": Encoding, "feature": Feature}


class Installed(NamedTuple):
    """A registered plugin. `problem` says why it cannot be used, if it cannot."""

    kind: Kind
    name: str
    distribution: str
    description: str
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
    if not found:
        installed = ", ".join(sorted(entry_points(group=group).names))
        raise PluginError(f"There is no {kind} {name!r}. Install its plugin, or choose from: {installed}.")
    if len(found) > 1:
        raise PluginError(
            f"The {kind} {name!r} is registered by {' and '.join(sorted(found))}. Uninstall one."
        )
    [(target, plugin)] = found.items()
    if not (isinstance(plugin, type) and issubclass(plugin, _BASES[kind])):
        raise PluginError(f"The {kind} {name!r} ({target}) must be a subclass of {_BASES[kind].__name__}.")
    return plugin


def language(name: str | Language) -> Language:
    """The language registered under `name`. A Language is returned as it is."""
    return name if isinstance(name, Language) else _shared_language(name)


@cache
def _shared_language(name: str) -> Language:
    created: Language = load("language", name)(name)
    return created


def plugins() -> list[Installed]:
    """Every installed plugin."""
    return [
        _describe(kind, entry)
        for kind in get_args(Kind)
        for entry in sorted(entry_points(group=f"morphsum.{kind}s"), key=lambda entry: entry.name)
    ]


def _describe(kind: Kind, entry: EntryPoint) -> Installed:
    distribution = f"{entry.dist.name} {entry.dist.version}" if entry.dist else ""
    try:
        description = (load(kind, entry.name).__doc__ or "").partition("\n")[0]
    except PluginError as error:
        return Installed(kind, entry.name, distribution, "", str(error))
    return Installed(kind, entry.name, distribution, description, None)
