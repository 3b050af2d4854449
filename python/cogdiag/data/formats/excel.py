"""Workbooks from Excel and LibreOffice."""

import datetime
from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from cogdiag.data.cells import spell
from cogdiag.data.formats.header import HEAD_ROWS, find_start
from cogdiag.data.grid import Grid
from cogdiag.data.names import places_of
from cogdiag.errors import DataError, listing, suggestion


def read_workbook(path: Path, sheet: str | None, expected: Collection[str]) -> Grid:
    """One sheet, with every cell as text."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            chosen = _named(book, sheet, path) if sheet is not None else _only_table(book, expected, path)
            source = path.name if len(book.sheet_names) == 1 else f"{path.name}#{chosen.name}"
            rows = _rows(chosen)
    except CalamineError as error:
        raise DataError(
            f"Cannot read {path} as a workbook: {error}. Save it again as .xlsx, without a password."
        ) from None
    if not rows:
        raise DataError(f"{source} is empty.")
    start = find_start(rows[:HEAD_ROWS], expected)
    above = start.first_data_row
    columns = [pa.array(column, pa.string())[above:] for column in zip_longest(*rows, fillvalue="")]
    table = pa.table(columns, names=[str(place) for place in range(len(columns))])
    names = rows[start.row] if start.headed else None
    return Grid.of_text(table, source, names, pd.RangeIndex(above + 1, len(rows) + 1)).below(start.row)


def _named(book: CalamineWorkbook, name: str, path: Path) -> CalamineSheet:
    [places] = places_of([name], book.sheet_names)
    if not places:
        raise DataError(
            f"{path.name} has no sheet {name!r}, only "
            f"{listing(book.sheet_names)}.{suggestion(name, book.sheet_names)}"
        )
    return book.get_sheet_by_index(places[0], load_merged_cells=False)


def _only_table(book: CalamineWorkbook, expected: Collection[str], path: Path) -> CalamineSheet:
    """The sheet with the expected names. Taking the first of several could leave out a whole class."""
    sheets = [
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not sheets:
        raise DataError(f"{path.name} has no visible sheet of cells.")
    matches = [find_start(_rows(sheet, HEAD_ROWS), expected).matches for sheet in sheets]
    tables = [
        sheet
        for sheet, found in zip(sheets, matches, strict=True)
        if 2 * found >= max(matches) and min(sheet.height, sheet.width) > 1
    ]
    if len(tables) > 1:
        raise DataError(
            f"{path.name} has a table on several sheets: {listing(sheet.name for sheet in tables)}. "
            f"Say which to read, as in {f'{path.name}#{tables[0].name}'!r}."
        )
    return tables[0] if tables else sheets[matches.index(max(matches))]


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    # By default an error such as #DIV/0! would come as an empty cell, and pass for a blank.
    rows = sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
    scores: dict[object, str] = {0: "0", 1: "1"}
    return [[(type(cell) is float and scores.get(cell)) or _text(cell) for cell in row] for row in rows]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else spell(cell)
