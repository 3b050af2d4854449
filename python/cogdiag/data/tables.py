"""One door for every table: a file in any of the formats, a DataFrame, an Arrow object or an array."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cogdiag.data.cells import tidy
from cogdiag.data.formats import arrow, fixed, memory, statistical, text
from cogdiag.data.formats.memory import as_matrix as as_matrix
from cogdiag.data.formats.memory import is_array as is_array
from cogdiag.data.grid import Grid
from cogdiag.data.names import fold
from cogdiag.data.problems import Problems
from cogdiag.errors import DataError, suggestion
from cogdiag.resources import thread_count

FilePath: TypeAlias = str | PathLike[str]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_IN_FOLDERS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", *_PARQUET, *_WORKBOOKS, *statistical.STATISTICAL)


def read_table(
    path: FilePath, *, encoding: str = "utf-8", sheet: str | None = None, expected: Iterable[str] = ()
) -> pd.DataFrame:
    """Read a file, indexed by its row numbers. Text stays text, and an empty cell is missing.

    `expected` are names that the header may hold; they help to find it below a title, and among sheets.
    """
    grid = open_grid(path, "the table", encoding=encoding, sheet=sheet, expected=expected)
    if not grid.headed:
        raise DataError(f"{grid.source} starts with numbers. Add a first row that names its columns.")
    return pd.concat(map(tidy, grid.columns), axis=1) if grid.columns else grid.cells


def open_grid(source: Any, what: str, **options: Any) -> Grid:
    """Any table, whole. The options are those of `open_pieces`."""
    [grid] = open_pieces(source, what, **options)
    return grid


def open_pieces(
    source: Any,
    what: str,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    positions: Mapping[str, Any] | None = None,
    expected: Iterable[str] = (),
    problems: Problems | None = None,
    threads: int | None = None,
    size: int | None = None,
) -> Iterator[Grid]:
    """Any table as grids. `what` names it in messages, unless it is a file.

    With `size`, text and Parquet files come in pieces of about that many bytes; all else comes whole.
    """
    if not isinstance(source, str | PathLike):
        if sheet is not None or positions:
            raise DataError(
                f"sheet and positions apply to files, and {what} came as {type(source).__name__}."
            )
        yield memory.grid_of(source, what)
        return
    path, named_sheet = split_sheet(source)
    sheet, suffix, names = sheet or named_sheet, path.suffix.lower(), set(map(fold, expected))
    if sheet is not None and suffix not in _WORKBOOKS:
        raise DataError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}.")
    try:
        path.stat()
        size = size if path.is_file() else None  # A pipe cannot be read twice, as some files must.
        if positions:
            yield from fixed.read_fixed(path, encoding, fixed.field_positions(positions), size)
        elif suffix in _WORKBOOKS:
            from cogdiag.data.formats.excel import read_workbook

            yield read_workbook(path, sheet, names)
        elif suffix in _PARQUET:
            yield from arrow.read_parquet(path, thread_count(threads), size)
        elif suffix in statistical.STATISTICAL:
            yield statistical.read_statistical(path, encoding)
        else:
            problems = problems or Problems()
            yield from text.read_delimited(path, encoding, names, problems, thread_count(threads), size)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")]
        raise DataError(f"There is no file {path}.{suggestion(path.name, beside)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The tables in and below a folder, with part 9 before part 10; and the names of the other files."""
    tables, others = [], []
    for path in sorted(folder.rglob("*"), key=_natural_order):
        name = path.relative_to(folder)
        # Such as _SUCCESS, .DS_Store and Excel's lock files.
        if path.is_dir() or any(part.startswith((".", "_", "~$")) for part in name.parts):
            continue
        if path.name.lower().endswith(_IN_FOLDERS):
            tables.append(path)
        else:
            others.append(str(name))
    if not tables:
        raise DataError(
            f"The folder {folder} holds no tables: no file's name ends in .csv, .parquet or the like."
        )
    return tables, others


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix())


def as_path(source: FilePath) -> Path:
    if "\0" in str(path := Path(source)):
        raise DataError(f"The path {str(path)!r} holds a NUL character, which no file's name can. Remove it.")
    return path.expanduser()


def split_sheet(source: FilePath) -> tuple[Path, str | None]:
    """The file and the sheet of a path such as "study.xlsx#Key"."""
    path = as_path(source)
    for suffix in _WORKBOOKS:
        if (at := path.name.lower().find(f"{suffix}#")) >= 0 and not path.exists():
            end = at + len(suffix)
            return path.with_name(path.name[:end]), path.name[end + 1 :]
    return path, None
