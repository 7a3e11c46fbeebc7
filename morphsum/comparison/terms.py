"""Works out each trained row's settings, and refuses a grid whose rows do not meet on equal terms."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from morphsum.comparison.grid import Grid, Row, spelled
from morphsum.errors import MorphsumError, SettingsError
from morphsum.presets import DEFAULT_PRESET, preset_settings
from morphsum.settings import Settings

DEFAULT_EPOCHS = 3
#: A patience that never runs out, so that each row spends its whole budget.
_ENDLESS = 10**9
_REFUSED = {
    "seed": "Pass the seeds as --seeds.",
    "epochs": "Every row has the same budget: set it once, as --epochs or at the top of the recipe.",
    "max_minutes": "Minutes depend on the machine's load, and start anew on resuming. Pass --epochs.",
}


class Terms(NamedTuple):
    """What `train` is given for a row, and the settings that come of it."""

    preset: str
    changes: dict[str, Any]
    settings: Settings


def equal_terms(grid: Grid, pairs: int) -> dict[str, Terms]:
    """The terms of each trained row, for a corpus of `pairs` rows."""
    terms = {}
    for row in grid.rows:
        if row.trained:
            with blaming(row.name):
                terms[row.name] = _terms(grid, row, pairs)
    shared = {name: _shared(grid, own.settings) for name, own in terms.items()}
    first = next(iter(shared), "")
    for name, values in shared.items():
        for key, value in values.items():
            if value != shared[first][key]:
                way_out = "Set it once for all rows" + (", or pass --epochs" * (key == "batch_size"))
                raise SettingsError(
                    f"The grid is unfair: {key} is {spelled(shared[first][key])} in the row {first!r} "
                    f"and {spelled(value)} in {name!r}. {way_out}."
                )
    return terms


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except MorphsumError as error:
        raise type(error)(f"In the row {name!r}: {error}") from error


def _terms(grid: Grid, row: Row, pairs: int) -> Terms:
    preset = row.preset or grid.preset or DEFAULT_PRESET
    changes = {"patience": _ENDLESS, **grid.settings, **row.settings}
    for key, way_out in _REFUSED.items():
        if changes.get(key) is not None:
            raise SettingsError(f"{key} cannot be set to {changes[key]!r} here. {way_out}")
    if isinstance(options := grid.settings.get("options"), Mapping) and "options" not in row.settings:
        others = {name for other in grid.rows for name in (other.encoding, *other.features)}
        others -= {row.encoding, *row.features}
        changes["options"] = {name: values for name, values in options.items() if name not in others}
    settings = preset_settings(preset).updated(changes)
    if _in_epochs(grid):
        if settings.budget.max_steps is not None:
            raise SettingsError(
                f"max_steps is {settings.budget.max_steps}, and the grid's budget is in epochs. "
                "Set one of the two, once for all rows."
            )
        per_epoch = math.ceil(pairs / settings.training.batch_size)
        changes["max_steps"] = math.ceil((grid.epochs or DEFAULT_EPOCHS) * per_epoch)
    if row.coverage_after is not None:
        changes["coverage_from"] = int(row.coverage_after * (changes["max_steps"] or 0))
    return Terms(preset, changes, preset_settings(preset).updated(changes))


def _in_epochs(grid: Grid) -> bool:
    return grid.epochs is not None or grid.settings.get("max_steps") is None


def _shared(grid: Grid, settings: Settings) -> dict[str, Any]:
    """Equal epochs are equal pairs in batches of any size, and equal steps are not."""
    budget = [] if _in_epochs(grid) else ["max_steps", "batch_size"]
    values = settings.flat()
    return {key: values[key] for key in ["source_words", *budget, "patience", "validate_every"]}
