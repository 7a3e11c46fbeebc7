"""What each row is and what it cost, and what a reader should know before trusting the table."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean
from typing import Any

from morphsum.comparison.corpora import TestSet, TrainingSet
from morphsum.comparison.runs import Run


def row_facts(runs: Sequence[Run], tests: Sequence[TestSet]) -> dict[str, Any]:
    """The means over a row's runs, and each run's own facts. A file of outputs has no runs."""
    each = [_run_facts(run, tests) for run in runs]
    if not each:
        return {"runs": []}
    facts = {key: each[0][key] for key in ("encoding", "features", "settings")}
    for key in ("parameters", "steps", "epochs", "pairs_per_second", "articles_per_second"):
        if key in each[0]:
            facts[key] = mean(run[key] for run in each)
    own = [
        {key: value for key, value in run.items() if key not in ("encoding", "features", "settings")}
        for run in each
    ]
    return facts | {"runs": own}


def _run_facts(run: Run, tests: Sequence[TestSet]) -> dict[str, Any]:
    facts: dict[str, Any] = run.facts()
    outputs = [run.outputs(test) for test in tests]
    texts = [text for stored in outputs for text in stored["texts"]]
    return facts | {
        "seed": run.seed,
        "folder": f"{run.folder.parent.name}/{run.folder.name}",
        "hardware": sorted({facts["hardware"], *(stored["hardware"] for stored in outputs)}),
        "articles_per_second": len(texts) / sum(stored["seconds"] for stored in outputs),
        "refused": texts.count(None),
    }


def cautions(rows: Mapping[str, Any], corpus: TrainingSet | None) -> Iterator[str]:
    runs = [(name, run) for name, row in rows.items() for run in row["runs"]]
    for test, count in corpus.leaks.items() if corpus else ():
        if count:
            yield f"{count:,} articles of {test} are also in the training data, so its scores are too high."
    if any(len(row["runs"]) == 1 and "steps" in row for row in rows.values()):
        yield "With one seed, the intervals leave out the luck of training. Pass --seeds 0 1 2 to count it."
    if any(len(row["runs"]) == 2 for row in rows.values()):
        yield "Two seeds tell little about their spread, so the intervals are wide. A third narrows them."
    if len({row["settings"]["source_words"] for row in rows.values() if row["runs"]}) > 1:
        yield "The models read different numbers of source words."
    if any("steps" in row for row in rows.values()) and not all("steps" in row for row in rows.values()):
        yield "Some rows were not trained here, so their data and budgets may differ."
    if len({hardware for _, run in runs for hardware in run["hardware"]}) > 1:
        yield "The runs had different hardware or threads, so their speeds cannot be compared."
    for name, run in runs:
        where = name if run["seed"] is None else f"{name}, seed {run['seed']},"
        if run["refused"]:
            yield f"{where} gave no headline for {run['refused']:,} articles, which score 0."
        if "best" in run and run["best"]["step"] <= (rows[name]["settings"]["coverage_from"] or 0):
            yield f"{where} validated best before coverage started, so its model has not learned it."
