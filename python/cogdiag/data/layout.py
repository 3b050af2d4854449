"""Where the responses stand in a table, and the one arrangement that all the shapes are brought to."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import Column, Marks, Places, Rows, arrow_text, shown, tidy
from cogdiag.data.coding import as_list
from cogdiag.data.digests import digests, repeated
from cogdiag.data.grid import Grid
from cogdiag.data.key import Key
from cogdiag.data.key_entries import form_name
from cogdiag.data.names import FORM_HEADINGS, ID_HEADINGS, option, place_of_heading
from cogdiag.data.problems import Problems
from cogdiag.errors import DataError, listing

IF_ABSENT = "If nobody here was given it, read the responses with allow_absent=True (--allow-absent)."

NO_ROW = Ellipsis
"""Stands among a column's values for a cell that the table does not have."""


@dataclass(frozen=True)
class Layout:
    """The user's names for the columns that have a part to play."""

    id: str | None
    carry: tuple[str, ...]
    form: str | None
    long: bool | tuple[str, str]
    answers: str | None
    allow_absent: bool

    @classmethod
    def of(
        cls, *, id: str | None, carry: Any, form: str | None, long: Any, answers: Any, allow_absent: bool
    ) -> "Layout":
        """Check the user's options."""
        if not isinstance(long, bool) and len(long := tuple(as_list(long))) != 2:
            raise DataError(f"long={long!r} must name two columns: that of the item, and that of the score.")
        if long and answers:
            raise DataError("Responses are either long or in answer strings. Pass long or answers, not both.")
        return cls(id, tuple(as_list(carry)), form, long, answers or None, allow_absent)

    @property
    def names(self) -> list[str]:
        pair = () if isinstance(self.long, bool) else self.long
        return [name for name in (self.id, self.form, self.answers, *pair, *self.carry) if name]

    def id_place(self, grid: Grid, taken: Set[int]) -> int | None:
        """The column that the user names; or in a file, one headed id or the like, or else the first."""
        if self.id is not None or grid.indexed:
            return grid.place(self.id) if self.id else None
        free = ["" if place in taken else name for place, name in enumerate(grid.names)]
        if (place := place_of_heading(ID_HEADINGS, free)) is not None:
            return place
        return None if 0 in taken or 0 in map(grid.place, self.names) else 0

    def form_place(self, grid: Grid, key: Key | None) -> int | None:
        if key is None or (len(key.forms) == 1 and "" in key.forms):
            if self.form:
                raise DataError(
                    f"form={self.form!r} needs a key with a column 'form', to say what each form holds."
                )
            return None
        place = grid.place(self.form) if self.form else place_of_heading(FORM_HEADINGS, grid.names)
        if place is None and len(key.forms) > 1:
            raise DataError(
                f"The key has the forms {listing(key.forms)}, but {grid.source} has no column 'form'. "
                "Name the "
                f"column that holds each examinee's, as in {option('form', 'paper')}. "
                "If the key has just one "
                "form, head its column of answers 'key'."
            )
        return place


@dataclass(frozen=True)
class Arranged:
    """A column per item, with a cell per examinee."""

    grid: Grid
    ids: "pd.Index[Any]"
    items: tuple[str, ...]
    columns: Sequence["Column | Marks"]
    used: Sequence[int | None]
    """The places of the grid's columns that gave the ids, and then the answers."""
    details: Callable[[int], Column]
    """For a place in the grid, that column with a cell per examinee."""
    rows: Callable[[int | None, Rows], Rows] = lambda item, examinees: examinees
    """The rows of the grid that hold some examinees' answers to an item; with no item, their first rows."""
    headings: Sequence[str] = ()
    """For each item, the column of the grid that holds it, if that is not the item's own."""

    @property
    def is_numbered(self) -> bool:
        """Whether the examinees came with no ids."""
        return self.used[0] is None and not self.grid.indexed


def one_row_each(grid: Grid, id_place: int | None, problems: Problems) -> tuple[Grid, "pd.Index[Any]"]:
    """The rows that are examinees, and their ids."""
    grid = grid.without_totals()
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


def forms_of(column: Column, key: Key) -> Places:
    """The place of each examinee's form among the key's; one past the last if it is not there."""
    places = {form_name(name): place for place, name in enumerate(key.forms)}
    marks = Marks.of(column)
    table = [places.get(form_name(value), len(places)) for value in marks.values]
    return np.array(table, np.min_scalar_type(len(places))).take(marks.codes)
