"""Adds what the caller asks for to a grid."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from morphsum.comparison.corpora import Name
from morphsum.comparison.grid import Grid, Row, listed
from morphsum.errors import SettingsError


def ready_rows(
    models: Iterable[Name] | Mapping[str, Name], outputs: Iterable[Name] | Mapping[str, Any]
) -> list[Row]:
    def named(given: Any) -> Iterable[tuple[str, Any]]:
        return given.items() if isinstance(given, Mapping) else [(str(path), path) for path in listed(given)]

    rows = [Row(name, model=os.fspath(model)) for name, model in named(models)]
    return rows + [Row(name, outputs=listed(files) or [[]]) for name, files in named(outputs)]


def overridden(grid: Grid, rows: list[Row], given: Mapping[str, Any], settings: Mapping[str, Any]) -> Grid:
    """A budget that is given, in steps or in epochs, replaces the recipe's in either."""
    if settings.get("max_steps") is not None:
        grid = replace(grid, epochs=None)
    shared = {**grid.settings, **({"max_steps": None} if given["epochs"] else {}), **settings}
    changes = {key: value for key, value in given.items() if value is not None}
    grid = replace(grid, rows=[*grid.rows, *rows], settings=shared, **changes)
    grid.check()
    if not any(row.trained for row in grid.rows):
        for key in [*settings, *(changes.keys() & {"seeds", "epochs", "preset"})]:
            raise SettingsError(
                f"{key} is for rows that are trained, and there are none. Drop it, or pass data."
            )
    return grid
