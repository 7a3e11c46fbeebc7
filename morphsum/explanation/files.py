"""From an article in a file to its page."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

from morphsum.atomic import replace_file
from morphsum.data import read_table
from morphsum.errors import DataError, SettingsError
lazy from morphsum.generation.pipeline import Pipeline


def explain_file(
    headline: Pipeline,
    file: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    row: int | None = None,
    text_column: str | None = None,
    file_encoding: str = "utf-8",
    **options: Any,
) -> None:
    """A table with several rows needs a `row`, counted from 1. `options` go to `candidates`."""
    page = Path(output)
    if page.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"The page is HTML, and {page} is not named so. Pass --output {page.stem}.html.")
    if row is not None and row < 1:
        raise SettingsError(f"Rows are counted from 1, so there is no row {row}.")
    table = read_table(Path(file), file_encoding=file_encoding)
    if table.reads(page):
        raise DataError(f"{page} is also the input. Write to another file.")
    rows = list(islice(table, row - 1, row) if row else islice(table, 2))
    if len(rows) != 1:
        problem = "several rows. Choose one with --row" if rows else f"no row {row or 1}"
        raise DataError(f"{table.name} has {problem}.")
    article = rows[0].text(table.text_column(None if table.is_text else text_column))
    replace_file(page, headline.candidates(article, **options).to_html().encode())
