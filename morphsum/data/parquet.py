"""Parquet. Importing this module imports pyarrow."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from morphsum.data.files import extensions, read_bytes
from morphsum.data.json import to_text
from morphsum.data.table import Row, Table
from morphsum.errors import DataError


def read_parquet(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        with _open(path) as file:
            records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield Row(record, f"{path}, row {number}")

    with _open(path) as file:
        return Table(str(path), tuple(file.schema_arrow.names), rows, schema=file.schema_arrow)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    with read_bytes(path) as stream:
        try:
            # Parquet is read out of order, and a compressed stream starts over at each step back.
            yield pq.ParquetFile(io.BytesIO(stream.read()) if extensions(path)[1] else stream)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise DataError(f"{path} is not Parquet, or is damaged: {error}") from error


def write_parquet(
    stream: IO[bytes], columns: Sequence[str], rows: Sequence[Mapping[str, Any]], schema: Any
) -> None:
    types = {field.name: field.type for field in schema or ()}
    arrays = {name: _array([row.get(name) for row in rows], types.get(name)) for name in columns}
    pq.write_table(pa.table(arrays), stream)


def _array(values: list[Any], known_type: Any) -> Any:
    """A column of its known type, else of the type that its values share, else of text."""
    for candidate in (known_type, None):
        with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
            array = pa.array(values, candidate)
            if "struct<>" not in str(array.type):  # Parquet cannot store an empty mapping
                return array
    texts = [None if value is None else to_text(value).encode(errors="backslashreplace") for value in values]
    return pa.array(texts, pa.string())
