"""From a file's name to its format, and from its bytes to lines of text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

from morphsum.errors import DataError

Format: TypeAlias = Literal["txt", "jsonl", "json", "csv", "tsv", "parquet"]

FORMATS: dict[str, Format] = {
    ".txt": "txt",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
COMPRESSIONS: dict[str, Callable[[Path, str], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STDIN = Path("-")

# UTF-16 with no byte-order mark is often valid UTF-8, but has a NUL beside each space and line end.
_WIDE_SPACE = re.compile(r"^\0|\0 | \0")


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def extensions(path: Path) -> tuple[str, str]:
    """The extensions of the format and of the compression, as typed. Either may be empty."""
    if path.suffix.lower() in COMPRESSIONS:
        return Path(path.stem).suffix, path.suffix
    return path.suffix, ""


def format_of(path: Path) -> Format:
    extension = extensions(path)[0].lower() or ".txt"
    if extension not in FORMATS:
        raise DataError(
            f"{path} has the unknown extension {extension!r}. The formats are {', '.join(FORMATS)}, "
            f"each optionally followed by one of {', '.join(COMPRESSIONS)}."
        )
    return FORMATS[extension]


def open_bytes(path: Path, mode: Literal["rb", "xb"]) -> IO[bytes]:
    stream: IO[bytes] = COMPRESSIONS.get(path.suffix.lower(), open)(path, mode)
    return stream


@contextmanager
def read_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The uncompressed content. A failure to open or to read it becomes a DataError."""
    try:
        with io.BytesIO(sys.stdin.buffer.read()) if path == STDIN else open_bytes(path, "rb") as stream:
            yield stream
    except EOFError as error:
        raise DataError(f"{path} is truncated. Download or copy it again.") from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"{name_of(path)} cannot be read: {reason}.") from error


def read_lines(path: Path, encoding: str, longest: int = -1) -> Iterator[str]:
    """Lines without byte-order marks, every kind of line end turned into a line feed.

    A line of more than `longest` characters comes in pieces.
    """
    with read_bytes(path) as stream:
        try:
            with io.TextIOWrapper(stream, encoding) as lines:
                opens_line = True
                for number, line in enumerate(iter(partial(lines.readline, longest), "")):
                    if number < 2 and _WIDE_SPACE.search(line):
                        raise UnicodeError("NUL character")
                    yield line.removeprefix("\ufeff") if opens_line else line
                    opens_line = line.endswith("\n")
        except LookupError as error:
            raise DataError(
                f"--file-encoding {encoding!r} is unknown. Examples are utf-8, windows-1251 and utf-16."
            ) from error
        except UnicodeError as error:
            raise DataError(
                f"{name_of(path)} is not {encoding} text. Save it as UTF-8, or name its encoding, "
                "such as --file-encoding windows-1251 or --file-encoding utf-16."
            ) from error
