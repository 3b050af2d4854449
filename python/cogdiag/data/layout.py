"""Where the responses stand in a table, and the one arrangement that all the shapes are brought to."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.data.cells import Column, Marks, Places, Rows
from cogdiag.data.coding import as_list
from cogdiag.data.grid import Grid
from cogdiag.data.key import Key
from cogdiag.data.key_entries import form_name
from cogdiag.data.names import FORM_HEADINGS, ID_HEADINGS, option, place_of_heading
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
                f"Name the column that holds each examinee's, as in {option('form', 'paper')}. "
                "If the key has just one form, head its column of answers 'key'."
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


def forms_of(column: Column, key: Key) -> Places:
    """The place of each examinee's form among the key's; one past the last if it is not there."""
    places = {form_name(name): place for place, name in enumerate(key.forms)}
    marks = Marks.of(column)
    table = [places.get(form_name(value), len(places)) for value in marks.values]
    return np.array(table, np.min_scalar_type(len(places))).take(marks.codes)
