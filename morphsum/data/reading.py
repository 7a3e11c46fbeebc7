"""One way in for files, Hub ids and Python objects."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

lazy import datasets

from morphsum.data.delimited import DELIMITERS, read_delimited
from morphsum.data.files import COMPRESSIONS, FOREIGN, FORMATS, STDIN, format_of, name_of, read_lines
from morphsum.data.json import read_json
from morphsum.data.plain import read_folder
from morphsum.data.table import SAMPLE_ROWS, TEXT, Row, Table, record_columns, record_row
from morphsum.errors import DataError
lazy from morphsum.data.excel import read_workbook
lazy from morphsum.data.parquet import read_parquet

# Datasets, their dictionaries and DataFrames are all iterable; naming them here would import them.
type Data = str | os.PathLike[str] | Iterable[Any]

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_DATA_EXTENSIONS = {*FORMATS, *COMPRESSIONS, *FOREIGN, ".arrow"}
# `datasets` raises a plain ValueError for most of these, with the choices in its text.
_HUB_ADVICE = {
    "Config name is missing": " Pass one as --dataset-config.",
    "BuilderConfig": " Pass one of those as --dataset-config.",
    "Unknown split": " Pass one of those as --split.",
    "cannot be accessed": " Check the name; if it is private, run `hf auth login` or set HF_TOKEN.",
}


def read_table(
    data: Data, *, split: str = "train", dataset_config: str | None = None, file_encoding: str = "utf-8"
) -> Table:
    """Open a file, a folder, a Hub id, a dataset, a DataFrame or an iterable of mappings as a stream of rows.

    `split` chooses within a Hub dataset, a DatasetDict or a workbook, and `dataset_config` names a Hub
    dataset's config. The path "-" is standard input.
    """
    if isinstance(data, str) and is_hub_id(data):
        return _read_records(_load_from_hub(data, dataset_config, split), data)
    if isinstance(data, str | os.PathLike):
        return _read_file(Path(data), file_encoding, split)
    if _is_instance(data, "pandas", "DataFrame"):
        return _read_frame(data)
    if _is_instance(data, "datasets", "DatasetDict", "IterableDatasetDict"):
        return _read_split(data, split)
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise DataError(
            f"Cannot read rows from {type(data).__name__}. "
            "Pass a path, a Hub id, a dataset, a DataFrame or a list of mappings."
        )
    return _read_records(data, "the data")


def validation_split(data: Data, dataset_config: str | None = None) -> str | None:
    """The name of the validation split of a Hub dataset or a DatasetDict, if it has one."""
    splits: Any = data
    if isinstance(data, str) and is_hub_id(data):
        # Unlike listing the splits, loading works offline. Reading the rows fills the same cache.
        splits = _load_from_hub(data, dataset_config, None)
    elif not _is_instance(data, "datasets", "DatasetDict", "IterableDatasetDict"):
        return None
    return next((name for name in ("validation", "valid", "val", "dev") if name in splits), None)


def _is_instance(data: object, module: str, *classes: str) -> bool:
    """isinstance with no import: a module that is not loaded has no instances."""
    return isinstance(data, tuple(getattr(sys.modules.get(module), name, ()) for name in classes))


def is_hub_id(name: str) -> bool:
    """Whether it looks like "owner/name" and cannot be a mistyped path."""
    path = Path(name)
    return (
        _HUB_ID.fullmatch(name) is not None
        and path.suffix.lower() not in _DATA_EXTENSIONS
        and not os.path.lexists(path.parent)
    )


def _load_from_hub(name: str, config: str | None, split: str | None) -> Any:
    try:
        return datasets.load_dataset(name, config, split=split)
    except Exception as error:  # the Hub client, its HTTP library and the builders share no base class
        reason = str(error).partition("\nExample of usage")[0].rstrip(". ")
        way_out = next((advice for sign, advice in _HUB_ADVICE.items() if sign in reason), "")
        raise DataError(
            f"{name} is not a file, and loading it as a Hub dataset failed: {reason}.{way_out}"
        ) from error


def _read_file(path: Path, encoding: str, sheet: str) -> Table:
    try:
        if path != STDIN and stat.S_ISDIR(path.stat().st_mode):
            return read_folder(path, encoding)
    except FileNotFoundError, NotADirectoryError:
        raise DataError(f"{path}: no such file.") from None
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error

    match format := format_of(path):
        case "txt":
            row = Row({TEXT: "".join(read_lines(path, encoding))}, name_of(path))
            table = Table(row.place, (TEXT,), lambda: iter([row]), is_text=True)
        case "jsonl" | "json":
            table = read_json(path, encoding)
        case "csv" | "tsv":
            table = read_delimited(path, encoding, DELIMITERS[format])
        case "xlsx":
            table = read_workbook(path, sheet)
        case "parquet":
            table = read_parquet(path)
    return replace(table, files=(path,), format=format)


def _read_frame(frame: Any) -> Table:
    columns = tuple(map(str, frame.columns))

    def rows() -> Iterator[Row]:
        records = zip(frame.itertuples(index=False, name=None), frame.isna().to_numpy(), strict=False)
        for index, (record, missing) in enumerate(records):
            values = {name: None if missing[i] else record[i] for i, name in enumerate(columns)}
            yield Row(values, f"the DataFrame, index {index}")

    return Table("the DataFrame", columns, rows, size=len(frame))


def _read_split(splits: Any, split: str) -> Table:
    if split not in splits:
        raise DataError(f"The dataset has no split {split!r}. Pass one of its splits: {', '.join(splits)}.")
    return _read_records(splits[split], f"the {split} split")


def _read_records(records: Any, name: str) -> Table:
    if _is_instance(records, "datasets", "Dataset", "IterableDataset"):
        records = records.with_format(None)  # plain Python values, not tensors or frames
    sample = records
    if isinstance(records, Iterator):
        sample = list(islice(records, SAMPLE_ROWS))
        records = chain(sample, records)

    def rows(source: Iterable[object] = records) -> Iterator[Row]:
        return (record_row(record, f"{name}, index {index}") for index, record in enumerate(source))

    size = len(records) if isinstance(records, Sized) else None
    return Table(name, record_columns(name, rows(sample)), rows, size=size)
