"""The report's plots, each an SVG image in a data URL."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from itertools import cycle, product
from typing import Any

import matplotlib.style
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from morphsum.comparison.grid import FIRST_SENTENCE
from morphsum.comparison.tables import HEADINGS

_STYLE = {
    "svg.fonttype": "none",  # the browser has fonts for more scripts
    "svg.hashsalt": "morphsum",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "legend.frameon": False,
    "ytick.left": False,
}
_COLOURS = {"better": "#0b7a53", "worse": "#c2410c", "unclear": "#6b7280"}
_BLUE, _WIDTH, _LONGEST_LABEL = "#2456c4", 11.5, 34


def scores_plot(scores: Mapping[str, Any]) -> str:
    """Each row's ROUGE-1 by seed, and its three differences with their intervals."""
    rows = {name: own for name, own in scores.items() if name != FIRST_SENTENCE}

    def draw(figure: Figure) -> None:
        first, *others = figure.subplots(1, 4, sharey=True, width_ratios=[1.7, 1, 1, 1])
        _levels(first, rows, scores[FIRST_SENTENCE]["rouge1"]["mean"])
        for axes, metric in zip(others, HEADINGS, strict=True):
            _differences(axes, rows, metric)
        for axes in figure.axes:
            axes.grid(axis="y")
            axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        figure.legend(loc="outside lower left", ncols=4)

    return _image(draw, 1.25 + 0.34 * len(rows))


def curves_plot(rows: Mapping[str, Any]) -> str | None:
    """Validation ROUGE-1 in training, with a line for each seed."""
    curves = {name: [run["curve"] for run in row["runs"]] for name, row in rows.items() if "steps" in row}
    if not any(len(curve) > 1 for own in curves.values() for curve in own):
        return None

    def draw(figure: Figure) -> None:
        axes, handles = figure.subplots(), []
        for own, (dashes, colour) in zip(
            curves.values(), cycle(product(["-", "--", ":"], range(10))), strict=False
        ):
            for curve in own:
                epochs, scores = ([point[key] for point in curve] for key in ("epoch", "rouge1"))
                [line] = axes.plot(
                    epochs, scores, dashes, color=colormaps["tab10"](colour), marker=".", alpha=0.85
                )
            handles.append(line)
        axes.set(xlabel="Epoch", ylabel="Validation ROUGE-1")
        axes.grid()
        figure.legend(handles, list(map(_label, curves)), loc="outside right upper")

    return _image(draw, max(3.4, 0.24 * len(curves)))


def _levels(axes: Axes, rows: Mapping[str, Any], first_sentence: float) -> None:
    figures = [own["rouge1"] for own in rows.values()]
    axes.plot([own["mean"] for own in figures], range(len(rows)), "o", color=_BLUE, label="Mean", zorder=3)
    seeds = [(seed, y) for y, own in enumerate(figures) if len(own["seeds"]) > 1 for seed in own["seeds"]]
    if seeds:
        axes.plot(*zip(*seeds, strict=True), "|", color=_BLUE, alpha=0.55, markersize=13, label="A seed")
    if published := [(own["published"], y) for y, own in enumerate(figures) if "published" in own]:
        axes.plot(*zip(*published, strict=True), "D", color="#9333ea", fillstyle="none", label="Published")
    axes.axvline(first_sentence, color="#6b7280", linestyle="--", linewidth=1, label="First sentence")
    axes.set_yticks(range(len(rows)), list(map(_label, rows)))
    axes.set(title="ROUGE-1", ylim=(len(rows) - 0.4, -0.6), xmargin=0.1)


def _differences(axes: Axes, rows: Mapping[str, Any], metric: str) -> None:
    axes.spines.left.set_visible(False)
    axes.axvline(0, color="#333", linewidth=0.8)
    for y, own in enumerate(rows.values()):
        if own["against"]:
            colour = _COLOURS[own[metric]["verdict"]]
            axes.plot(own[metric]["interval"], [y, y], color=colour, linewidth=2.2)
            axes.plot(own[metric]["difference"], y, "o", color=colour)
    axes.set(title=f"Δ {HEADINGS[metric]}, 95% interval", xmargin=0.12)


def _label(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def _image(draw: Callable[[Figure], None], height: float) -> str:
    image = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((_WIDTH, height), layout="constrained")
        draw(figure)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
