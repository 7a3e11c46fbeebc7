"""The tables and sentences that the Markdown and the HTML both show, as plain text."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import mean
from typing import Any, NamedTuple

from morphsum.comparison.grid import FIRST_SENTENCE, spelled

HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
METHOD = (
    "Scores are F1, as the mean over seeds ± their standard deviation. Δ is the lead over the baseline "
    "or the row named beside it, "
    "with a 95% interval from a paired bootstrap over the articles, widened by the spread over seeds. "
    "The intervals are not corrected for the number of rows."
)
#: Settings that tell nothing about a row, or that its other columns show.
_UNTOLD = {"seed", "max_steps", "patience", "save_every"}
_NOT_TRAINED = {"encoding", "features", "source_words", "beam"}


class Cell(NamedTuple):
    text: str = ""
    #: What follows in smaller type.
    detail: str = ""
    #: "best", or a verdict.
    mark: str = ""


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[Cell]]
    #: The columns that hold words, not numbers.
    wordy: set[int]


def terms(results: Mapping[str, Any]) -> str:
    baseline = f"The baseline is {results['baseline']}."
    if not (training := results["training"]):
        return baseline
    row = next(row for row in results["rows"].values() if "steps" in row)
    seeds = training["seeds"]
    return (
        f"Each trained row read the first {row['settings']['source_words']} words of {training['pairs']:,} "
        f"articles, with the same budget and the seed{'s' * (len(seeds) > 1)} "
        f"{', '.join(map(str, seeds))}. {baseline}"
    )


def score_table(results: Mapping[str, Any], test: str) -> Table:
    scores = results["tests"][test]["scores"]
    best = {metric: max(own[metric]["mean"] for own in scores.values()) for metric in HEADINGS}
    several = any(own["against"] not in (None, results["baseline"]) for own in scores.values())
    rows = []
    for name, own in scores.items():
        cells = {"Row": Cell(name)}
        for metric, heading in HEADINGS.items():
            figures = own[metric]
            spread = "" if figures["deviation"] is None else f"± {figures['deviation']:.2f}"
            cells[heading] = Cell(
                f"{figures['mean']:.2f}", spread, "best" * (figures["mean"] == best[metric])
            )
        cells["Against"] = Cell(own["against"] if several and own["against"] else "")
        rows.append(cells | {f"Δ {heading}": _lead(own[metric]) for metric, heading in HEADINGS.items()})
    return _table(rows, {"Row", "Against"})


def published_table(results: Mapping[str, Any], test: str) -> Table | None:
    scores = results["tests"][test]["scores"]
    rows = []
    for name, own in scores.items():
        first = own["rouge1"]
        if "published" in first or "published_recall" in first:
            cells = {
                "Row": Cell(name),
                "Published F1": _triple(own, "published"),
                "Ours": _triple(own, "mean"),
            }
            if "published_recall" in first:
                cells |= {
                    "Published recall": _triple(own, "published_recall"),
                    "Our recall": _triple(own, "recall"),
                }
            if "finding" in first:
                cells["Against"] = Cell(own["against"])
                cells["Published Δ ROUGE-1"] = Cell(_signed(first["published_difference"]))
                cells["Our Δ"] = Cell(_signed(first["difference"]))
                cells["Finding"] = Cell(first["finding"], mark=first["finding"])
            rows.append(cells)
    return _table(rows, {"Row", "Against", "Finding"}) if rows else None


def cost_table(results: Mapping[str, Any]) -> Table | None:
    forms = {
        "Parameters": ("parameters", "{:,.0f}"),
        "Epochs": ("epochs", "{:.1f}"),
        "Training, pairs/s": ("pairs_per_second", "{:,.0f}"),
        "Generation, articles/s": ("articles_per_second", "{:,.0f}"),
    }
    modelled = {name: row for name, row in results["rows"].items() if row["runs"]}
    rows = []
    for name, row in modelled.items():
        cells = {"Row": Cell(name), "Differs by": Cell(", ".join(_differences(row, modelled.values())))}
        cells |= {
            heading: Cell(form.format(row[key]) if key in row else "")
            for heading, (key, form) in forms.items()
        }
        if "steps" in row:
            cells["Validation ROUGE-1"] = Cell(f"{mean(run['best']['rouge1'] for run in row['runs']):.2f}")
        rows.append(cells)
    return _table(rows, {"Row", "Differs by"}) if rows else None


def hardware(results: Mapping[str, Any]) -> str:
    used = {each for row in results["rows"].values() for run in row["runs"] for each in run["hardware"]}
    return f"Speeds are from the clock, on {'; '.join(sorted(used))}."


def summary(results: Mapping[str, Any], test: str) -> str:
    scores = results["tests"][test]["scores"]
    name = max(results["rows"], key=lambda name: scores[name]["rouge1"]["mean"])
    best, against = scores[name]["rouge1"], scores[name]["against"]
    text = f"The best row by ROUGE-1 is {name}, with {best['mean']:.2f}"
    if against:
        clear = "within chance" if best["verdict"] == "unclear" else "beyond chance"
        text += f": {_signed(best['difference'])} against {against}, which is {clear}"
    return f"{text}. The first sentence has {scores[FIRST_SENTENCE]['rouge1']['mean']:.2f}."


def _differences(row: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    def described(each: Mapping[str, Any]) -> dict[str, str]:
        values = {"encoding": each["encoding"], "features": "+".join(each["features"]) or "none"}
        return values | {key: spelled(value) for key, value in each["settings"].items() if key not in _UNTOLD}

    everyone = [(described(each), "steps" in each) for each in rows]
    for key, value in described(row).items():
        # A model from elsewhere differs in too many settings to list.
        compared = [own for own, trained in everyone if key in _NOT_TRAINED or (trained and "steps" in row)]
        if any(own.get(key) != value for own in compared):
            yield f"{key}={value}"


def _table(rows: list[dict[str, Cell]], wordy: set[str]) -> Table:
    """Leaves out the columns that no row fills."""
    every = dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row)
    headings = [heading for heading in every if any(row.get(heading, Cell()).text for row in rows)]
    cells = [[row.get(heading, Cell()) for heading in headings] for row in rows]
    return Table(headings, cells, {at for at, heading in enumerate(headings) if heading in wordy})


def _lead(figures: Mapping[str, Any]) -> Cell:
    if "difference" not in figures:
        return Cell()
    low, high = map(_signed, figures["interval"])
    return Cell(_signed(figures["difference"]), f"({low} to {high})", figures["verdict"])


def _triple(own: Mapping[str, Any], key: str) -> Cell:
    return Cell(" / ".join(f"{own[metric][key]:.2f}" for metric in HEADINGS if key in own[metric]))


def _signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")
