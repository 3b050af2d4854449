"""The shapes that a key comes in, each brought to a list of form, item and answer."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogdiag.data.cells import number, spell, token
from cogdiag.data.grid import Grid
from cogdiag.data.names import FORM_HEADINGS, ITEM_HEADINGS, fold, place_of_heading, places_of
from cogdiag.data.problems import Problems
from cogdiag.data.tables import open_grid
from cogdiag.errors import DataError, listing

_KEY_HEADINGS = ("key", "answer", "correct", "correct answer", "correct_answer", "right answer", "keys")
_POSITION_HEADINGS = ("position", "order")
_FORM_PREFIX = re.compile(r"^(form|booklet|version|key)[ _]+")


class Entry(NamedTuple):
    form: str
    item: str
    answer: Any
    row: int | None = None


def form_name(label: object) -> str:
    """One spelling for "A", "a" and "Form A"."""
    return token(_FORM_PREFIX.sub("", token(label)))


def read_entries(
    source: Any, items: Sequence[str], encoding: str, problems: Problems
) -> tuple[str, list[Entry]]:
    """The key's name for messages, and its entries in the order of the test."""
    if isinstance(source, str) and source.isalnum() and not os.path.exists(source):  # noqa: PTH110 (any length)
        source = list(source)
    if isinstance(source, Mapping | pd.Series | list | tuple | np.ndarray):
        return "the key", list(_from_values(source, items))
    expected = (*ITEM_HEADINGS, *_KEY_HEADINGS, *FORM_HEADINGS)
    grid = open_grid(source, "the key", encoding=encoding, expected=expected, problems=problems)
    return grid.source, list(_from_grid(grid, items))


def _from_values(source: Any, items: Sequence[str], form: str = "") -> Iterator[Entry]:
    labelled = isinstance(source, pd.Series) and not source.index.equals(pd.RangeIndex(len(source)))
    if not (labelled or isinstance(source, Mapping)):
        if len(answers := list(source)) != len(items):
            raise DataError(
                f"The key has {len(answers)} answers and the Q-matrix {len(items)} items. Give one for each, "
                "in order, or a mapping from item to answer."
            )
        source = dict(zip(items, answers, strict=True))
    names_items = any(places_of(items, source.keys()))
    for name, value in source.items():
        whole_form = (
            isinstance(value, str | list | tuple) and len(value) == len(items) > 1 and not names_items
        )
        if not form and (isinstance(value, Mapping | pd.Series) or whole_form):
            yield from _from_values(value, items, spell(name))
        else:
            yield Entry(form, spell(name).strip(), value)


def _from_grid(grid: Grid, items: Sequence[str]) -> Iterator[Entry]:
    cells = grid.cells
    if (
        grid.indexed
        and not cells.index.equals(pd.RangeIndex(len(cells)))
        and place_of_heading(ITEM_HEADINGS, grid.names) is None
    ):
        grid = Grid(cells.reset_index(allow_duplicates=True), grid.source, indexed=True)
    columns = [column.tolist() for column in grid.columns]
    texts = [[spell(cell).strip() for cell in column] for column in columns]
    item, answer, form, position = (
        place_of_heading(headings, grid.names)
        for headings in (ITEM_HEADINGS, _KEY_HEADINGS, FORM_HEADINGS, _POSITION_HEADINGS)
    )
    if item is None and answer is None and sum(map(bool, places_of(items, grid.names))) > 1:
        yield from _from_rows_of_forms(grid, texts, items, form)
        return
    if item is None:
        item = max(
            range(len(texts)),
            key=lambda place: (sum(map(bool, places_of(items, texts[place]))), -place),
            default=0,
        )
    answers = (
        [answer] if answer is not None else [p for p in range(len(texts)) if p not in (item, form, position)]
    )
    if not answers or answer == item or (form is not None and len(answers) > 1):
        raise DataError(
            f"The columns of {grid.source} are {listing(grid.names)}. It needs columns 'item' and 'key'."
        )
    if answer is None and any(places_of([grid.names[item]], items)):
        raise DataError(f"{grid.source} starts with item {grid.names[item]!r}. Add a first row: item,key.")
    forms = texts[form] if form is not None else None
    rows = range(len(grid)) if position is None else _in_test_order(grid, texts[position], forms)
    for place in answers:
        heading = grid.names[place] if len(answers) > 1 else ""
        for row in rows:
            yield Entry(
                forms[row] if forms else heading, texts[item][row], columns[place][row], grid.row_number(row)
            )


def _from_rows_of_forms(
    grid: Grid, texts: list[list[str]], items: Sequence[str], form: int | None
) -> Iterator[Entry]:
    if form is None and len(grid) > 1:
        if any(places_of(grid.names[:1], items)):
            raise DataError(
                f"{grid.source} has {len(grid)} rows of answers. Name their forms in a column 'form'."
            )
        form = 0
    for row in range(len(grid)):
        for place, name in enumerate(grid.names):
            if place != form and name and fold(name) not in ("id", "index"):
                yield Entry(
                    "" if form is None else texts[form][row], name, texts[place][row], grid.row_number(row)
                )


def _in_test_order(grid: Grid, positions: list[str], forms: list[str] | None) -> list[int]:
    numbers = [number(position) or 0 for position in positions]
    rows = sorted(range(len(grid)), key=numbers.__getitem__)
    reached: dict[str, int] = {}
    for row in rows:
        form = form_name(forms[row]) if forms else ""
        reached[form] = reached.get(form, 0) + 1
        if numbers[row] != reached[form]:
            raise DataError(
                f"In {grid.source}, position {positions[row]!r} comes where {reached[form]} is due. "
                "Number the items of each form 1, 2, 3 and so on, including those not in the Q-matrix."
            )
    return rows
