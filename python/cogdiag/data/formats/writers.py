"""Tables that a spreadsheet opens with their text intact, and with no formulas."""

import codecs
import csv
import gzip
import io
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cogdiag.data.cells import text_bytes
from cogdiag.data.parallel import each
from cogdiag.errors import DataError

Progress = Callable[[float], object]

_ROWS_AT_ONCE = 1 << 15
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXACT_DIGITS = 10**15
_FORMULA = r"^\s*[=+\-@]."
_NUMBER = r"^[+\-]\d+([.,]\d+)?$"
# With no brackets, quotes or bars, a sign can start no function and no link: -Nx3_k, +1-555-0100.
_INERT = r"^[+\-@][\pL\pN_.@\- ]*$"


def write_delimited(
    table: pa.Table, path: Path, separator: str, zipped: bool, threads: int, progress: Progress
) -> None:
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(
        _defused(pa.array(table.column_names)).to_pylist()
    )
    # Excel takes a file for UTF-8 only by its mark. Plain ASCII needs none, and other programs prefer none.
    plain = header.getvalue().isascii() and all(
        text_bytes(c).max(initial=0) < 128 for c in table.columns if _is_text(c)
    )
    firsts = range(0, len(table), _ROWS_AT_ONCE)

    def encode(first: int) -> Any:
        rows = _lines(table.slice(first, _ROWS_AT_ONCE), separator)
        return gzip.compress(rows, 4, mtime=0) if zipped else rows

    with path.open("wb") as file:
        top = (b"" if plain else codecs.BOM_UTF8) + header.getvalue().encode()
        file.write(gzip.compress(top, mtime=0) if zipped else top)
        for done, rows in enumerate(each(encode, firsts, len(table), threads), 1):
            file.write(rows)
            progress(done / len(firsts))


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _lines(table: pa.Table, separator: str) -> pa.Buffer:
    columns = [
        column
        if not _is_text(column)
        else _checked_ids(column)
        if (place, name) == (0, "id")
        else _defused(column)
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True))
    ]
    # Arrow quotes all text or none.
    special = [*f'{separator}";\t\r\n'.encode()]
    quoted = any(
        (text == byte).any() for text in map(text_bytes, filter(_is_text, columns)) for byte in special
    )
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        batch_size=4096,
        delimiter=separator,
        quoting_style="needed" if quoted else "none",
    )
    out = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), out, options)
    return out.getvalue()


def _formulas(text: Any, harmless: str) -> Any:
    """Which cells a spreadsheet would evaluate; None if there are none."""
    if not pc.any(suspect := pc.match_substring_regex(text, _FORMULA)).as_py():
        return None
    found = pc.and_not(suspect, pc.match_substring_regex(text, harmless))
    return found if pc.any(found).as_py() else None


def _defused(text: Any) -> Any:
    if (found := _formulas(text, _NUMBER)) is None:
        return text
    return pc.if_else(found, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _checked_ids(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    if (found := _formulas(ids, _INERT)) is not None:
        raise DataError(
            f"A spreadsheet would run the id {ids.filter(found)[0].as_py()!r} as a formula, and CSV cannot "
            "prevent "
            "that without changing it. Write .xlsx or .parquet, which keep it as text."
        )
    return ids


def write_workbook(table: pa.Table, path: Path, progress: Progress) -> None:
    import xlsxwriter

    if len(table) > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
        raise DataError(
            f"The table has {len(table):,} rows and {table.num_columns:,} columns, and a sheet holds "
            f"{_SHEET_ROWS:,} by {_SHEET_COLUMNS:,}. Write .csv or .parquet."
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
