"""Plain text as rows: a file's lines, the lines of two parallel files, or a folder's files."""

import logging
import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from morphsum.data.files import FORMATS, STDIN, extensions, name_of, read_lines
from morphsum.data.table import TARGETS, TEXT, Row, Table
from morphsum.errors import DataError

FILE, LINE = "file", "line"
#: As the target column of a folder, it takes each file's first line for the headline.
FIRST_LINE = "first-line"

_TARGET = TARGETS[0]


def read_line_by_line(path: Path, encoding: str) -> Table:
    """An article on each line that is not blank."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(_lines(path, encoding), 1):
            if line:
                yield Row({LINE: number, TEXT: line}, f"{name_of(path)}, line {number}")

    _refuse_table(path)
    return Table(name_of(path), (LINE, TEXT), rows, files=(path,), format="txt")


def read_parallel(source: Path, target: Path, encoding: str) -> Table:
    """Articles and their headlines: two files with a text on each line, or two folders."""
    name = f"{name_of(source)} and {name_of(target)}"
    if source.is_dir() != target.is_dir() or source == target == STDIN:
        raise DataError(f"{name} cannot be paired. Pass two files with a text on each line, or two folders.")
    if source.is_dir():
        return _paired_folders(name, source, target, encoding)

    def rows() -> Iterator[Row]:
        texts, titles, uneven = 0, 0, False
        for text, title in zip_longest(_lines(source, encoding), _lines(target, encoding)):
            texts, titles = texts + (text is not None), titles + (title is not None)
            # Surplus blank lines at the very end pair nothing wrongly.
            if text or title:
                uneven = texts != titles
                if not uneven:
                    yield Row({TEXT: text, _TARGET: title}, f"{name}, line {texts}")
        if uneven:
            raise DataError(
                f"{name_of(source)} has {texts:,} lines and {name_of(target)} has {titles:,}. "
                "Each article and each headline must take exactly one line, with no carriage return in it."
            )

    _refuse_table(source)
    _refuse_table(target)
    return Table(name, (TEXT, _TARGET), rows, files=(source, target), format="txt")


def read_folder(folder: Path, encoding: str, *, first_line: bool = False) -> Table:
    """An article in each .txt file. With `first_line`, that line is taken off it as its headline."""
    files = _text_files(folder)

    def rows() -> Iterator[Row]:
        for name, path in files.items():
            row = _file_row(name, {TEXT: path}, encoding)
            if first_line and not row.problem:
                row.values[FIRST_LINE], _, row.values[TEXT] = row.values[TEXT].lstrip().partition("\n")
            yield row

    columns = (FILE, TEXT, FIRST_LINE) if first_line else (FILE, TEXT)
    return Table(str(folder), columns, rows, files=tuple(files.values()), size=len(files))


def _paired_folders(name: str, source: Path, target: Path, encoding: str) -> Table:
    sides = {TEXT: _text_files(source), _TARGET: _text_files(target)}
    names = sides[TEXT] | sides[_TARGET]

    def rows() -> Iterator[Row]:
        for file in names:
            yield _file_row(file, {key: side[file] for key, side in sides.items() if file in side}, encoding)

    files = tuple(path for side in sides.values() for path in side.values())
    return Table(name, (FILE, *sides), rows, files=files, size=len(names))


def _file_row(name: str, paths: dict[str, Path], encoding: str) -> Row:
    try:
        texts = {column: "".join(read_lines(path, encoding)).strip() for column, path in paths.items()}
    except DataError as error:
        return Row({FILE: name}, name, str(error).removesuffix("."))
    return Row({FILE: name} | texts, str(next(iter(paths.values()))))


def _text_files(folder: Path) -> dict[str, Path]:
    """By their names within the folder, where 2.txt comes before 10.txt."""

    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename} cannot be read: {error.strerror}.") from error

    texts, others = list[Path](), list[Path]()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        others += filter(Path.is_symlink, map(Path(parent).joinpath, folders))
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            (texts if extensions(path)[0].lower() == ".txt" else others).append(path)
    if not texts:
        raise DataError(f"{folder} is a folder with no .txt files. Name a file inside it.")
    if others:
        logging.getLogger("morphsum").warning(
            "Only the .txt files in %s are read. Left out: %d, such as %s.", folder, len(others), min(others)
        )
    return {path.relative_to(folder).as_posix(): path for path in sorted(texts, key=_natural)}


def _natural(path: Path) -> tuple[list[list[str | int]], str]:
    runs = (re.split(r"(\d+)", part.casefold()) for part in path.parts)
    return [[int(run) if i % 2 else run for i, run in enumerate(part)] for part in runs], str(path)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    return map(str.strip, read_lines(path, encoding))


def _refuse_table(path: Path) -> None:
    """Any other extension will do: such files are named .src and .tgt, .article and .title, and so on."""
    if FORMATS.get(extensions(path)[0].lower(), "txt") != "txt":
        raise DataError(
            f"{path} is a table, not plain text with a text on each line. "
            "Pass it by itself, and name its columns with --text-column and --target-column."
        )
