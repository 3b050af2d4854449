"""Text files: delimited, or with fields at fixed positions."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import webencodings

from cogdiag.data.formats.header import HEAD_ROWS, Start, find_start
from cogdiag.data.grid import MAX_COLUMNS, Grid, check_width
from cogdiag.data.names import option
from cogdiag.data.problems import MOST_LISTED, Problem, Problems
from cogdiag.errors import DataError
from cogdiag.resources import require_memory

_SEPARATORS = "\t;,|"
_BLOCK = 1 << 20
# What a byte of text comes to once its cells are columns: a score and its comma take five.
_GROWTH = 4


class _Dialect(NamedTuple):
    separator: str
    start: Start
    first_row: list[str]
    width: int
    rows_above: int
    offset: int
    """The byte at which the data begin."""


def read_delimited(
    path: Path, encoding: str, expected: Collection[str], problems: Problems, threads: int
) -> Grid:
    """Every cell as text."""
    content = _read_utf8(path, encoding)
    dialect = _find_dialect(content, expected, path.name)
    first = dialect.rows_above + 1
    columns, ragged = _parse(content.slice(dialect.offset), dialect, threads, path.name)
    numbers: pd.Index[int] = pd.RangeIndex(first, first + len(columns) + len(ragged))
    if ragged:
        numbers = numbers.delete([row.number - 1 for row in ragged])
    for row in [row for row in ragged if row.text.replace(dialect.separator, "").strip()][:MOST_LISTED]:
        fault = (
            f"The row {row.text[:40]!r} has {row.actual_columns} cells where the table has {dialect.width}"
        )
        advice = (
            f"Give it a cell for each column, put quotes around any text that holds {dialect.separator!r}, "
            "or delete it if it is not data."
        )
        problems.add(Problem(path.name, row.number + first - 1, None, fault, advice))
    # Arrow lets a quote run to the end of the file, where it would swallow the remaining rows.
    if len(columns) and re.search(r"[\r\n]", last := columns[-1][-1].as_py()) and not _ends_in_quote(content):
        fault = f"The quote before {last[:20]!r} is never closed"
        problems.add(Problem(path.name, int(numbers[-1]), None, fault, "Close it, or remove it."))
    names = (dialect.first_row + [""] * dialect.width)[: dialect.width] if dialect.start.headed else None
    return Grid.of_text(columns, path.name, names, numbers).below(dialect.start.row)


def read_fixed(path: Path, encoding: str, positions: Mapping[str, tuple[int, int]]) -> Grid:
    """The named fields of each line. Positions count characters from 1, and include both ends."""
    content = _read_utf8(path, encoding)
    whole = pa.LargeStringArray.from_buffers(1, pa.array([0, content.size]).buffers()[1], content)
    lines = pc.split_pattern(whole, "\n" if pc.match_substring(whole, "\n")[0].as_py() else "\r").flatten()
    lines = pc.utf8_rtrim(lines, "\r")
    reach = pc.max(pc.utf8_length(lines)).as_py()
    fields = {}
    for name, (first, last) in positions.items():
        if first > reach or last > reach + MAX_COLUMNS:
            raise DataError(
                f"The field {name!r} is at {first} to {last}, but the longest line of {path.name} has "
                f"{reach} "
                "characters. Check the positions."
            )
        # Editors drop the spaces that end a line, and those are blanks.
        fields[name] = pc.utf8_rpad(pc.utf8_slice_codeunits(lines, first - 1, last), last - first + 1)
    return Grid.of_text(pa.table(fields), path.name, list(fields), pd.RangeIndex(1, len(lines) + 1))


def _read_utf8(path: Path, encoding: str) -> pa.Buffer:
    try:
        codec = webencodings.lookup(encoding) or webencodings.Encoding(encoding, codecs.lookup(encoding))
        "".encode(codec.codec_info.name)
    except LookupError:
        raise DataError(
            f"There is no encoding {encoding!r}. Try utf-8, cp1252, gbk, big5 or shift_jis."
        ) from None
    require_memory(_GROWTH * path.stat().st_size, f"Reading {path.name}", "Split it into parts.")
    out = pa.BufferOutputStream()
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        try:
            for text in webencodings.iter_decode(
                iter(lambda: file.read(_BLOCK), b""), codec, errors="strict"
            )[0]:
                out.write(text.encode())
                require_memory((_GROWTH - 1) * out.tell(), f"Reading {path.name}", "Split it into parts.")
        except UnicodeDecodeError as error:
            line = 1 + out.getvalue().to_pybytes().count(b"\n") + error.object[: error.start].count(b"\n")
            raise DataError(
                f"Line {line} of {path.name} is not {encoding} text. "
                "Say which encoding the file has, such as "
                f"{option('encoding', 'cp1252')} for Western Europe or 'gbk' for China, or save it as UTF-8."
            ) from None
    return out.getvalue()


def _ends_in_quote(content: pa.Buffer) -> bool:
    return bool(content[-1000:].to_pybytes().rstrip().endswith(b'"'))


def _find_dialect(content: pa.Buffer, expected: Collection[str], source: str) -> _Dialect:
    head = content[: 4 * _BLOCK].to_pybytes().decode(errors="ignore")
    lines = list(islice(io.StringIO(head, newline=""), HEAD_ROWS))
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
    return _Dialect(
        separator, start, rows[start.row], width, above, len("".join(lines[: ends[above]]).encode())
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
    schema = pa.schema([(str(place), pa.string()) for place in range(dialect.width)])
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    def read(use_threads: bool, handler: Any) -> pa.Table:
        block = _BLOCK * (4 + dialect.width // 500)
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(use_threads=use_threads, column_names=schema.names, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=schema),
        )

    if not body.size:
        return schema.empty_table(), ragged
    try:
        return read(threads > 1, None), ragged
    except pa.ArrowInvalid:
        try:
            return read(False, set_aside), ragged  # Only on one thread does Arrow number the rows.
        except pa.ArrowInvalid:
            raise DataError(
                f"{source} has a row of several megabytes. Look for a quote that is never closed."
            ) from None
