import pyarrow.parquet as pq
import pytest

from morphsum.data import parquet, write_table


@pytest.mark.parametrize(
    ("values", "kind", "stored"),
    [
        ([None, None, None, None, 5], "int64", None),
        ([1, 2, 3, 4, 0.5], "double", None),
        ([[], [], [], None, ["a"]], "list<element: string>", None),
        ([1, 2, 3, None, "five"], "string", ["1", "2", "3", None, "five"]),
    ],
)
def test_a_type_is_inferred_from_rows_that_waited_on_disk(tmp_path, monkeypatch, values, kind, stored):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 2)
    with write_table(tmp_path / "out.parquet", ["value"]) as writer:
        for value in values:
            writer.write([{"value": value}])
    column = pq.read_table(tmp_path / "out.parquet")["value"]
    assert (str(column.type), column.to_pylist()) == (kind, stored or values)
    assert pq.ParquetFile(tmp_path / "out.parquet").num_row_groups == 3
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]
