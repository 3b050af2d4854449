"""A row per examinee and a column per item."""

import numpy as np

from cogdiag.data.cells import Marks, spell
from cogdiag.data.grid import Grid
from cogdiag.data.ids import one_row_each
from cogdiag.data.layout import IF_ABSENT, NO_ROW, Arranged, Layout
from cogdiag.data.names import ID_HEADINGS, option, place_of_heading, places_of
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError, listing, suggestion

_MOST_SUGGESTIONS = 50


def arrange(grid: Grid, q: QMatrix, layout: Layout, problems: Problems) -> Arranged:
    items, found = q.items, places_of(q.items, grid.names)
    if not all(found) and not (grid.headed and q.named):
        found = [[place] for place in _by_position(grid, q, layout)]
        if grid.headed:
            items = tuple(grid.names[place] for [place] in found)
            found = places_of(items, grid.names)
        if not grid.indexed:
            grid = grid.noting("Items were matched to the Q-matrix by position, for want of names.")
    lacking = [item for item, places in zip(items, found, strict=True) if not places]
    if len(lacking) == len(items):
        raise DataError(
            f"There is no column for item {listing(map(repr, items), 3)} of the Q-matrix in {grid.source}, "
            f"whose columns are {listing(grid.names)}.{_why_none_match(grid, q)}"
        )
    if lacking and layout.allow_absent:
        grid = grid.noting(f"There are no columns in {grid.source} for these items: {listing(lacking)}.")
    elif lacking:
        _refuse_absent(grid, lacking, set(grid.names) - set(items), problems)
    for item, places in zip(items, found, strict=True):
        if len(places) > 1:
            fault = f"There are {len(places)} columns named {item!r} in {grid.source}"
            problems.add(Problem(grid.source, None, item, fault, "Keep one."))
    columns_at = [places[0] if places else None for places in found]
    id_place = layout.id_place(grid, {place for places in found for place in places})
    grid, ids = one_row_each(grid, id_place, problems)
    absent = Marks(np.zeros(len(grid), np.uint8), [NO_ROW])
    columns = [absent if place is None else grid.columns[place] for place in columns_at]
    return Arranged(grid, ids, items, columns, [id_place, *columns_at], grid.columns.__getitem__)


def _by_position(grid: Grid, q: QMatrix, layout: Layout) -> list[int]:
    others = {*map(grid.place, layout.names), place_of_heading(ID_HEADINGS, grid.names)}
    places = [place for place in range(len(grid.names)) if place not in others]
    if (
        len(places) == len(q.items) + 1
        and not grid.indexed
        and layout.id_place(grid, set()) == 0 == places[0]
    ):
        return places[1:]
    if len(places) != len(q.items):
        nameless = (
            "the responses have no header" if not grid.headed else "the Q-matrix does not name its items"
        )
        raise DataError(
            f"The responses have shape {len(grid), len(places)}, but the Q-matrix has {len(q.items)} items, "
            f"and they are matched by position since {nameless}. Responses need a row per examinee and a "
            "column per item, and the Q-matrix a row per item: "
            "if either is the other way round, transpose it."
        )
    return places


def _refuse_absent(grid: Grid, absent: list[str], spare: set[str], problems: Problems) -> None:
    for nth, item in enumerate(absent):
        others = f" or for {listing(map(repr, absent[1:]))}" if absent[1:] and not problems.gather else ""
        fault = f"There is no column for item {item!r}{others} of the Q-matrix in {grid.source}"
        nearest = suggestion(item, spare) if nth < _MOST_SUGGESTIONS else ""
        problems.add(Problem(grid.source, None, item, fault, f"{nearest or 'Add it.'} {IF_ABSENT}".strip()))


def _why_none_match(grid: Grid, q: QMatrix) -> str:
    if all(places_of(q.skills, grid.names)):
        return " The Q-matrix looks transposed: it needs a row per item."
    labels = grid.cells.index if grid.indexed else grid.cells.iloc[:, :1].to_numpy().ravel()
    if all(places_of(q.items, map(spell, labels[: 2 * len(q.items)]))):
        return " The responses look transposed: they need a row per examinee."
    return suggestion(q.items[0], grid.names) or (
        f" For answer strings, name their column, as in {option('answers', 'responses')}; "
        "for a row per answer, name the columns of items and of scores with long= (--long)."
    )
