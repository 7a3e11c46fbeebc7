"""Parquet. Importing this module imports pyarrow."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from morphsum.data.files import read_seekable
from morphsum.data.json import to_text
from morphsum.data.table import Row, Table
from morphsum.errors import DataError

_GROUP_ROWS = 2048
_BUFFER_BYTES = 2**20


def read_parquet(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        with _open(path) as file:
            records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield Row(record, f"{path}, row {number}")

    with _open(path) as file:
        schema = file.schema_arrow
        return Table(str(path), tuple(schema.names), rows, schema=schema, size=file.metadata.num_rows)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    with read_seekable(path) as stream:
        try:
            # Unbuffered, it reads a row group at once, and that may be the whole file.
            yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise DataError(f"{path} is not Parquet, or is damaged: {error}") from error


class Spool:
    """Rows that wait on disk, since a column has one type, which may be known only after its last value."""

    def __init__(self, folder: Path | None, columns: Iterable[str], schema: Any) -> None:
        """`columns` may grow until the rows are written."""
        self._folder, self._columns, self._schema = folder, columns, schema
        self._file: IO[bytes] | None = None
        self._spooled = 0
        self._held: list[dict[str, Any]] = []

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._held += map(dict, rows)
        if len(self._held) >= _GROUP_ROWS:
            # Not the system's temporary folder, which is often memory.
            self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            pickle.dump(self._held, self._file)
            self._spooled, self._held = self._spooled + 1, []

    def write(self, stream: IO[bytes]) -> None:
        columns = list(self._columns)
        with self._file or nullcontext():
            known = {field.name: field.type for field in self._schema or ()}
            types = {name: self._type(name, known.get(name)) for name in columns}
            fields = [(name, pa.string() if kind is None else kind) for name, kind in types.items()]
            with pq.ParquetWriter(stream, pa.schema(fields)) as writer:
                for rows in self._groups():
                    writer.write_table(pa.table({name: _array(rows, name, types[name]) for name in columns}))

    def _groups(self) -> Iterator[list[dict[str, Any]]]:
        if self._file:
            self._file.seek(0)
            yield from (pickle.load(self._file) for _ in range(self._spooled))
        if self._held or not self._file:
            yield self._held

    def _type(self, name: str, known: Any) -> Any:
        """A column's known type, else the type that its values share, else None for text."""
        for candidate in (known, None):
            with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
                kind = self._shared_type(name) if candidate is None else candidate
                for rows in self._groups():
                    _array(rows, name, kind)
                if "struct<>" not in str(kind):  # Parquet cannot store an empty mapping
                    return kind
        return None

    def _shared_type(self, name: str) -> Any:
        kinds = dict.fromkeys(pa.array([row.get(name) for row in rows]).type for rows in self._groups())
        schemas = [pa.schema([(name, kind)]) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type


def _array(rows: Sequence[Mapping[str, Any]], name: str, kind: Any) -> Any:
    values = [row.get(name) for row in rows]
    if kind is not None:
        return pa.array(values, kind)
    texts = [None if value is None else to_text(value).encode(errors="backslashreplace") for value in values]
    return pa.array(texts, pa.string())
