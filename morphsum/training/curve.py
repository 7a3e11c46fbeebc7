"""The plot of the learning curve."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from morphsum.atomic import replace_file

CURVE = "learning-curve.png"
_PANELS = {
    "Training loss per piece": {
        "loss": "Tokens + factors",
        "tokens_loss": "Tokens",
        "factors_loss": "Factors",
    },
    "Validation F1": {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"},
}


def save_curve(output: Path, lines: Sequence[Mapping[str, float]], best_step: int | None) -> None:
    """Plot the lines of `metrics.jsonl`."""
    # Fixed margins, because a layout engine draws the figure twice.
    figure = Figure((8, 5.5), dpi=100)
    margins = {"left": 0.09, "right": 0.77, "bottom": 0.09, "top": 0.97, "hspace": 0.08}
    panels = figure.subplots(len(_PANELS), sharex=True, gridspec_kw=margins)
    for axes, (title, series) in zip(panels, _PANELS.items(), strict=True):
        for name, label in series.items():
            steps = [line["step"] for line in lines if name in line]
            values = [line[name] for line in lines if name in line]
            axes.plot(steps, values, marker="." if len(steps) < 50 else "", label=label)
        if best_step is not None:
            axes.axvline(
                best_step, color="0.3", linestyle="--", linewidth=1, label=f"Best: step {best_step:,}"
            )
        axes.set_ylabel(title)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(color="0.92")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    panels[-1].set_xlabel("Step")
    panels[-1].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    image = io.BytesIO()
    figure.savefig(image, format="png")
    replace_file(output / CURVE, image.getvalue())
