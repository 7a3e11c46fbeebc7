"""Corpora: pairs to train on or evaluate, texts to score."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from morphsum.data.plain import FIRST_LINE, read_folder, read_line_by_line, read_parallel
from morphsum.data.reading import Data, read_table
from morphsum.data.table import GENERATED, TARGETS, TEXT, Table, is_blank
from morphsum.errors import DataError

_NAMED_ROWS = 3


class Pair(NamedTuple):
    """An article and its headline or summary."""

    text: str
    target: str


class PairReader:
    """A table's pairs as a stream. Bad rows are reported when it ends."""

    def __init__(
        self, table: Table, text_column: str | None, target_column: str | None, skip_bad: bool = True
    ) -> None:
        self.table, self._skip_bad = table, skip_bad
        self.columns = table.text_column(text_column), table.target_column(target_column)
        #: What was logged about bad rows.
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[Pair]:
        (text, target), name = self.columns, self.table.name
        good, bad, named = 0, 0, ""
        for row in self.table:
            try:
                pair = Pair(row.text(text), row.text(target))
            except DataError as error:
                if not row.problem and all(map(is_blank, row.values.values())):
                    continue
                if not self._skip_bad:
                    raise
                bad += 1
                named += f"\n  {error}" if bad <= _NAMED_ROWS else ""
            else:
                good += 1
                yield pair

        count = f"{bad:,} of {bad + good:,} rows"
        if bad > _NAMED_ROWS:
            named += f"\n  and {bad - _NAMED_ROWS:,} more."
        if bad > good:
            raise DataError(f"{count} in {name} cannot be used:{named}")
        if not good:
            raise DataError(f"{name} has no rows.")
        if bad:
            self.warnings = [f"Skipped {count} in {name}:{named}"]
            logging.getLogger("morphsum").warning("%s", *self.warnings)


def open_pairs(
    data: Data,
    *,
    target_file: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    split: str = "train",
    dataset_config: str | None = None,
    file_encoding: str = "utf-8",
    skip_bad: bool = True,
    option: str = "--target-file",
) -> PairReader:
    """`read_pairs` as a stream. Messages call `target_file` by the name `option`."""
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if target_file is not None:
        if path is None:
            raise DataError(f"{option} goes with a file or a folder of articles, not {type(data).__name__}.")
        return PairReader(read_parallel(path, Path(target_file), file_encoding), None, None, skip_bad)
    if path and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if the name is too long)
        table = read_folder(path, file_encoding, first_line=True)
        if target_column != FIRST_LINE:
            raise DataError(
                f"{path} is a folder of articles. If each file starts with its headline, pass "
                f"--target-column {FIRST_LINE}. If the headlines are files of the same names, pass their "
                f"folder as {option}."
            )
        return PairReader(table, None, FIRST_LINE, skip_bad)
    table = read_table(data, split=split, dataset_config=dataset_config, file_encoding=file_encoding)
    if table.is_text:
        raise DataError(
            f"{table.name} is plain text, which is one article with no headline. "
            f"Pass a table, such as a .jsonl or .csv file, with the columns {TEXT!r} and {TARGETS[0]!r}. "
            f"If it has an article on each line, pass the file of their headlines as {option}."
        )
    return PairReader(table, text_column, target_column, skip_bad)


def read_pairs(
    data: Data,
    *,
    target_file: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    split: str = "train",
    dataset_config: str | None = None,
    file_encoding: str = "utf-8",
    skip_bad: bool = True,
) -> list[Pair]:
    """Every pair, in order. With `skip_bad`, a minority of bad rows is left out with one warning.

    With a `target_file`, it has a headline on each line and `data` has an article on each. Or both are
    folders of .txt files, which are paired by name.
    """
    reader = open_pairs(
        data,
        target_file=target_file,
        text_column=text_column,
        target_column=target_column,
        split=split,
        dataset_config=dataset_config,
        file_encoding=file_encoding,
        skip_bad=skip_bad,
    )
    return list(reader)


def read_articles(
    data: Data,
    lines: bool,
    text_column: str | None,
    split: str,
    dataset_config: str | None,
    file_encoding: str,
) -> Iterator[str]:
    """The articles alone, as a stream. With `lines`, the data is plain text with one on each line."""
    if lines and isinstance(data, str | os.PathLike):
        table = read_line_by_line(Path(data), file_encoding)
    else:
        table = read_table(data, split=split, dataset_config=dataset_config, file_encoding=file_encoding)
    column = table.text_column(None if table.is_text else text_column)
    return (pair.text for pair in PairReader(table, column, column))


def read_texts(
    path: str | os.PathLike[str],
    *,
    column: str | None = None,
    defaults: Sequence[str] = (GENERATED, *TARGETS),
    file_encoding: str = "utf-8",
    option: str = "--column",
) -> list[str]:
    """One text per line of a text file, or per row of a table. Empty texts keep their places.

    A table gives `column`, else the first of `defaults` that it has; if neither, the message names `option`.
    """
    table = read_table(Path(path), file_encoding=file_encoding)
    if table.is_text:
        content: str = next(iter(table)).values[TEXT]
        # Not splitlines(), which also breaks at U+2028 and the like, and would shift the later texts.
        return [line.strip() for line in content.removesuffix("\n").split("\n")] if content else []
    name = table.column(defaults if column is None else [column], option)
    return [row.text(name, allow_empty=True) for row in table]
