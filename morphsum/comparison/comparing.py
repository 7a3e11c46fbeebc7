"""`morphsum.compare`: from a grid to its table, its figures and its report."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from morphsum.atomic import replace_file
from morphsum.comparison.corpora import Name, Tests, TestSet, TrainingSet, read_tests, read_training
from morphsum.comparison.facts import cautions, row_facts
from morphsum.comparison.figures import Outputs, figures_by_test, scored
from morphsum.comparison.grid import Grid, crossed, listed
from morphsum.comparison.jobs import finish
from morphsum.comparison.markdown import markdown
from morphsum.comparison.options import overridden, ready_rows
from morphsum.comparison.planning import planned, read_outputs
from morphsum.comparison.recipe import read_recipe
from morphsum.comparison.report import report
from morphsum.comparison.runs import Run
from morphsum.data import Data
from morphsum.errors import DataError, ModelError, SettingsError
from morphsum.languages import Language
from morphsum.model.hardware import Precision, choose_hardware
from morphsum.scoring.scorers import UnicodeScorer

TABLE, FIGURES, REPORT, RUNS = "table.md", "results.json", "report.html", "runs"


class Results(dict[str, Any]):
    """Every figure, as in results.json."""

    @property
    def markdown(self) -> str:
        return markdown(self)

    def _repr_markdown_(self) -> str:
        return self.markdown


def compare(
    data: Data | None = None,
    test: Tests | None = None,
    output: Name = "comparison",
    *,
    recipe: Name | None = None,
    language: Name | Language | None = None,
    encodings: Iterable[str] = (),
    features: Iterable[str | Sequence[str]] = (),
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: Iterable[int] | None = None,
    epochs: float | None = None,
    preset: str | None = None,
    valid: Data | None = None,
    models: Iterable[Name] | Mapping[str, Name] = (),
    outputs: Iterable[Name] | Mapping[str, Any] = (),
    baseline: str | None = None,
    pool: bool | None = None,
    scorer: str | None = None,
    stem: bool | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    target_file: Name | None = None,
    valid_target_file: Name | None = None,
    test_target_file: Name | Iterable[Name] = (),
    file_encoding: str = "utf-8",
    jobs: int = 1,
    device: str = "auto",
    precision: Precision = "auto",
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Train and score a grid, and write table.md, results.json and report.html into the folder `output`.

    `data` is what to train on, or a folder with the tables train, valid and test. The rows are a `recipe`'s,
    or every combination of `encodings`, sets of `features` and the values in `vary`. `settings` hold for all.
    `models` and files of `outputs` add rows that need no training. What is given overrides the recipe.

    The same call goes on from where an earlier one stopped.
    """
    if not isinstance(jobs, int) or jobs < 1:
        raise SettingsError(f"jobs must be a positive whole number, not {jobs!r}.")
    choose_hardware(device, precision)
    if recipe is not None and (encodings or features or vary):
        raise SettingsError(f"{recipe} names its own rows. Drop --encodings, --features and --vary.")
    grid = Grid() if recipe is None else read_recipe(recipe)
    if recipe is None and (data is not None or encodings or features or vary):
        grid = Grid(crossed(encodings, features, vary or {}))
    given: dict[str, Any] = {
        "language": language,
        "preset": preset,
        "epochs": epochs,
        "baseline": baseline,
        "pool": pool,
    }
    given |= {"scorer": scorer, "stem": stem, "seeds": None if seeds is None else listed(seeds)}
    grid = overridden(grid, ready_rows(models, outputs), given, settings)

    reading: dict[str, Any] = {
        "text_column": text_column,
        "target_column": target_column,
        "file_encoding": file_encoding,
    }
    training = any(row.trained for row in grid.rows)
    if training and data is None:
        raise DataError("There is no data to train on. Pass a table, or a folder with one named train.")
    tests = read_tests(test, listed(test_target_file), data, grid.tests, reading)
    corpus = None
    if training and data is not None:
        corpus = read_training(data, valid, tests, reading, target_file, valid_target_file)
    ready = {row.name: read_outputs(row, tests, file_encoding) for row in grid.rows if row.outputs}
    folder, hardware = Path(output), {"device": device, "precision": precision}
    scoring, runs = planned(grid, corpus, tests, folder / RUNS, hardware)
    with _locked(folder):
        finish([run for own in runs.values() for run in own], tests, jobs, progress)
        return _reported(grid, corpus, tests, runs, ready, scoring, folder)


def _reported(
    grid: Grid,
    corpus: TrainingSet | None,
    tests: Sequence[TestSet],
    runs: Mapping[str, Sequence[Run]],
    ready: Mapping[str, Outputs],
    scorer: UnicodeScorer,
    folder: Path,
) -> Results:
    """`ready` holds the texts of the rows that have no runs, for each test file."""
    scores = []
    for at, test in enumerate(tests):
        outputs = {name: [run.outputs(test)["texts"] for run in own] for name, own in runs.items()}
        scores.append(scored(test, outputs | {name: [texts[at]] for name, texts in ready.items()}, scorer))
    rows = {name: row_facts(own, tests) for name, own in runs.items()}
    results = Results(
        title=grid.title,
        about=grid.about,
        signature=scorer.signature,
        baseline=grid.baseline or grid.rows[0].name,
        training=corpus and {"pairs": corpus.pairs, "seeds": list(grid.seeds)},
        cautions=list(cautions(rows, corpus)),
        rows=rows,
        tests=figures_by_test(grid, scores),
    )
    files = {FIGURES: json.dumps(results, ensure_ascii=False, indent=1), TABLE: results.markdown}
    for name, text in (files | {REPORT: report(results, scores, scorer)}).items():
        replace_file(folder / name, text.encode(errors="replace"))
    return results


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / RUNS / "lock", timeout=0)
    try:
        (folder / RUNS).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout as error:
        raise ModelError(
            f"Another comparison is running in {folder}. Wait, or choose another folder."
        ) from error
    except OSError as error:
        raise ModelError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error
    try:
        yield
    finally:
        lock.release()
