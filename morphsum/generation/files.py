"""Headlines for the rows of files and Hub datasets, streamed to a file or to stdout."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from morphsum.data import Data, Row, Table, read_table, write_table
from morphsum.data.plain import read_line_by_line
from morphsum.data.table import GENERATED, repeated
from morphsum.errors import DataError
lazy from morphsum.generation.pipeline import Pipeline

_QUIET_SECONDS = 2
_log = logging.getLogger("morphsum")


def generate_files(
    headline: Pipeline,
    files: Sequence[Data],
    output: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    file_encoding: str = "utf-8",
    *,
    split: str = "train",
    dataset_config: str | None = None,
    lines: bool = False,
    reason_column: str | None = None,
    progress: bool = True,
    **search: Any,
) -> int:
    """Write every row with its headline added, and count the rows that got none.

    Such a row keeps its place, with an empty headline. The reason is logged, and is also written to a new
    `reason_column` if one is named. With `lines`, the files are plain text with an article on each line.
    """
    tables = [
        read_line_by_line(Path(file), file_encoding)
        if lines and isinstance(file, str | os.PathLike)
        else read_table(file, split=split, dataset_config=dataset_config, file_encoding=file_encoding)
        for file in files
    ]
    columns = [table.text_column(None if table.is_text else text_column) for table in tables]
    added = [GENERATED, reason_column] if reason_column else [GENERATED]
    _protect(tables, added, output)
    like = next((table for table in tables if not table.is_text), tables[0])
    rows, ahead = tee(
        (row, _text(row, column)) for table, column in zip(tables, columns, strict=True) for row in table
    )
    refused = 0
    with (
        write_table(
            output, [*dict.fromkeys(chain(*(t.columns for t in tables))), *added], like=like
        ) as writer,
        _bar(tables, progress and not (output in (None, "-") and sys.stdout.isatty())) as bar,
    ):

        def articles() -> Iterator[str | DataError]:
            for _, text in ahead:
                # Headlines come in bursts, and the next read is the first sign that a burst is all written.
                if writer.count > bar.n:
                    bar.update(writer.count - bar.n)
                yield text

        for outcome, (row, text) in zip(headline.stream(articles(), **search), rows, strict=True):
            result, reason = outcome, ""
            if isinstance(outcome, DataError):
                result = ""
                reason = str(text) if isinstance(text, DataError) else f"{row.place}: the article {outcome}."
                if len(tables) == 1 and like.is_text:
                    raise DataError(reason)
                refused += 1
                if bar.n and sys.stderr.isatty():
                    bar.clear()
                _log.warning("%s", reason)
            writer.write([row.values | dict(zip(added, (result, reason), strict=False))])
        bar.update(writer.count - bar.n)
    if refused:
        _log.warning("%d of %d articles got no headline; their places are left empty.", refused, writer.count)
    return refused


def _protect(tables: Sequence[Table], added: Sequence[str], output: str | os.PathLike[str] | None) -> None:
    if repeated(added):
        raise DataError(f"The column {GENERATED!r} is for the headlines. Name another for the reasons.")
    for table in tables:
        if taken := [column for column in added if column in table.columns]:
            raise DataError(
                f"{table.name} already has a column {taken[0]!r}. Rename it, so that it is not lost."
            )
        if output and table.reads(Path(output)):
            raise DataError(f"{output} is also an input. Write to another file.")


def _bar(tables: Sequence[Table], shown: bool) -> tqdm[Any]:
    sizes = [table.size for table in tables if table.size is not None]
    return tqdm(
        desc="Generating",
        total=sum(sizes) if len(sizes) == len(tables) else None,
        unit=" articles",
        delay=_QUIET_SECONDS,
        mininterval=0.1 if sys.stderr.isatty() else _QUIET_SECONDS,  # a log file keeps every redrawing
        miniters=1,
        leave=False,
        disable=not shown or all(table.is_text for table in tables),
    )


def _text(row: Row, column: str) -> str | DataError:
    try:
        return row.text(column)
    except DataError as error:
        return error
