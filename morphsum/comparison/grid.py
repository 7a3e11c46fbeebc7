"""What is compared: rows, and the terms that they share."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from morphsum.errors import SettingsError
from morphsum.languages import Language

FIRST_SENTENCE, POOLED = "first sentence", "pooled"
#: ROUGE-1, 2 and L, under the name of a test file.
type Published = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Row:
    """A system: one to train, unless it has a `model` or `outputs`."""

    name: str
    encoding: str | None = None
    features: Sequence[str] = ()
    preset: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The share of the budget after which coverage starts.
    coverage_after: float | None = None
    model: str | None = None
    #: For each test file, a file or a list of texts.
    outputs: Sequence[Any] = ()
    #: The row that it is measured against, if not the baseline.
    against: str | None = None
    published: Published = field(default_factory=dict)
    published_recall: Published = field(default_factory=dict)

    @property
    def trained(self) -> bool:
        return self.model is None and not self.outputs

    def __post_init__(self) -> None:
        if not (self.name.strip() and self.name.isprintable()):
            raise SettingsError(f"A row's name must be one line of text, and {self.name!r} is not.")
        if self.coverage_after is not None and not 0 <= self.coverage_after < 1:
            raise SettingsError(
                f"coverage_after is {self.coverage_after} in the row {self.name!r}. "
                "Pass a share of the budget, such as 0.75."
            )
        training = self.encoding or self.features or self.preset or self.coverage_after is not None
        if (training and not self.trained) or (self.outputs and (self.model or self.settings)):
            raise SettingsError(
                f"The row {self.name!r} mixes kinds. Give it a model, or outputs, or settings to train with."
            )


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Row] = ()
    title: str = "Comparison"
    about: str = ""
    language: str | os.PathLike[str] | Language | None = None
    preset: str | None = None
    #: Those of every trained row, unless it has its own.
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: Sequence[int] = (0,)
    epochs: float | None = None
    baseline: str | None = None
    #: The test files in a data folder, without their extensions.
    tests: Sequence[str] = ("test",)
    pool: bool = False
    scorer: str = "unicode"
    stem: bool = True

    def opponent(self, row: Row) -> str | None:
        """The row that `row` is measured against. The baseline has none."""
        name = row.against or self.baseline or self.rows[0].name
        return None if name == row.name else name

    def check(self) -> None:
        if not self.rows:
            raise SettingsError("There is nothing to compare. Pass data to train on, --model or --outputs.")
        names = [row.name for row in self.rows] + [FIRST_SENTENCE]
        refuse_repeats(names, "Two rows are named")
        refuse_repeats(self.seeds, "Two runs have the seed")
        for name in filter(None, [self.baseline, *(row.against for row in self.rows)]):
            if name not in names:
                raise SettingsError(
                    f"There is no row {name!r} to compare with. Choose from: {', '.join(map(repr, names))}."
                )
        if not self.seeds:
            raise SettingsError("There are no seeds. Pass at least one, such as 0.")
        if self.epochs is not None and not (
            isinstance(self.epochs, int | float) and 0 < self.epochs < math.inf
        ):
            raise SettingsError(f"epochs must be a positive number, not {self.epochs!r}.")


def crossed(
    encodings: Iterable[str], features: Iterable[str | Sequence[str]], vary: Mapping[str, Sequence[Any]]
) -> list[Row]:
    """A row for each combination. A set of features is a list of names, or "a+b", or "none"."""
    for key, values in vary.items():
        if not (isinstance(values, list | tuple | range) and values):
            raise SettingsError(f"vary gives {values!r} for {key}. Pass a list of values.")
    sets = [
        [name for name in (given.split("+") if isinstance(given, str) else given) if name != "none"]
        for given in listed(features)
    ]
    choices: list[str | None] = [*listed(encodings)]
    rows = []
    for encoding, names, *chosen in product(choices or [None], sets or [[]], *vary.values()):
        settings = dict(zip(vary, chosen, strict=True))
        parts = [" + ".join(filter(None, [encoding, *names]))]
        parts += [f"{key}={spelled(value)}" for key, value in settings.items()]
        rows.append(Row(", ".join(filter(None, parts)) or "default", encoding, names, settings=settings))
    return rows


def spelled(value: object) -> str:
    """A setting's value as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def listed(items: object) -> list[Any]:
    """One name, path or number stands for a list of one."""
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def refuse_repeats(values: Iterable[object], problem: str) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise SettingsError(f"{problem} {value!r}. Change or remove one.")
