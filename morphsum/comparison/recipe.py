"""Reads a grid from a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from morphsum.comparison.grid import Grid, Row
from morphsum.errors import SettingsError
from morphsum.presets import read_settings

#: Each key, with an example of its type.
_GRID: dict[str, Any] = {
    "title": "text",
    "about": "text",
    "language": "ru",
    "preset": "headline",
    "settings": {},
    "seeds": [0],
    "epochs": 3.0,
    "baseline": "name",
    "tests": ["test"],
    "pool": True,
    "scorer": "unicode",
    "stem": True,
    "rows": [{}],
}
_ROW: dict[str, Any] = {
    "name": "text",
    "encoding": "lemma",
    "features": ["grammemes"],
    "preset": "headline",
    "coverage_after": 0.75,
    "model": "my-model",
    "outputs": ["outputs.txt"],
    "against": "name",
    "published": {},
    "published_recall": {},
}


def read_recipe(path: str | os.PathLike[str]) -> Grid:
    values = _extended(Path(path), ())
    try:
        if unknown := [key for key in values if key not in _GRID]:
            raise SettingsError(
                f"There is no key {unknown[0]!r}. Put settings under [settings], "
                f"or choose from: extends, {', '.join(_GRID)}."
            )
        _check_types(values, _GRID)
        rows = list(map(_row, values.pop("rows", [])))
        grid = Grid(rows, settings=_settings(values.pop("settings", {})), **values)
        for row in grid.rows:
            _check_published(row, grid)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return grid


def _extended(path: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    """A recipe's keys replace those of the one that it extends, except that the settings are merged."""
    if path.resolve() in extending:
        raise SettingsError(f"{path} extends itself. Remove one `extends`.")
    own = read_settings(str(path))
    if "extends" not in own:
        return own
    base = _extended(path.parent / str(own.pop("extends")), (*extending, path.resolve()))
    if all(isinstance(values.get("settings"), dict) for values in (base, own)):
        own["settings"] = base["settings"] | own["settings"]
    return base | own


def _row(values: Mapping[str, Any]) -> Row:
    """Whatever is not a key of a row is a setting."""
    if "name" not in values:
        raise SettingsError(f"The row {values} has no name. Give it one.")
    own = {key: value for key, value in values.items() if key in _ROW}
    _check_types(own, _ROW)
    return Row(**own, settings=_settings({key: value for key, value in values.items() if key not in _ROW}))


def _settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null, so "none" stands for it, as it does after --set."""
    return {key: None if value == "none" else value for key, value in values.items()}


def _check_published(row: Row, grid: Grid) -> None:
    for test, figures in [*row.published.items(), *row.published_recall.items()]:
        if test not in grid.tests or not _like(figures, [0.0]) or len(figures) != 3:
            raise SettingsError(
                f"The row {row.name!r} publishes {figures!r} for {test!r}. "
                f"Give [ROUGE-1, ROUGE-2, ROUGE-L] for one of the tests: {', '.join(grid.tests)}."
            )


def _check_types(values: Mapping[str, Any], examples: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if not _like(value, examples[key]):
            raise SettingsError(f"{key} is {value!r}. Give a value like {examples[key]!r}.")


def _like(value: object, example: object) -> bool:
    if isinstance(example, list):
        return isinstance(value, list) and all(_like(item, example[0]) for item in value)
    return type(value) is type(example) or (type(value), type(example)) == (int, float)
