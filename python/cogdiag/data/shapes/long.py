"""A row per answer: examinee, item and score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.data.cells import Column, Marks, Rows, spell
from cogdiag.data.grid import Grid
from cogdiag.data.ids import label_of, refuse_empty_ids
from cogdiag.data.key import Key
from cogdiag.data.layout import IF_ABSENT, NO_ROW, Arranged, Layout
from cogdiag.data.names import (
    CHOICE_HEADINGS,
    ITEM_HEADINGS,
    SCORE_HEADINGS,
    place_of_heading,
    places_of,
)
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.shapes.batches import Batch, Codes, factorize, gather
from cogdiag.errors import listing, suggestion
from cogdiag.resources import require_memory

_ROWS_AT_ONCE = 1 << 18


def is_long(grid: Grid, q: QMatrix) -> bool:
    """Whether a table has columns of items and of scores, and none for any one item."""
    names = [*grid.names, *map(str, grid.cells.index.names)]
    headings = (ITEM_HEADINGS, SCORE_HEADINGS + CHOICE_HEADINGS)
    return all(place_of_heading(h, names) is not None for h in headings) and not any(
        places_of(q.items, names)
    )


def arrange(
    grids: Iterator[Grid], q: QMatrix, layout: Layout, key: Key | None, problems: Problems, threads: int
) -> Iterator[Arranged]:
    """The pieces of one table, as chunks of whole examinees."""
    batches, names = gather(grids, layout, key, threads)
    notes = None
    for batch in batches:
        if notes is None:
            notes = _compare_items(names, q, layout, batch.grid.source, problems)
        yield _arrange(batch, replace(batch.grid, notes=batch.grid.notes + notes), q, problems)


def _arrange(batch: Batch, grid: Grid, q: QMatrix, problems: Problems) -> Arranged:
    id_place, item_place, score_place = places = batch.places
    (who, ids), (what, names), scores = batch.who, batch.what, batch.scores
    refuse_empty_ids(grid, np.flatnonzero(who < 0), grid.label(id_place), problems)
    heading = grid.label(item_place)
    problems.add_rows(
        grid,
        np.flatnonzero(what < 0),
        heading,
        lambda nth: "A row has no item",
        "Name it, or delete the row.",
    )
    item_of_name = _items_named([*map(spell, names.tolist()), ""], q)

    # A spare last row and column take in what is not wanted, so that nothing has to be filtered.
    n_items, width = len(q.items), len(ids) + 1
    kind = np.min_scalar_type(len(scores.values))
    require_memory((n_items + 1) * width * (kind.itemsize + 1), f"Reading {grid.source}", "Read it in parts.")
    table = np.full((n_items + 1, width), len(scores.values), kind)
    starts = item_of_name * width
    for first in range(0, len(grid), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        table.reshape(-1)[starts.take(what[part]) + np.where(who[part] < 0, len(ids), who[part])] = (
            scores.codes[part]
        )
    cells = table[:-1, :-1]
    unwanted = np.count_nonzero((item_of_name == n_items).take(what)) if n_items in item_of_name[:-1] else 0
    if np.count_nonzero(cells != len(scores.values)) < len(grid) - unwanted:
        _refuse_repeats(grid, who, item_of_name.take(what), ids, q, heading, problems)

    def rows(item: int | None, examinees: Rows) -> Rows:
        among = np.arange(len(who)) if item is None else np.flatnonzero((item_of_name == item).take(what))
        first = np.zeros(width, np.intp)
        first[who[among[::-1]]] = among[::-1]
        return first[examinees]

    def details(place: int) -> Column:
        firsts = rows(None, np.arange(len(ids)))
        codes, _ = factorize(grid.columns[place])
        changed = np.flatnonzero((codes != codes[firsts][who]) & (who >= 0))
        problems.add_rows(
            grid,
            changed,
            grid.label(place),
            lambda nth: (
                f"{grid.label(place)!r} changes between the rows of examinee "
                f"{label_of(ids, who[changed[nth]])!r}"
            ),
            "It must be the same on all of them. If they are two people, give each an id of their own.",
        )
        return grid.columns[place].iloc[firsts]

    columns = [Marks(codes, [*scores.values, NO_ROW]) for codes in cells]
    return Arranged(
        grid, ids.rename("id"), q.items, columns, places, details, rows, [grid.label(score_place)] * n_items
    )


def _compare_items(
    names: list[str], q: QMatrix, layout: Layout, source: str, problems: Problems
) -> tuple[str, ...]:
    """Notes on the items that the data have and the Q-matrix has not, and the other way round."""
    item_of_name = _items_named(names, q)
    spare = [name for name, item in zip(names, item_of_name, strict=True) if item == len(q.items)]
    absent = [q.items[item] for item in np.setdiff1d(np.arange(len(q.items)), item_of_name)]
    # A few examinees need not have met every item, so that is a fault only beside a name that is unknown.
    for item in absent if spare and not layout.allow_absent else ():
        fault = f"There is no row for item {item!r} in {source}, which has unknown items: {listing(spare)}"
        advice = f"{suggestion(item, spare[:1000]) or 'Correct the name.'} {IF_ABSENT}".strip()
        problems.add(Problem(source, None, None, fault, advice))
    lists = {
        "Items not in the Q-matrix were left unused": spare,
        "There are no rows for these items of the Q-matrix": absent,
    }
    return tuple(f"{lead}: {listing(items)}." for lead, items in lists.items() if items)


def _items_named(names: list[str], q: QMatrix) -> Rows:
    """Each name's place in the Q-matrix; one past the end if it has none."""
    exact = {item: [place] for place, item in enumerate(q.items)}
    others = [name for name in names if name not in exact]
    found = exact | dict(zip(others, places_of(others, q.items), strict=True))
    return np.array([found[name][0] if found[name] else len(q.items) for name in names], np.intp)


def _refuse_repeats(
    grid: Grid, who: Codes, item: Rows, ids: "pd.Index[Any]", q: QMatrix, heading: str, problems: Problems
) -> None:
    wanted = (item < len(q.items)) & (who >= 0)
    cells = np.where(wanted, item * len(ids) + who, -1)
    rows = np.flatnonzero(pd.Index(cells).duplicated() & wanted)
    problems.add_rows(
        grid,
        rows,
        heading,
        lambda nth: (
            f"Examinee {label_of(ids, who[rows[nth]])!r} has a second row for item "
            f"{q.items[item[rows[nth]]]!r}"
        ),
        "Keep the attempt that counts.",
    )
