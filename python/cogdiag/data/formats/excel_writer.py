"""Workbooks in which text stays text."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter

from cogdiag.errors import DataError

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXACT_DIGITS = 10**15


def write_workbook(tables: Iterable[pa.Table], path: Path, progress: Callable[[float], object]) -> None:
    parts = []
    for part in tables:
        parts.append(part)
        if sum(map(len, parts)) > _SHEET_ROWS:
            break
    table = pa.concat_tables(parts)
    if len(table) > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
        raise DataError(
            f"The table has at least {len(table):,} rows and {table.num_columns:,} columns, and a sheet "
            f"holds {_SHEET_ROWS:,} by {_SHEET_COLUMNS:,}. Write .csv or .parquet."
        )
    with (
        path.open("wb") as file,
        xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 1)
        row = 0
        for column, name in enumerate(table.column_names):
            _write_cell(sheet, row, column, name)
        for batch in table.to_batches(4096):
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                row += 1
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell)
            progress(row / max(len(table), 1))


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < _EXACT_DIGITS
    ):
        sheet.write_number(row, column, cell)
    elif cell is not None:
        if len(text := str(cell)) > _CELL_CHARACTERS:
            raise DataError(
                f"The text {text[:20]!r}... is too long for a cell of a workbook. Write .csv or .parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)
