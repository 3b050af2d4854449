"""A row per examinee, with all their answers in one string such as "BDA CB"."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.data.cells import Marks, Rows, arrow_text, is_blank, spell, text_bytes
from cogdiag.data.grid import Grid
from cogdiag.data.ids import label_of, one_row_each
from cogdiag.data.key import Key
from cogdiag.data.layout import Arranged, Layout, forms_of
from cogdiag.data.problems import Problems
from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError

_SPACE = ord(" ")


def arrange(
    grid: Grid, q: QMatrix, layout: Layout, key: Key | None, fixed: bool, problems: Problems
) -> Arranged:
    """`fixed` tells that the strings were cut from fixed positions, so that their leading spaces are sure."""
    place = grid.place(layout.answers or "answers")
    id_place = layout.id_place(grid, {place})
    grid, ids = one_row_each(grid, id_place, problems)
    text = arrow_text(column := grid.columns[place])
    text = (
        pa.chunked_array([[spell(cell) for cell in column.tolist()]], pa.string())
        if text is None
        else text.fill_null("")
    )

    orders = key.positions(q.items) if key else [list(range(len(q.items)))]
    widths = [len(form) for form in key.forms.values()] if key else [len(q.items)]
    if fixed and len(text) and (field := len(text[0].as_py())) < max(widths):
        raise DataError(
            f"The answers' field has {field} positions, and the test {max(widths)} items. "
            "Correct the positions."
        )
    form_place = layout.form_place(grid, key)
    forms = forms_of(grid.columns[form_place], key) if key and form_place is not None else None
    parts = []
    for form, width in enumerate(widths):
        rows = np.arange(len(grid)) if forms is None else np.flatnonzero(forms == form)
        strings, misfits = _fit(text if forms is None else text.take(rows), width, fixed)
        _refuse_lengths(grid, ids, place, text, rows[misfits], width, problems)
        parts.append((slice(None) if forms is None else rows, _characters(strings, width)))

    points = np.full((len(q.items), len(grid)), _SPACE, np.result_type(*(part for _, part in parts)))
    for order, (part_rows, characters) in zip(orders, parts, strict=True):
        for item, position in enumerate(order):
            if position >= 0:
                points[item, part_rows] = characters[position]
    if forms is not None:
        # So that someone on an unknown form does not pass for someone who answered nothing.
        unknown = np.flatnonzero(forms == len(widths))
        points[0, unknown[~is_blank(text.take(unknown))]] = ord("?")
    grid = grid.noting(f"The answer strings were read in the order of the {'key' if key else 'Q-matrix'}.")
    columns = [Marks.of_characters(row) for row in points]
    return Arranged(
        grid,
        ids,
        q.items,
        columns,
        [id_place, place],
        grid.columns.__getitem__,
        headings=[grid.label(place)] * len(columns),
    )


def _fit(text: pa.ChunkedArray, width: int, fixed: bool) -> tuple[pa.ChunkedArray, Rows]:
    """Strings of just that width, and the rows that could not be brought to it with certainty."""
    if pc.all(pc.equal(pc.utf8_length(text), width), min_count=0).as_py():
        return text, np.empty(0, np.intp)
    if fixed:
        fits = pc.less_equal(pc.utf8_length(pc.utf8_rtrim_whitespace(text)), width)
        text = pc.utf8_slice_codeunits(text, 0, width)
    else:
        # A short string may have lost spaces or zeros at either end, so it is never padded.
        trimmed = pc.utf8_trim_whitespace(text)
        text = pc.if_else(pc.equal(pc.utf8_length(text), width), text, trimmed)
        fits = pc.equal(pc.utf8_length(text), width)
    misfits = pc.and_not(pc.greater(pc.utf8_length(text), 0), fits)
    return pc.if_else(fits, text, pa.scalar(" " * width, text.type)), np.flatnonzero(misfits)


def _characters(text: pa.ChunkedArray, width: int) -> NDArray[Any]:
    """Code points, with a row per position."""
    points: NDArray[Any] = text_bytes(text)
    if len(points) > width * len(text):
        points = np.frombuffer(points.tobytes().decode().encode("utf-32-le"), "<u4")
    by_examinee = points.reshape(len(text), width)
    by_position = np.empty((width, len(text)), points.dtype)
    for first in range(0, len(text), 2048):  # In blocks that stay in the cache.
        by_position[:, first : first + 2048] = by_examinee[first : first + 2048].T
    return by_position


def _refuse_lengths(
    grid: Grid,
    ids: "pd.Index[Any]",
    place: int,
    text: pa.ChunkedArray,
    rows: Rows,
    width: int,
    problems: Problems,
) -> None:
    def fault(nth: int) -> str:
        length = len(text[rows[nth]].as_py().rstrip())
        return (
            f"The answer string of examinee {label_of(ids, rows[nth])!r} has {length} marks for {width} items"
        )

    advice = (
        "It needs one for each. Spreadsheets drop leading zeros and spaces, so store the strings as text, "
        "and write a blank as a symbol such as '.'."
    )
    problems.add_rows(grid, rows, grid.label(place), fault, advice)
