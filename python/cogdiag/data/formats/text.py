"""CSV and its kin, parsed by Arrow."""

import re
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

from cogdiag.data.cells import text_bytes
from cogdiag.data.formats.decoding import Piece, read_pieces
from cogdiag.data.formats.dialect import Dialect, find_dialect, squeezed
from cogdiag.data.grid import Grid, filled_span
from cogdiag.data.parallel import ahead, peeked
from cogdiag.data.problems import MOST_LISTED, Problem, Problems
from cogdiag.errors import DataError

_BLOCK = 1 << 21


class _Parsed(NamedTuple):
    columns: pa.Table
    ragged: list[Any]
    """The rows that have too many cells or too few."""
    swallowing: list[tuple[int, str]]
    """The rows, and their cells, in which a quote is never closed."""
    share: float


def read_delimited(
    path: Path, encoding: str, expected: Collection[str], problems: Problems, threads: int, size: int | None
) -> Iterator[Grid]:
    """Every cell as text, whole or in pieces of about `size` bytes."""
    (head, share), pieces = peeked(read_pieces(path, encoding, size))
    dialect, span = find_dialect(head, expected, path.name), None
    del head
    parts = _parse_all(pieces, dialect, threads, path.name)
    if share < 1:
        parts = ahead(parts, threads)
        if not dialect.names:  # A column at either edge may be empty for long, and yet be an item.
            again = _parse_all(read_pieces(path, encoding, size), dialect, threads, path.name)
            span = filled_span(part.columns for part in again)
    first = dialect.start.first_data_row + 1
    for part in parts:
        numbers = pd.RangeIndex(first, first := first + len(part.columns) + len(part.ragged))
        kept = numbers.delete([row.number - 1 for row in part.ragged]) if part.ragged else numbers
        for row in [row for row in part.ragged if row.text.replace(dialect.separator, "").strip()][
            :MOST_LISTED
        ]:
            problems.add(Problem(path.name, numbers[row.number - 1], None, *_on_ragged(row, dialect)))
        for row, text in part.swallowing:
            fault = (
                f"The quote before {text[:20]!r} is never closed on its line, so it takes in the next rows"
            )
            problems.add(Problem(path.name, int(kept[row]), None, fault, "Close it, or remove it."))
        grid = Grid.of_text(part.columns, path.name, dialect.names, kept, span)
        yield replace(grid.below(dialect.start.row), share=part.share)


def _on_ragged(row: Any, dialect: Dialect) -> tuple[str, str]:
    cells = f"{row.actual_columns} cell{'s' * (row.actual_columns > 1)}"
    advice = (
        f"Give it a cell for each column, put quotes around any text that holds {dialect.separator!r}, "
        "or delete it if it is not data."
    )
    if (row.number, row.actual_columns) == (1, dialect.width + 1):
        advice += " If the rows start with their names, as R writes them, start the header with 'id'."
    return f"The row {row.text[:40]!r} has {cells} where the table has {dialect.width}", advice


def _parse_all(pieces: Iterator[Piece], dialect: Dialect, threads: int, source: str) -> Iterator[_Parsed]:
    offset = dialect.offset
    for text, share in pieces:
        body, offset = (squeezed(text) if dialect.aligned else text)[offset:], 0
        quoted = bool((np.frombuffer(body, np.uint8) == ord('"')).any())
        columns, ragged = _parse(body, dialect, quoted, threads, source)
        yield _Parsed(
            columns, ragged, list(_swallowing(columns, dialect.separator, body)) if quoted else [], share
        )


def _parse(
    body: memoryview, dialect: Dialect, quoted: bool, threads: int, source: str
) -> tuple[pa.Table, list[Any]]:
    schema = pa.schema((str(place), pa.string()) for place in range(dialect.width))
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    if not body:
        return schema.empty_table(), ragged
    # Only on one thread does Arrow number the ragged rows, so that is the second try.
    for handler in (None, set_aside):
        with suppress(pa.ArrowInvalid):
            columns = pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(
                    use_threads=threads > 1 and not handler,
                    column_names=schema.names,
                    block_size=_BLOCK * (1 + dialect.width // 1000),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.separator,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=handler,
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=schema),
            )
            return columns, ragged
    raise DataError(f"{source} has a row of several megabytes. Look for a quote that is never closed.")


def _swallowing(columns: pa.Table, separator: str, body: memoryview) -> Iterator[tuple[int, str]]:
    """The cells in which a stray quote has run on to the next one, or to the end, which Arrow lets pass."""
    is_closed = bytes(body[-1000:]).rstrip().endswith(b'"')
    for place, column in enumerate(columns.columns):
        if text_bytes(column).min(initial=255) > ord("\r"):
            continue
        rows = np.flatnonzero(pc.match_substring_regex(column, "[\r\n]."))
        for row, text in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            whole_rows = len(re.findall("[\r\n]+.", text + ".")) * (columns.num_columns - 1)
            is_last = (row + 1, place + 1) == columns.shape
            if (is_last and not is_closed) or (
                columns.num_columns > 2 and text.count(separator) == whole_rows
            ):
                yield row, text
