"""CSV and its kin."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cogdiag.data.cells import ONE_BYTE, text_bytes
from cogdiag.data.formats.decoding import read_pieces
from cogdiag.data.formats.header import HEAD_ROWS, Start, find_start
from cogdiag.data.grid import Grid, check_width
from cogdiag.data.names import option
from cogdiag.data.problems import MOST_LISTED, Problem, Problems
from cogdiag.errors import DataError

_SEPARATORS = "\t;,|"
_BLOCK = 1 << 20


class _Dialect(NamedTuple):
    separator: str
    start: Start
    first_row: list[str]
    width: int
    narrow: set[int]
    """The columns whose first cells have at most one character, as answers do."""
    rows_above: int
    offset: int
    """The byte at which the data begin."""


def read_delimited(
    path: Path, encoding: str, expected: Collection[str], problems: Problems, threads: int, size: int | None
) -> Iterator[Grid]:
    """Every cell as text, whole or in pieces of about `size` bytes."""
    pieces = read_pieces(path, encoding, size)
    content, share = next(pieces)
    dialect = _find_dialect(content, expected, path.name)
    if share < 1 and (dialect.separator == " " or not dialect.start.headed):
        # Only all the rows can tell where these columns are.
        content, share = next(pieces := read_pieces(path, encoding, None))
    if dialect.separator == " " and re.search(b"  |^ ", content[:_BLOCK].to_pybytes(), re.MULTILINE):
        # Spaces that line the columns up would otherwise make empty cells, and shift the rest.
        content = pa.py_buffer(re.sub(rb"(?m)^ +| +(?=[ \r\n]|$)", b"", content.to_pybytes()))
        dialect = _find_dialect(content, expected, path.name)
    first, content = dialect.rows_above + 1, content.slice(dialect.offset)
    while True:
        grid, n_rows = _read_rows(content, dialect, first, path, problems, threads)
        yield replace(grid, share=share)
        if share == 1:
            return
        first, (content, share) = first + n_rows, next(pieces)


def _read_rows(
    content: pa.Buffer, dialect: _Dialect, first: int, path: Path, problems: Problems, threads: int
) -> tuple[Grid, int]:
    """The grid of the rows from the number `first`, and how many they were."""
    columns, ragged = _parse(content, dialect, threads, path.name)
    numbers: pd.Index[int] = pd.RangeIndex(first, first + len(columns) + len(ragged))
    if ragged:
        numbers = numbers.delete([row.number - 1 for row in ragged])
    for row in [row for row in ragged if row.text.replace(dialect.separator, "").strip()][:MOST_LISTED]:
        cells = f"{row.actual_columns} cell{'s' * (row.actual_columns > 1)}"
        fault = f"The row {row.text[:40]!r} has {cells} where the table has {dialect.width}"
        advice = (
            f"Give it a cell for each column, put quotes around any text that holds {dialect.separator!r}, "
            "or delete it if it is not data."
        )
        problems.add(Problem(path.name, row.number + first - 1, None, fault, advice))
    for row, text in _swallowed_rows(columns, dialect.separator, content):
        fault = f"The quote before {text[:20]!r} is never closed on its line, so it takes in the next rows"
        problems.add(Problem(path.name, int(numbers[row]), None, fault, "Close it, or remove it."))
    names = (dialect.first_row + [""] * dialect.width)[: dialect.width] if dialect.start.headed else None
    return Grid.of_text(columns, path.name, names, numbers).below(dialect.start.row), len(columns) + len(
        ragged
    )


def _swallowed_rows(columns: pa.Table, separator: str, content: pa.Buffer) -> Iterator[tuple[int, str]]:
    """The cells in which a stray quote has run on to the next one, or to the end, which Arrow lets pass."""
    is_closed = content[-1000:].to_pybytes().rstrip().endswith(b'"')
    for place, column in enumerate(columns.columns):
        if column.type == ONE_BYTE or not any(_has_line_break(chunk) for chunk in column.chunks):
            continue
        rows = np.flatnonzero(pc.match_substring_regex(column, "[\r\n]."))
        for row, text in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            whole_rows = len(re.findall("[\r\n]+.", text + ".")) * (columns.num_columns - 1)
            is_last = (row + 1, place + 1) == columns.shape
            if (is_last and not is_closed) or (
                columns.num_columns > 2 and text.count(separator) == whole_rows
            ):
                yield row, text


def _has_line_break(text: pa.StringArray) -> bool:
    return bool(text_bytes(text).min(initial=255) <= ord("\r"))


def _find_dialect(content: pa.Buffer, expected: Collection[str], source: str) -> _Dialect:
    head = content[: 4 * _BLOCK].to_pybytes()
    lines = [line.decode(errors="ignore") for line in head.splitlines(keepends=True)[:HEAD_ROWS]]
    if not head.strip():
        raise DataError(f"{source} is empty.")
    if "\0" in lines[0]:
        raise DataError(
            f"{source} is not plain text. If it is UTF-16, pass {option('encoding', 'utf-16le')}; "
            "otherwise give it the extension of its format."
        )
    if stated := re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE):
        separator = stated[1]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _regularity(lines, separator))
        if not _regularity(lines, separator) and all(" " in line.strip() for line in lines if line.strip()):
            separator = " "
    rows, ends = _split(lines, separator)
    if stated:
        rows[0] = []
    start = find_start(rows, expected)
    check_width(width := _width(rows[start.row :]), source)
    above = start.row + start.headed
    narrow = set(range(width)) - {
        place for row in rows[above:] for place, cell in enumerate(row) if len(cell) > 1
    }
    return _Dialect(
        separator, start, rows[start.row], width, narrow, above, len("".join(lines[: ends[above]]).encode())
    )


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines before each row and after the last."""
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], [0]
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # A cell too long for this parser, as when the separator is another.
        rows.append([])
        ends.append(reader.line_num)
    return rows, ends


def _regularity(lines: list[str], separator: str) -> int:
    """The number of cells in the largest set of rows that are equally wide."""
    widths = Counter(len(row) for row in _split(lines, separator)[0] if len(row) > 1)
    return max((width * count for width, count in widths.items()), default=0)


def _width(rows: list[list[str]]) -> int:
    """The header's width; or that of the rows below, if they differ only by separators at the ends."""
    header = rows[0]
    usual = Counter(len(row) for row in rows[1:] if row).most_common(1)
    width = usual[0][0] if usual else len(header)
    spare = [
        cell for row in rows if row is header or len(row) == width for cell in row[min(width, len(header)) :]
    ]
    return max(len(header) if "".join(spare).strip() else width, 1)


def _parse(body: pa.Buffer, dialect: _Dialect, threads: int, source: str) -> tuple[pa.Table, list[Any]]:
    """The columns, and the rows that have too many cells or too few."""
    names = [str(place) for place in range(dialect.width)]
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    def read(narrow: Collection[int], handler: Any) -> pa.Table:
        block = 4 * _BLOCK * (1 + dialect.width // 2000)
        types = {name: ONE_BYTE if place in narrow else pa.string() for place, name in enumerate(names)}
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Only on one thread does Arrow number the rows that it hands over.
            pyarrow.csv.ReadOptions(
                use_threads=threads > 1 and not handler, column_names=names, block_size=block
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, null_values=[""]),
        )

    if not body.size:
        return pa.table(dict.fromkeys(names, pa.array([], pa.string()))), ragged
    # The quickest way first: each of the others allows for more.
    for narrow, handler in ((dialect.narrow, None), ((), None), ((), set_aside)):
        with suppress(pa.ArrowInvalid):
            return read(narrow, handler), ragged
    raise DataError(f"{source} has a row of several megabytes. Look for a quote that is never closed.")
