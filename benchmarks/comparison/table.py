"""The results as Markdown."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from comparison.ours import Cost
from morphsum.model.hardware import Precision

#: The share of each "must" that fp32 has to reach.
_FP32_SHARE = 0.6


class Row(NamedTuple):
    title: str
    #: "ms", "s", or a rate such as "pairs/s".
    unit: str
    must: float
    aim: float
    #: The peer's seconds.
    peer: float
    ours: Mapping[Precision, Cost]
    note: str
    #: Precisions in which the run was stopped before it got there.
    unfinished: Sequence[Precision] = ()


def table(rows: Sequence[Row], limits: Mapping[Precision, tuple[str, float]]) -> str:
    default = limits["auto"][0]
    headings = ["", "OpenNMT-py", f"Default ({default})", "Ratio", "Must", "Aim", "fp32", "Ratio", "Must"]
    headings += ["Million multiply-adds", "Share of the limit, default / fp32"]
    lines = [headings, ["---"] * len(headings), *(_cells(row, limits) for row in rows)]
    rates = " and ".join(
        f"{rate / 1e9:.0f} GFLOP/s in {name}" for name, rate in dict(limits.values()).items()
    )
    return "\n".join(
        [
            *(f"| {' | '.join(cells)} |" for cells in lines),
            f"\nThe limit: large square matrices multiply at {rates}.",
            "Multiply-adds are morphsum's, for a pair, article or run, counted on a padded sample.\n",
            *(f"- {row.title}: {row.note}" for row in rows),
        ]
    )


def _cells(row: Row, limits: Mapping[Precision, tuple[str, float]]) -> list[str]:
    def figure(seconds: float) -> str:
        value = {"ms": 1000 * seconds, "s": seconds}.get(row.unit, 1 / seconds)
        return f"{value:,.{int(value < 100)}f}"

    def side(precision: Precision, must: float) -> list[str]:
        seconds = row.ours[precision].seconds
        ratio = row.peer / seconds
        if precision in row.unfinished:
            return [f"over {figure(seconds)}", "not reached", f"{must:g}x"]
        return [figure(seconds), f"{ratio:.1f}x" + " (missed)" * (ratio < must), f"{must:g}x"]

    operations = row.ours["auto"].operations
    shares = (f"{operations / row.ours[name].seconds / rate:.0%}" for name, (_, rate) in limits.items())
    return [
        f"{row.title} ({row.unit})",
        figure(row.peer),
        *side("auto", row.must),
        f"{row.aim:g}x",
        *side("fp32", _FP32_SHARE * row.must),
        f"{operations / 2e6:,.0f}",
        " / ".join(shares),
    ]
