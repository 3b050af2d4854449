"""How a text file parts its cells, and where its table starts, judged by its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cogdiag.data.formats.header import HEAD_ROWS, Start, find_start
from cogdiag.data.grid import check_width
from cogdiag.data.names import option
from cogdiag.errors import DataError

_SEPARATORS = "\t;,|"
_HEAD_BYTES = 1 << 22
_SPACE = ord(" ")


class Dialect(NamedTuple):
    separator: str
    aligned: bool
    """Whether spaces line the columns up. They would make empty cells, so the text must be `squeezed`."""
    start: Start
    names: list[str] | None
    width: int
    offset: int
    """The byte at which the data begin."""


def find_dialect(text: memoryview, expected: Collection[str], source: str) -> Dialect:
    """The standard library's sniffer will not do: a title above the table misleads it."""
    if not (head := bytes(text[:_HEAD_BYTES])).strip():
        raise DataError(f"{source} is empty.")
    lines = _first_lines(head)
    if "\0" in lines[0]:
        raise DataError(
            f"{source} is not plain text. If it is UTF-16, pass {option('encoding', 'utf-16le')}; "
            "otherwise give it the extension of its format."
        )
    stated = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE)
    separator = stated[1] if stated else _separator(lines)
    if aligned := separator == " " and bool(re.search(b"  |^ ", head, re.MULTILINE)):
        lines = _first_lines(bytes(squeezed(memoryview(head))))
    rows, ends = _split(lines, separator)
    if stated:
        rows[0] = []
    start = find_start(rows, expected)
    check_width(width := _width(rows[start.row :]), source)
    names = (rows[start.row] + [""] * width)[:width] if start.headed else None
    offset = len("".join(lines[: ends[start.first_data_row]]).encode())
    return Dialect(separator, aligned, start, names, width, offset)


def squeezed(text: memoryview) -> memoryview:
    """With one space between cells, and none at the ends of a line."""
    points = np.frombuffer(text, np.uint8)
    points = points[(points != _SPACE) | np.append(points[1:] > _SPACE, False)]
    return memoryview(points[(points != _SPACE) | np.append(False, points[:-1] > _SPACE)])


def _first_lines(head: bytes) -> list[str]:
    return [line.decode(errors="ignore") for line in head.splitlines(keepends=True)[:HEAD_ROWS]]


def _separator(lines: list[str]) -> str:
    best = max(_SEPARATORS, key=lambda separator: _regularity(lines, separator))
    spaced = not _regularity(lines, best) and all(" " in line.strip() for line in lines if line.strip())
    return " " if spaced else best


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
