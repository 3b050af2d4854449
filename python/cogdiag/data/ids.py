"""The examinees of a table with a row for each, and their ids."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import Column, Rows, arrow_text, shown, tidy
from cogdiag.data.digests import digests, repeated
from cogdiag.data.grid import Grid
from cogdiag.data.names import ID_HEADINGS, place_of_heading
from cogdiag.data.problems import Problems
from cogdiag.data.totals import without_totals
from cogdiag.errors import DataError


def one_row_each(grid: Grid, id_place: int | None, problems: Problems) -> tuple[Grid, "pd.Index[Any]"]:
    """The rows that are examinees, and their ids."""
    grid = without_totals(grid)
    if id_place is not None:
        ids = pd.Index(tidy(as_ids(grid.columns[id_place])), name="id")
        label = grid.label(id_place)
        refuse_empty_ids(grid, np.flatnonzero(ids.isna()), label, problems)
        if not grid.indexed and grid.headed and place_of_heading(ID_HEADINGS, [label]) is None:
            grid = grid.noting(f"The ids were taken from {label!r}.")
    elif grid.indexed:
        ids, label = grid.cells.index, "index"
        if ids.dtype == object and not isinstance(ids, pd.MultiIndex):
            as_ids(ids.to_series())
    else:
        # With no ids, an empty row may be someone who answered nothing, and later rows must not move up.
        grid = grid.with_empty_rows().noting(
            f"There are no ids in {grid.source}, so examinees are numbered from 1."
        )
        return grid, pd.RangeIndex(1, len(grid) + 1, name="id")
    if not _surely_differ(ids):
        _refuse_repeats(grid, ids, label, problems)
    return grid, ids


def as_ids(column: Column) -> Column:
    """Refuse a column whose cells cannot label rows."""
    kind = column.dtype.pyarrow_dtype if isinstance(column.dtype, pd.ArrowDtype) else None
    if column.dtype == np.float16 or kind == pa.float16():
        raise DataError(
            f"The ids in {column.name!r} are float16, which rounds those above 2,048 together. "
            "Give them as text or whole numbers."
        )
    mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    if mixed or (kind is not None and pa.types.is_nested(kind)):
        for cell in column.tolist():
            if not pd.api.types.is_hashable(cell):
                raise DataError(
                    f"The id {shown(cell)} is a {type(cell).__name__}. Give ids as text or numbers."
                )
    return column


def refuse_empty_ids(grid: Grid, rows: Rows, label: str, problems: Problems) -> None:
    advice = "Give the examinee an id, or delete the row if it holds labels or totals."
    problems.add_rows(grid, rows, label, lambda nth: f"There is no id in {label!r}", advice)


def _surely_differ(ids: "pd.Index[Any]") -> bool:
    if isinstance(ids, pd.MultiIndex | pd.RangeIndex) or arrow_text(ids) is None:
        return ids.is_unique
    return not len(repeated(digests(ids)))


def _refuse_repeats(grid: Grid, ids: "pd.Index[Any]", label: str, problems: Problems) -> None:
    codes, _ = pd.factorize(ids, use_na_sentinel=not grid.indexed)
    rows = np.flatnonzero(pd.Index(codes).duplicated() & (codes >= 0))

    def fault(nth: int) -> str:
        first = grid.row_number(int(np.argmax(codes == codes[rows[nth]])))
        again = f"on row {first}, and again" if first else "on more than one row"
        return f"The id {label_of(ids, rows[nth])!r} stands {again}"

    advice = "Give each examinee an id of their own."
    if not grid.indexed and place_of_heading(ID_HEADINGS, [label]) is None:
        advice += " If the ids are in another column, name it with id= (--id); if there are none, pass ''."
    problems.add_rows(grid, rows, label, fault, advice)


def label_of(ids: "pd.Index[Any]", examinee: int) -> object:
    return ids[examinee : examinee + 1].tolist()[0]
