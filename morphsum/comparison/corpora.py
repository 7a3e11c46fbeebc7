"""The data to train, validate and test on, each with a digest of its rows."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from morphsum.comparison.grid import POOLED, listed, refuse_repeats
from morphsum.data import Data, Pair
from morphsum.data.corpus import open_pairs
from morphsum.data.files import FORMATS, extensions
from morphsum.data.plain import FIRST_LINE
from morphsum.data.reading import validation_split
from morphsum.errors import DataError

type Name = str | os.PathLike[str]
type Tests = Name | Iterable[Name] | Mapping[str, Data]


class TestSet(NamedTuple):
    name: str
    pairs: list[Pair]
    #: Of the articles alone, since outputs do not depend on the references.
    digest: str


@dataclass(frozen=True)
class TrainingSet:
    data: Data
    valid: Data | None
    #: The columns, the files' encoding and any files of targets.
    reading: Mapping[str, Any]
    pairs: int
    digest: str
    #: How many of each test file's articles it holds too.
    leaks: Mapping[str, int]
    stamps: Mapping[Path, tuple[int, int] | None]

    def check_unchanged(self) -> None:
        """A run on other rows must not be stored under this digest."""
        for path, stamp in self.stamps.items():
            if _stamp(path) != stamp:
                raise DataError(f"{path} changed during the comparison. Repeat the command.")


def digest(values: Iterable[object]) -> str:
    result = hashlib.sha256()
    for value in values:
        result.update(json.dumps(value, sort_keys=True, default=str).encode())
    return result.hexdigest()[:16]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error


def read_tests(
    given: Tests | None,
    target_files: Sequence[Name],
    data: Data | None,
    names: Sequence[str],
    reading: Mapping[str, Any],
) -> list[TestSet]:
    """The files given, or else those of `names` in the data folder."""
    sources: list[tuple[str, Data]]
    if isinstance(given, Mapping):
        sources = list(given.items())
    elif given is not None:
        paths: list[Any] = listed(given)
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise DataError('Rows to test on need a name. Pass them as test={"news": rows}.')
        short = [_bare_name(Path(path)) for path in paths]
        sources = [(n if short.count(n) == 1 else str(p), p) for n, p in zip(short, paths, strict=True)]
    else:
        folder = _folder(data)
        sources = [(name, _required(folder, name)) for name in names] if folder else []
    if not sources:
        raise DataError("There is nothing to test on. Pass --test FILE, or a data folder with a test file.")
    refuse_repeats([POOLED, *(name for name, _ in sources)], "Two test files are named")
    if target_files and len(target_files) != len(sources):
        raise DataError(
            f"There are {len(target_files)} files of targets for {len(sources)} test files. "
            "Pass one --test-target-file for each, in the same order."
        )
    read = [
        (
            name,
            list(
                open_pairs(source, target_file=targets, split="test", option="--test-target-file", **reading)
            ),
        )
        for (name, source), targets in zip_longest(sources, target_files)
    ]
    return [TestSet(name, pairs, digest(pair.text for pair in pairs)) for name, pairs in read]


def read_training(
    data: Data,
    valid: Data | None,
    tests: Sequence[TestSet],
    reading: Mapping[str, Any],
    target_file: Name | None,
    valid_target_file: Name | None,
) -> TrainingSet:
    # Otherwise a folder holds an article in each file.
    if (folder := _folder(data)) and target_file is None and reading["target_column"] != FIRST_LINE:
        data, valid = _required(folder, "train"), _find(folder, "valid") if valid is None else valid
    # Every run reads the rows anew.
    data = list(data) if isinstance(data, Iterator) else data
    valid = list(valid) if isinstance(valid, Iterator) else valid
    targets = {"target_file": target_file, "valid_target_file": valid_target_file}
    stamps = {
        Path(p): _stamp(Path(p)) for p in (data, valid, *targets.values()) if isinstance(p, str | os.PathLike)
    }
    tested = {pair.text for test in tests for pair in test.pairs}
    count, shared = 0, set()

    def pairs() -> Iterator[Pair]:
        nonlocal count
        for pair in open_pairs(data, target_file=target_file, **reading):
            count += 1
            if pair.text in tested:
                shared.add(pair.text)
            yield pair

    parts = [digest(pairs())]
    judged = data if valid is None else valid
    if (split := validation_split(judged)) or valid is not None:
        own = {"target_file": valid_target_file, "option": "--valid-target-file", **reading}
        parts.append(digest(open_pairs(judged, split=split or "validation", **own)))
    leaks = {test.name: sum(pair.text in shared for pair in test.pairs) for test in tests}
    return TrainingSet(data, valid, {**reading, **targets}, count, digest(parts), leaks, stamps)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _folder(data: Data | None) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) and Path(data).is_dir() else None


def _bare_name(path: Path) -> str:
    return path.name.removesuffix("".join(extensions(path)))


def _find(folder: Path, name: str) -> Path | None:
    tables = [path for path in sorted(folder.iterdir()) if extensions(path)[0].lower() in FORMATS]
    found = [path for path in tables if _bare_name(path) == name]
    if len(found) > 1:
        raise DataError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _required(folder: Path, name: str) -> Path:
    if path := _find(folder, name):
        return path
    raise DataError(
        f"{folder} has no table named {name}, such as {name}.jsonl. Pass the corpus's own folder."
    )
