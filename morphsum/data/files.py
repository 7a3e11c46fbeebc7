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
from typing import IO, Any, Literal

from morphsum.errors import DataError

type Format = Literal["txt", "jsonl", "json", "csv", "tsv", "xlsx", "parquet"]

FORMATS: dict[str, Format] = {
    ".txt": "txt",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
COMPRESSIONS: dict[str, Callable[[Path, str], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STDIN = Path("-")
ZIP = b"PK\x03\x04"
#: Extensions that people have and morphsum neither reads nor writes: what each is, and the way out.
FOREIGN = {
    **dict.fromkeys(
        (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"),
        ("a spreadsheet in a format that morphsum does not know", "Use .xlsx or .csv"),
    ),
    **dict.fromkeys((".doc", ".docx", ".odt", ".rtf"), ("a word processor's document", "Use plain .txt")),
    ".pdf": ("a PDF document", "Use plain .txt"),
    **dict.fromkeys((".zip", ".rar", ".7z", ".tar", ".tgz", ".zst"), ("an archive", "Use it unpacked")),
}

# A file's first bytes only ever explain a refusal: it is the extension that gives the format.
_SIGNATURES = {
    b"%PDF-": FOREIGN[".pdf"],
    b"{\\rtf": FOREIGN[".rtf"],
    b"\xd0\xcf\x11\xe0": (
        "an old .xls or .doc file, or one with a password",
        "Save it as .xlsx or .txt, with no password",
    ),
    ZIP: ("a zip archive, a .docx or an .xlsx", "Unpack it, or give it its own extension"),
    b"\x1f\x8b": ("compressed", "Add .gz to its name"),
    b"\xfd7zXZ": ("compressed", "Add .xz to its name"),
    **{b"BZh%d1AY" % level: ("compressed", "Add .bz2 to its name") for level in range(1, 10)},
    b"PAR1\x15": ("Parquet", "End its name in .parquet"),
}

# UTF-16 with no byte-order mark is often valid UTF-8, but has a NUL beside each space and line end.
_WIDE_SPACE = re.compile(r"^\0|\0 | \0")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def extensions(path: Path) -> tuple[str, str]:
    """The extensions of the format and of the compression, as typed. Either may be empty."""
    if path.suffix.lower() in COMPRESSIONS:
        return Path(path.stem).suffix, path.suffix
    return path.suffix, ""


def format_of(path: Path) -> Format:
    extension = extensions(path)[0].lower() or ".txt"
    if extension in FOREIGN:
        raise DataError("{} is {}. {}.".format(path, *FOREIGN[extension]))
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
def read_bytes(path: Path) -> Iterator[Any]:
    """The uncompressed content. A failure to open or to read it becomes a DataError."""
    try:
        piped = path == STDIN and io.BufferedReader(io.BytesIO(sys.stdin.buffer.read()))
        with piped or open_bytes(path, "rb") as stream:
            yield stream
    except EOFError as error:
        raise DataError(f"{path} is truncated. Download or copy it again.") from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"{name_of(path)} cannot be read: {reason}.") from error


@contextmanager
def read_seekable(path: Path) -> Iterator[IO[bytes]]:
    """For formats that are read out of order, as a compressed stream starts over at each step back."""
    with read_bytes(path) as stream:
        yield io.BytesIO(stream.read()) if extensions(path)[1] else stream


def refuse_foreign(path: Path, head: bytes, allowed: bytes = b"") -> None:
    """Name the real format of a file that starts with `head`, unless its signature is `allowed`."""
    for signature, (kind, way_out) in _SIGNATURES.items():
        if head.startswith(signature) and signature != allowed:
            raise DataError(f"{name_of(path)} is {kind}, whatever its name says. {way_out}.")


def read_lines(path: Path, encoding: str, longest: int = -1) -> Iterator[str]:
    """Lines without byte-order marks, every kind of line end turned into a line feed.

    A line of more than `longest` characters comes in pieces.
    """
    with read_bytes(path) as stream:
        refuse_foreign(path, stream.peek(8))
        try:
            with io.TextIOWrapper(stream, encoding) as lines:
                opens_line, unchecked = True, True
                for line in iter(partial(lines.readline, longest), ""):
                    if unchecked and _is_garbled(line):
                        raise UnicodeError("control characters")
                    unchecked = unchecked and line.isspace()
                    yield line.removeprefix("\ufeff") if opens_line else line
                    opens_line = line.endswith("\n")
        except LookupError as error:
            raise DataError(
                f"--file-encoding {encoding!r} is unknown. Examples are utf-8, windows-1251 and utf-16."
            ) from error
        except UnicodeError as error:
            raise DataError(
                f"{name_of(path)} is not {encoding} text. If it is text at all, save it as UTF-8, or name "
                "its encoding, such as --file-encoding windows-1251 or --file-encoding utf-16."
            ) from error


def _is_garbled(line: str) -> bool:
    start = line[:1000]
    return bool(_WIDE_SPACE.search(start)) or len(_CONTROL.findall(start)) > max(len(start) // 16, 1)
