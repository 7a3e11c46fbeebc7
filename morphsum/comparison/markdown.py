"""The results as Markdown."""

import re
from collections.abc import Mapping
from typing import Any

from morphsum.comparison import tables
from morphsum.comparison.tables import Cell, Table

#: What could start markup, a link, mathematics or a list. An underscore inside a word cannot.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+](?=[-\s]|$)")
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")
_BOLD = {"best", "better", "worse", "holds", "reversed"}


def markdown(results: Mapping[str, Any]) -> str:
    parts = [f"# {_text(results['title'])}", _text(results["about"]), _text(tables.terms(results))]
    parts.append("\n".join(f"- {_text(caution)}" for caution in results["cautions"]))
    for test, figures in results["tests"].items():
        parts += [f"## {_text(test)}: {figures['articles']:,} articles", _text(tables.summary(results, test))]
        parts.append(_table(tables.score_table(results, test)))
        if published := tables.published_table(results, test):
            parts.append(_table(published))
    if costs := tables.cost_table(results):
        parts += ["## Size and speed", _table(costs), _text(tables.hardware(results))]
    parts += [
        "## Method",
        f"{tables.METHOD} A bold Δ has an interval that leaves out 0.",
        _text(results["signature"]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(printable.split())))


def _cell(cell: Cell) -> str:
    text = f"**{_text(cell.text)}**" if cell.mark in _BOLD else _text(cell.text)
    return f"{text} {cell.detail}".strip()


def _table(table: Table) -> str:
    """Padded, so that it also reads well in a terminal."""
    lines = [table.headings, *([_cell(cell) for cell in row] for row in table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(
        1, ["-" * (width - 1) + ("-" if at in table.wordy else ":") for at, width in enumerate(widths)]
    )
    pads = [str.ljust if at in table.wordy else str.rjust for at in range(len(widths))]
    return "\n".join(
        f"| {' | '.join(pad(text, width) for pad, text, width in zip(pads, line, widths, strict=True))} |"
        for line in lines
    )
