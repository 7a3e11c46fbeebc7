"""Reading articles and headlines from files and Python objects, and writing results."""

from morphsum.data.corpus import Pair, read_pairs, read_texts
from morphsum.data.reading import Data, read_table
from morphsum.data.table import Row, Table
from morphsum.data.writing import Writer, write_table

__all__ = ["Data", "Pair", "Row", "Table", "Writer", "read_pairs", "read_table", "read_texts", "write_table"]
