"""Outputs and references as SacreROUGE's `reference-based` reader takes them."""

import os
from collections.abc import Iterable
from pathlib import Path

from morphsum.data.files import FORMATS, extensions
from morphsum.data.writing import check_destination, write_table
from morphsum.errors import DataError
from morphsum.scoring.pairs import read_pairs


def write_sacrerouge(
    path: str | os.PathLike[str],
    outputs: Iterable[str | None],
    references: Iterable[str],
    summarizer_id: str = "morphsum",
) -> None:
    """Write a line for each pair, with its position as `instance_id`. None counts as an empty output."""
    check_sacrerouge_path(Path(path))
    records = [
        {
            "instance_id": str(index),
            "summarizer_id": summarizer_id,
            "summarizer_type": "peer",
            "summary": {"text": _sentences(output)},
            "references": [{"text": _sentences(reference)}],
        }
        for index, (output, reference) in enumerate(zip(*read_pairs(outputs, references), strict=True))
    ]
    with write_table(path, list(records[0])) as writer:
        writer.write(records)


def check_sacrerouge_path(path: Path, source: Path | None = None) -> None:
    """Refuse a path that is not JSON Lines, cannot be written, or is the file `source`."""
    try:
        check_destination(path, source)
    except OSError as error:
        raise DataError(f"{path} cannot be written: {error.strerror}.") from error
    if FORMATS.get(extensions(path)[0].lower()) != "jsonl":
        raise DataError(f"SacreROUGE reads JSON Lines, and {path} is not named so. End its name in .jsonl.")


def _sentences(text: str) -> str | list[str]:
    """SacreROUGE takes a string as one sentence, and a list as several."""
    return text.split("\n") if "\n" in text else text
