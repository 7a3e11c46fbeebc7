"""Finds each row's runs or outputs, so that a fault in any row shows before training starts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from morphsum import registry
from morphsum.comparison.corpora import TestSet, TrainingSet
from morphsum.comparison.grid import Grid, Row
from morphsum.comparison.runs import Run, existing_run, trained_runs
from morphsum.comparison.terms import blaming, equal_terms
from morphsum.data import read_texts
from morphsum.errors import DataError
from morphsum.scoring.pairs import read_pairs
from morphsum.scoring.scorers import UnicodeScorer, make_scorer


def planned(
    grid: Grid,
    corpus: TrainingSet | None,
    tests: Sequence[TestSet],
    parent: Path,
    hardware: Mapping[str, Any],
) -> tuple[UnicodeScorer, dict[str, list[Run]]]:
    """The scorer and each row's runs. The language is by default the first model's, or else Russian."""
    runs: dict[str, list[Run]] = {row.name: [] for row in grid.rows}
    chosen = grid.language
    for row in grid.rows:
        if row.model is not None:
            with blaming(row.name):
                run, own = existing_run(row, parent, hardware)
            runs[row.name], chosen = [run], chosen or own
    language = registry.language(chosen or "ru")
    scorer = make_scorer(grid.scorer, language, grid.stem)
    for test in tests:
        # This fails if the scorer cannot read the references.
        scorer.statistics(read_pairs([None] * len(test.pairs), [pair.target for pair in test.pairs]))
    if corpus:
        terms = equal_terms(grid, corpus.pairs)
        for row in grid.rows:
            if row.trained:
                with blaming(row.name):
                    runs[row.name] = trained_runs(
                        row, terms[row.name], grid.seeds, language, corpus, parent, hardware
                    )
    return scorer, runs


def read_outputs(row: Row, tests: Sequence[TestSet], file_encoding: str) -> list[list[str]]:
    if len(row.outputs) != len(tests):
        raise DataError(
            f"The row {row.name!r} has {len(row.outputs)} files of outputs for {len(tests)} test files. "
            "Pass one for each, in the same order."
        )
    result = []
    for source, test in zip(row.outputs, tests, strict=True):
        with blaming(row.name):
            is_file = isinstance(source, str | os.PathLike)
            texts = (
                read_texts(source, file_encoding=file_encoding, option="a column `generated`")
                if is_file
                else source
            )
            name = str(source) if is_file else "outputs"
            result.append(read_pairs(texts, [pair.target for pair in test.pairs], name).outputs)
    return result
