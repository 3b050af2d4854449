"""The rows of long data as numbers, in batches that each hold all the rows of their examinees."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.data.cells import Column, Marks, arrow_text, spell, tidy
from cogdiag.data.digests import digests, repeated
from cogdiag.data.grid import Grid
from cogdiag.data.ids import as_ids
from cogdiag.data.key import Key
from cogdiag.data.layout import Layout
from cogdiag.data.names import CHOICE_HEADINGS, ID_HEADINGS, ITEM_HEADINGS, SCORE_HEADINGS, place_of_heading
from cogdiag.data.parallel import each
from cogdiag.data.spill import Spill
from cogdiag.data.totals import without_totals
from cogdiag.errors import DataError, listing
from cogdiag.resources import require_memory

Codes: TypeAlias = NDArray[np.signedinteger[Any]]

_PIECES_AT_ONCE = 8
_MOST_ROWS_EACH = 20_000


class Labelled(NamedTuple):
    codes: Codes
    """For each row; -1 if it is empty."""
    labels: "pd.Index[Any]"
    """In order of appearance, without stray spaces."""


class Batch(NamedTuple):
    grid: Grid
    places: tuple[int, int, int]
    """Of the ids, the items and the scores."""
    who: Labelled
    what: Labelled
    scores: Marks


def gather(
    grids: Iterator[Grid], layout: Layout, key: Key | None, threads: int
) -> tuple[Iterable[Batch], list[str]]:
    """The batches, and the names of the items in them all.

    Only the end of the file shows whether each examinee's rows stand together, so the batches wait on disk.
    If they do not, there is just one.
    """
    batches, names, ids, n_rows = Spill[Batch](), dict[str, None](), [], 0
    for grid in _recut(grids, layout, key):
        batch = _encoded(grid, layout, key, threads)
        names |= dict.fromkeys(map(spell, batch.what.labels.tolist()))
        if grid.share == 1 and not batches:
            return [batch], list(names)
        batches.append(batch._replace(grid=_hollowed(grid, layout, key)))
        ids.append(digests(batch.who.labels))
        n_rows += len(grid)
    if not len(repeated(np.concatenate(ids))):
        return batches, list(names)
    require_memory(20 * n_rows, f"Reading {grid.source}", "Sort its rows by examinee.")
    return [_merged(list(batches))], list(names)


def _places(grid: Grid, layout: Layout, key: Key | None) -> tuple[int, int, int]:
    item: int | None
    score: int | None
    if isinstance(layout.long, bool):
        item = place_of_heading(ITEM_HEADINGS, grid.names)
        score = place_of_heading(
            CHOICE_HEADINGS + SCORE_HEADINGS if key else SCORE_HEADINGS + CHOICE_HEADINGS, grid.names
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


def _recut(grids: Iterator[Grid], layout: Layout, key: Key | None) -> Iterator[Grid]:
    """A few pieces at a time, cut where the id changes."""
    held: list[Grid] = []
    for grid in grids:
        if grid.indexed and any(grid.cells.index.names):
            grid = replace(grid, cells=grid.cells.reset_index(allow_duplicates=True))
        grid = without_totals(grid)
        if grid.share == 1 and not held:
            yield grid
            return
        id_place = _places(grid, layout, key)[0]
        cut = _first_change(grid.columns[id_place]) if len(held) >= _PIECES_AT_ONCE else 0
        # A column with no name is in some pieces only, if it is empty in the others.
        if len(kept := [p for p, name in enumerate(grid.names) if name or p == id_place]) < len(grid.names):
            grid = replace(grid, cells=grid.cells.iloc[:, kept])
            grid = grid.noting("Columns with no name were left unused.")
        if cut:
            yield Grid.stacked([*held, replace(grid, cells=grid.cells.iloc[:cut], share=held[-1].share)])
            held, grid = [], replace(grid, cells=grid.cells.iloc[cut:], empty_rows=())
        held.append(grid)
    yield Grid.stacked(held)


def _first_change(ids: Column) -> int:
    """The first row of the second examinee; 0 if there is none."""
    codes = factorize(ids.iloc[:_MOST_ROWS_EACH]).codes
    return int(np.argmax(codes != codes[0])) if len(codes) else 0


def _encoded(grid: Grid, layout: Layout, key: Key | None, threads: int) -> Batch:
    places = _places(grid, layout, key)
    who, what, scores = (grid.columns[place] for place in places)
    readers: list[Callable[[], Any]] = [
        lambda: factorize(as_ids(who)),
        lambda: factorize(what),
        lambda: Marks.of(scores),
    ]
    return Batch(grid, places, *each(lambda read: read(), readers, len(grid), threads))


def _hollowed(grid: Grid, layout: Layout, key: Key | None) -> Grid:
    """With cells only in the columns that are still to be read."""
    needed = {layout.form_place(grid, key), *map(grid.place, layout.carry)}
    nothing = pd.arrays.ArrowExtensionArray(pa.nulls(len(grid)))
    cells = {place: own.array if place in needed else nothing for place, own in enumerate(grid.columns)}
    return replace(grid, cells=pd.DataFrame(cells, grid.cells.index, copy=False).set_axis(grid.names, axis=1))


def _merged(batches: list[Batch]) -> Batch:
    grids, places, who, what, scores = zip(*batches, strict=True)
    return Batch(Grid.stacked(grids), places[0], _relabelled(who), _relabelled(what), Marks.joined(scores))


def _relabelled(parts: Sequence[Labelled]) -> Labelled:
    merged, labels = factorize(pd.concat([pd.Series(part.labels) for part in parts]))
    tables = np.split(merged, np.cumsum([len(part.labels) for part in parts])[:-1])
    codes = [
        np.append(own, own.dtype.type(-1)).take(part.codes) for own, part in zip(tables, parts, strict=True)
    ]
    return Labelled(np.concatenate(codes), labels)


def factorize(column: Column) -> Labelled:
    if (text := arrow_text(column)) is not None and len(text):
        encoded = pc.dictionary_encode(text, null_encoding="encode")
        codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks]).to_numpy()
        distinct = pd.Series(pd.arrays.ArrowExtensionArray(encoded.chunks[-1].dictionary))
    else:
        codes, labels = pd.factorize(column, use_na_sentinel=False)
        distinct = pd.Series(labels)
    tidied = tidy(distinct)
    if tidied.hasnans or not tidied.equals(distinct.astype(tidied.dtype)):
        merged, labels = pd.factorize(tidied)
        codes = merged.astype(np.int32)[codes]
    else:
        labels = pd.Index(tidied)
    return Labelled(codes.astype(np.min_scalar_type(-1 - len(labels)), copy=False), pd.Index(labels))
