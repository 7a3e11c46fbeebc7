"""Writing results, so that neither an older file nor finished rows are lost."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Protocol

from morphsum.data.delimited import DELIMITERS, to_line
from morphsum.data.files import Format, extensions, format_of, open_bytes
from morphsum.data.json import to_json, to_text
from morphsum.data.table import GENERATED, Table
from morphsum.errors import DataError, MorphsumError
lazy from morphsum.data.excel import Sheet
lazy from morphsum.data.parquet import Spool

_log = logging.getLogger("morphsum")

#: Formats that are no text, and whose files can be read only once they are complete.
_BINARY = ("parquet", "xlsx")


class _Waiting(Protocol):
    """Rows that wait until a binary file can be written whole."""

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None: ...

    def write(self, stream: IO[bytes]) -> None: ...


class Writer:
    """Turns rows into one format. `write_table` makes it and finishes it."""

    def __init__(
        self, stream: IO[bytes], path: Path | None, format: Format, columns: Sequence[str], schema: Any
    ) -> None:
        self.count = 0
        self._stream = stream
        self._path = path
        self._format = format
        self._columns = list(dict.fromkeys(columns))
        self._seen = dict.fromkeys(columns)
        self._waiting: _Waiting | None = None
        if format == "parquet":
            self._waiting = Spool(path.parent if path else None, self._seen, schema)
        elif format == "xlsx":
            with _writing(path):
                self._waiting = Sheet(path, self._columns)

    def write(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Add rows. A column that a row lacks is left empty."""
        if not rows:
            return
        for key in (key for row in rows for key in row if key not in self._seen):
            self._seen[key] = None
            if self._format in (*DELIMITERS, "xlsx"):
                _log.warning(
                    "The column %r is not in the header and is left out. A .jsonl output keeps it.", key
                )
        if self._waiting:
            with _writing(self._path):
                self._waiting.add(rows)
        else:
            lines = [self._line(row, index) for index, row in enumerate(rows, self.count)]
            self._emit(self._opening() + "".join(lines))
        self.count += len(rows)

    def finish(self) -> None:
        if self._waiting:
            with _writing(self._path):
                self._waiting.write(self._stream)
        else:
            self._emit(self._opening() + ("\n]\n" if self._format == "json" else ""))

    def _opening(self) -> str:
        if self.count:
            return ""
        if self._format in DELIMITERS:
            # Excel needs the byte-order mark to see UTF-8; the next program in a pipe would trip over it.
            return ("\ufeff" if self._path else "") + to_line(self._columns, DELIMITERS[self._format])
        return "[" if self._format == "json" else ""

    def _line(self, row: Mapping[str, Any], index: int) -> str:
        match self._format:
            case "txt":
                return " ".join(to_text(row.get(GENERATED)).splitlines()) + "\n"
            case "jsonl":
                return to_json(row) + "\n"
            case "json":
                return (",\n" if index else "\n") + to_json(row)
        return to_line((to_text(row.get(column)) for column in self._columns), DELIMITERS[self._format])

    def _emit(self, text: str) -> None:
        with _writing(self._path):
            self._stream.write(text.encode(errors="backslashreplace"))
            self._stream.flush()


@contextmanager
def write_table(
    path: str | os.PathLike[str] | None,
    columns: Sequence[str],
    *,
    like: Table | None = None,
    format: Format | None = None,
) -> Iterator[Writer]:
    """Write rows to a file in the format of its extension, or with no path to stdout in `format`.

    `like` is the table that the rows came from: it gives Parquet its types and stdout its default format.
    Rows go to a sibling file, which takes the name `path` once complete and is kept after an error.
    """
    schema = like.schema if like else None
    if path is None or path == "-":
        format = format or (like.format if like and like.format and like.format not in _BINARY else "jsonl")
        sys.stdout.flush()
        writer = Writer(sys.stdout.buffer, None, format, columns, schema)
        yield writer
        writer.finish()
        return

    path = Path(path)
    with _writing(path):
        check_destination(path, *like.files if like else ())
        format = format_of(path)
        destination = Path(os.path.realpath(path))  # a symbolic link stays one
        partial, stream = _open_partial(path, destination.parent)
    writer = Writer(stream, path, format, columns, schema)
    closed = False
    try:
        try:
            yield writer
        finally:
            with _writing(path), stream:
                writer.finish()
            closed = True
        with _writing(path):
            with partial.open("rb+") as complete:
                os.fsync(complete.fileno())
            with suppress(OSError):
                shutil.copymode(destination, partial)
            partial.replace(destination)
    except BaseException as error:
        if not writer.count or (format in _BINARY and not closed):
            partial.unlink(missing_ok=True)
            raise
        what = f"The rows finished so far ({writer.count:,}) are" if closed else "What could be written is"
        kept = f"{what} in {partial}."
        if isinstance(error, MorphsumError):
            raise type(error)(f"{error} {kept}") from error
        _log.warning(kept)
        raise


def check_destination(path: Path, *sources: Path | None) -> None:
    """Refuse a path that cannot be written, or that is one of the files `sources`."""
    if not path.parent.is_dir():
        raise DataError(f"{path} cannot be written: the folder {path.parent} does not exist.")
    if not path.exists():
        return
    if not path.is_file():
        raise DataError(f"{path} is a {'folder' if path.is_dir() else 'device or a pipe'}. Name a file.")
    if any(source and source.exists() and path.samefile(source) for source in sources):
        raise DataError(f"{path} is also the input. Choose another name for the output.")
    if not os.access(path, os.W_OK):
        raise DataError(f"{path} is read-only. Choose another name for the output.")


def _open_partial(path: Path, folder: Path) -> tuple[Path, IO[bytes]]:
    """A new file such as news.partial.csv. One that an earlier run left is never reused."""
    extension, compression = extensions(path)
    stem = path.name.removesuffix(extension + compression)
    number = 1
    while True:
        mark = "partial" if number == 1 else f"partial-{number}"
        partial = folder / f"{stem}.{mark}{extension or '.txt'}{compression}"
        with suppress(FileExistsError):
            return partial, open_bytes(partial, "xb")
        number += 1


@contextmanager
def _writing(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, as `head` does; nothing is wrong with the data
        raise
    except OSError as error:
        raise DataError(
            f"{path or 'Standard output'} cannot be written: {error.strerror or error}."
        ) from error
