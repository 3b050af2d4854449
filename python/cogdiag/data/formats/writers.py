"""Tables that a spreadsheet opens with their text intact, and with no formulas."""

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
    def compressed(content: Any) -> Any:
        return gzip.compress(content, 4, mtime=0) if zipped else content

    def encode(first: int) -> Any:
        return compressed(_lines(table.slice(first, _ROWS_AT_ONCE), separator))

    firsts = range(0, len(table), _ROWS_AT_ONCE)
    with path.open("wb") as file:
        file.write(compressed(_header(table, separator)))
        for done, lines in enumerate(each(encode, firsts, len(table), threads), 1):
            file.write(lines)
            progress(done / len(firsts))


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _header(table: pa.Table, separator: str) -> bytes:
    names = _defused(pa.array(table.column_names)).to_pylist()
    csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(names)
    texts = map(text_bytes, filter(_is_text, table.columns))
    # Excel takes a file for UTF-8 only by its mark. Plain ASCII needs none, and other programs prefer none.
    plain = line.getvalue().isascii() and all(text.max(initial=0) < 128 for text in texts)
    return line.getvalue().encode("utf-8" if plain else "utf-8-sig")


def _lines(table: pa.Table, separator: str) -> pa.Buffer:
    columns, quoted = table.columns, False
    for place, column in enumerate(columns):
        if _is_text(column):
            are_ids = place == 0 and table.column_names[0] == "id"
            columns[place] = _checked_ids(column) if are_ids else _defused(column)
            text = text_bytes(column)
            quoted = quoted or any((text == byte).any() for byte in b',;"\t\r\n')
    # Arrow quotes all text or none.
    style = "needed" if quoted else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style)
    pyarrow.csv.write_csv(
        pa.table(columns, names=table.column_names), out := pa.BufferOutputStream(), options
    )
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
