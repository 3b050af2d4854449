"""Sources whose columns have types: Arrow, Parquet, SPSS, Stata and SAS."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import Column, token
from cogdiag.data.grid import Grid
from cogdiag.data.parallel import ahead
from cogdiag.errors import DataError
from cogdiag.extras import require_extra
from cogdiag.resources import require_memory

STATISTICAL = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def from_arrow(table: pa.Table, source: str) -> Grid:
    """A pandas index that was stored with the table becomes its first column."""
    table = pa.table(
        [_plain(column) for column in table.columns], names=table.column_names, metadata=table.schema.metadata
    )
    cells = table.to_pandas(types_mapper=pd.ArrowDtype, use_threads=False)
    if cells.index.name is not None or not cells.index.equals(pd.RangeIndex(len(cells))):
        cells = cells.reset_index(allow_duplicates=True)
    return Grid(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), source)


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
            done, n_pieces = 0, math.ceil(2 * n_cells / size)
            for batch in ahead(
                file.iter_batches(math.ceil(n_rows / n_pieces), use_threads=threads > 1), threads
            ):
                rows = range(done, done := done + len(batch))
                grid = from_arrow(_index_first(pa.table(batch), rows), path.name)
                numbers = pd.RangeIndex(rows.start + 1, done + 1)
                yield replace(grid, cells=grid.cells.set_axis(numbers), share=done / n_rows)
    except pa.ArrowException as error:
        raise DataError(f"Cannot read {path} as Parquet: {error}") from None


def _index_first(piece: pa.Table, rows: range) -> pa.Table:
    """Some rows of a file, with their part of a stored pandas index as the first columns."""
    stored = (piece.schema.pandas_metadata or {}).get("index_columns", [])
    piece = piece.replace_schema_metadata()
    for index in reversed(stored):
        if isinstance(index, str):
            piece = piece.drop_columns(index).add_column(0, index, piece[index])
        elif (index["name"], index["start"], index["step"]) != (None, 0, 1):
            labels = index["start"] + index["step"] * np.arange(rows.start, rows.stop)
            piece = piece.add_column(0, str(index["name"] or "index"), [labels])
    return piece


def read_statistical(path: Path, encoding: str) -> Grid:
    """Values, not their labels, with each user-missing code as itself."""
    pyreadstat = require_extra("stats", f"Reading {path.name}")
    kind = STATISTICAL[path.suffix.lower()]
    options: dict[str, Any] = {} if kind == "xport" else {"user_missing": True}
    try:
        # These files state their encoding, so ours overrides it only when the user has chosen one.
        cells, about = getattr(pyreadstat, f"read_{kind}")(
            path, encoding=None if encoding == "utf-8" else encoding, **options
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(f"Cannot read {path}: {error}. Save it again, or check its encoding.") from None
    user_missing = {}
    for name in cells.columns:
        labels = about.variable_value_labels.get(name, {})
        # Stata's .a and SAS's .A come as bare letters, which could pass for choices.
        dotted = {letter: f".{letter}" for letter in about.missing_user_values.get(name, [])}
        ranged = _within(cells[name], about.missing_ranges.get(name, []))
        if codes := {**dotted, **{code: code for code in ranged}}:
            user_missing[name] = {token(written): labels.get(code, "") for code, written in codes.items()}
        if dotted:
            cells[name] = cells[name].map(lambda cell, dotted=dotted: dotted.get(cell, cell))
    # Every number is stored as a float, ids too.
    cells = cells.convert_dtypes()
    return Grid(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), path.name, user_missing=user_missing)


def _within(column: Column, ranges: list[dict[str, Any]]) -> list[object]:
    values = column.dropna().unique().tolist() if ranges else []
    return [value for value in values if any(span["lo"] <= value <= span["hi"] for span in ranges)]
