"""Arrow tables and Parquet files."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.grid import Grid, frame_of
from cogdiag.data.parallel import ahead
from cogdiag.errors import DataError
from cogdiag.resources import require_memory


def from_arrow(table: pa.Table, source: str, first: int = 0, n_rows: int | None = None) -> Grid:
    """A table, or the part from row `first` of one with `n_rows`. A stored pandas index comes first."""
    rows, n_rows = range(first, first + len(table)), n_rows or len(table)
    for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str):
            if index in table.column_names:
                name = "index" if index.startswith("__index_level_") else index
                table = table.drop_columns(index).add_column(0, name, table[index])
            continue
        labels = range(index["start"], index["stop"], index["step"])
        if len(labels) == n_rows and (index["name"] is not None or labels != range(n_rows)):
            own = labels[rows.start : rows.stop]
            table = table.add_column(
                0, str(index["name"] or "index"), [np.arange(own.start, own.stop, own.step)]
            )
    cells = frame_of(
        list(map(_plain, table.columns)), table.column_names, pd.RangeIndex(rows.start + 1, rows.stop + 1)
    )
    return Grid(cells, source, share=rows.stop / n_rows if n_rows else 1)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a type that all of Arrow's functions take."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        kind = pa.large_string()
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(column.type.index_type, kind))
    return column.cast(kind)


def read_parquet(path: Path, threads: int, size: int | None) -> Iterator[Grid]:
    """Whole, or in pieces of about as many cells as `size` bytes of text would hold."""
    from pyarrow import parquet

    try:
        with (
            pa.OSFile(str(path)) as handle,
            parquet.ParquetFile(handle, buffer_size=1 << 16, pre_buffer=False) as file,
        ):
            n_rows, n_cells = file.metadata.num_rows, file.metadata.num_rows * file.metadata.num_columns
            if not size or 2 * n_cells <= size:
                require_memory(8 * n_cells, f"Reading {path.name}", "Split it into parts.")
                yield from_arrow(file.read(use_threads=threads > 1), path.name)
                return
            done, at_once = 0, math.ceil(n_rows / math.ceil(2 * n_cells / size))
            for batch in ahead(file.iter_batches(at_once, use_threads=threads > 1), threads):
                yield from_arrow(pa.table(batch), path.name, done, n_rows)
                done += len(batch)
    except pa.ArrowException as error:
        raise DataError(f"Cannot read {path} as Parquet: {error}") from None
