"""Where a table starts among the first rows of a file."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cogdiag.data.cells import BLANKS, number, token
from cogdiag.data.names import fold

HEAD_ROWS = 60


class Start(NamedTuple):
    row: int
    headed: bool
    matches: int
    """How many of the expected names the row holds."""

    @property
    def first_data_row(self) -> int:
        return self.row + self.headed


def find_start(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Start:
    """The row with most of the expected names, which are folded; or else the first that is no title."""
    first = _first_full_row(rows)
    # A number proves nothing, since the rows of data are full of them.
    matches = [
        sum(number(name) is None for name in set(map(fold, set(row))) if name in expected) for row in rows
    ]
    if (most := max(matches, default=0)) and most > 2 * matches[first]:
        best = matches.index(most)
        # In long data, every row holds one item's name.
        if most > 1 or best < first or _n_filled(rows[first]) < max(_n_filled(rows[best]), 3):
            return Start(best, True, most)
    if rows and not matches[first] and _is_data(rows[first]):
        # With no header, a sparse row is as likely an examinee as a title.
        return Start(
            next(row for row, cells in enumerate(rows) if len(cells) > 1 or _n_filled(cells)), False, 0
        )
    return Start(first, True, matches[first] if rows else 0)


def _n_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    filled = [[place for place, cell in enumerate(row) if cell.strip()] for row in rows]
    left = min((places[0] for places in filled if places), default=0)
    # The corner above the row labels is often empty.
    widths = [len({left, *places}) if places else 0 for places in filled]
    widest = max(widths, default=0)
    for row, (cells, width) in enumerate(zip(rows, widths, strict=True)):
        is_title = len({cell.strip() for cell in cells} - {""}) <= max(2, widest // 2)
        if width == widest or not is_title or (width > 2 and _is_data(cells)):
            return row
    return 0


def _is_data(row: Sequence[str]) -> bool:
    """Whether a row holds answers, perhaps after a label, where a header would hold names."""
    first, *rest = [token(cell) for cell in row] or [""]
    marks = [mark for mark in rest if mark not in BLANKS]
    if any(len(mark) > 1 and number(mark) is None for mark in marks):
        return False
    if not marks:
        return first in ("0", "1")
    # pandas heads two unnamed columns with 0 and 1, after an empty corner.
    return len(set(marks)) < len(marks) or (set(marks) <= {"0", "1"} and [first, *rest] != ["", "0", "1"])
