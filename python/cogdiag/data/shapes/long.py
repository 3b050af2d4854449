"""A row per answer: examinee, item and score."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.data.cells import Column, Marks, Rows, arrow_text, spell, tidy
from cogdiag.data.grid import Grid
from cogdiag.data.layout import NO_ROW, Arranged, Layout, as_ids, label_of, refuse_empty_ids
from cogdiag.data.names import (
    CHOICE_HEADINGS,
    ID_HEADINGS,
    ITEM_HEADINGS,
    SCORE_HEADINGS,
    place_of_heading,
    places_of,
)
from cogdiag.data.parallel import each
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.resources import require_memory

_Codes = NDArray[np.int32]
_ROWS_AT_ONCE = 1 << 18


def is_long(grid: Grid, q: QMatrix) -> bool:
    """Whether a table has columns of items and of scores, and none for any one item."""
    names = [*grid.names, *map(str, grid.cells.index.names)]
    headings = (ITEM_HEADINGS, SCORE_HEADINGS + CHOICE_HEADINGS)
    return all(place_of_heading(h, names) is not None for h in headings) and not any(
        places_of(q.items, names)
    )


def arrange(grid: Grid, q: QMatrix, layout: Layout, raw: bool, problems: Problems, threads: int) -> Arranged:
    if grid.indexed and any(grid.cells.index.names):
        grid = replace(grid, cells=grid.cells.reset_index(allow_duplicates=True))
    grid = grid.without_totals()
    id_place, item_place, score_place = places = _places(grid, layout, raw)
    readers: list[Callable[[], Any]] = [
        lambda: _factorize(as_ids(grid.columns[id_place])),
        lambda: _factorize(grid.columns[item_place]),
        lambda: Marks.of(grid.columns[score_place]),
    ]
    (who, ids), (what, names), scores = each(lambda read: read(), readers, len(grid), threads)
    refuse_empty_ids(grid, np.flatnonzero(who < 0), grid.label(id_place), problems)
    heading = grid.label(item_place)
    problems.add_rows(
        grid,
        np.flatnonzero(what < 0),
        heading,
        lambda nth: "A row has no item",
        "Name it, or delete the row.",
    )
    grid, item_of_name = _match_items(grid, q, [spell(name) for name in names.tolist()], problems)

    # A spare last row and column take in what is not wanted, so that nothing has to be filtered.
    n_items, width = len(q.items), len(ids) + 1
    kind = np.min_scalar_type(len(scores.values))
    require_memory((n_items + 1) * width * (kind.itemsize + 1), f"Reading {grid.source}", "Read it in parts.")
    table = np.full((n_items + 1, width), len(scores.values), kind)
    starts = item_of_name * width
    for first in range(0, len(grid), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        table.reshape(-1)[starts.take(what[part]) + who[part] % width] = scores.codes[part]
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
        codes, _ = _factorize(grid.columns[place])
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


def _places(grid: Grid, layout: Layout, raw: bool) -> tuple[int, int, int]:
    item: int | None
    score: int | None
    if isinstance(layout.long, bool):
        item = place_of_heading(ITEM_HEADINGS, grid.names)
        score = place_of_heading(
            CHOICE_HEADINGS + SCORE_HEADINGS if raw else SCORE_HEADINGS + CHOICE_HEADINGS, grid.names
        )
    else:
        item, score = map(grid.place, layout.long)
    who = layout.id_place(
        replace(grid, indexed=False), {place for place in (item, score) if place is not None}
    )
    if who is not None and item is not None and score is not None:
        return who, item, score
    raise DataError(
        f"Long data need columns {ID_HEADINGS[0]!r}, 'item' and 'score', and {grid.source} has "
        f"{listing(grid.names)}. "
        "Name them, as in id='pupil', long=('task', 'mark') (--id pupil --long task mark)."
    )


def _factorize(column: Column) -> tuple[_Codes, "pd.Index[Any]"]:
    """A code for each row, -1 if it is empty, and the labels in order of appearance, without stray spaces."""
    if (text := arrow_text(column)) is not None and len(text):
        encoded = pc.dictionary_encode(text, null_encoding="encode")
        codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks]).to_numpy()
        distinct = pd.Series(pd.arrays.ArrowExtensionArray(encoded.chunks[-1].dictionary))
    else:
        codes, labels = pd.factorize(column, use_na_sentinel=False)
        distinct = pd.Series(labels)
    tidied = tidy(distinct)
    if not tidied.hasnans and tidied.equals(distinct.astype(tidied.dtype)):
        return codes, pd.Index(tidied)
    merged, labels = pd.factorize(tidied)
    return merged.astype(np.int32)[codes], pd.Index(labels)


def _match_items(grid: Grid, q: QMatrix, names: list[str], problems: Problems) -> tuple[Grid, Rows]:
    """For each name, and last for none, its item's place in the Q-matrix; one past the end if it has none."""
    item_of_name = np.array(
        [*(found[0] if found else len(q.items) for found in _items_named(names, q)), len(q.items)]
    )
    spare = [name for name, item in zip(names, item_of_name, strict=False) if item == len(q.items)]
    absent = [q.items[item] for item in np.setdiff1d(np.arange(len(q.items)), item_of_name)]
    # A few examinees need not have met every item, so that is a fault only beside a name that is unknown.
    for item in absent if spare else ():
        fault = (
            f"There is no row for item {item!r} in {grid.source}, which has unknown items: {listing(spare)}"
        )
        advice = (
            suggestion(item, spare[:1000]).strip()
            or "Correct the name, or add a row for it with an empty score."
        )
        problems.add(Problem(grid.source, None, None, fault, advice))
    if spare:
        grid = grid.noting(f"Items not in the Q-matrix were left unused: {listing(spare)}.")
    if absent:
        grid = grid.noting(f"There are no rows for these items of the Q-matrix: {listing(absent)}.")
    return grid, item_of_name


def _items_named(names: list[str], q: QMatrix) -> list[list[int]]:
    exact = {item: [place] for place, item in enumerate(q.items)}
    others = [name for name in names if name not in exact]
    folded = dict(zip(others, places_of(others, q.items), strict=True))
    return [exact.get(name) or folded[name] for name in names]


def _refuse_repeats(
    grid: Grid, who: _Codes, item: Rows, ids: "pd.Index[Any]", q: QMatrix, heading: str, problems: Problems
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
