"""A table as it was found, with what is needed to point at its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import Column, Rows, is_blank, spell
from cogdiag.data.names import places_of
from cogdiag.errors import DataError, listing, suggestion

MAX_COLUMNS = 50_000


def check_width(n_columns: int, source: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(
            f"There are {n_columns:,} columns in {source}; the limit is {MAX_COLUMNS:,}. If the table is the "
            "wrong way round, transpose it."
        )


@dataclass(frozen=True, eq=False)
class Grid:
    cells: pd.DataFrame
    """Indexed by row number, as a spreadsheet would show it, unless `indexed`."""
    source: str
    indexed: bool = False
    """Whether this is the user's DataFrame, with their own labels in the index."""
    headed: bool = True
    notes: tuple[str, ...] = ()
    empty_rows: tuple[int, ...] = ()
    """The numbers of the rows that were taken out because they held nothing."""
    user_missing: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, the codes that an SPSS, Stata or SAS file marks as missing, with their labels."""
    share: float = 1.0
    """For a piece of a file, how much of the file has been read. Only the last piece has 1."""

    def __post_init__(self) -> None:
        check_width(self.cells.shape[1], self.source)

    @classmethod
    def of_text(
        cls,
        columns: pa.Table,
        source: str,
        names: Sequence[str] | None,
        numbers: "pd.Index[int]",
        span: range | None = None,
    ) -> "Grid":
        """From the rows below a header, less the empty ones and any column with neither name nor content.

        With no names, a column counts by its place, so only those outside the `filled_span` are dropped.
        """
        labels = [name.strip() for name in names] if names else [""] * columns.num_columns
        kept = (
            [place for place, name in enumerate(labels) if name or not is_blank(columns[place]).all()]
            if names
            else list(span or filled_span([columns]))
        )
        cells = frame_of([columns[place] for place in kept], [labels[place] for place in kept], numbers)
        if len(empty := _empty_rows(columns)):
            inside = len(cells) - empty[0] > len(empty)
            cells = cells.iloc[np.delete(np.arange(len(cells)), empty) if inside else slice(empty[0])]
        return cls(cells, source, headed=bool(names), empty_rows=tuple(numbers[empty]))

    @classmethod
    def stacked(cls, grids: Sequence["Grid"]) -> "Grid":
        """Consecutive pieces of a file, with the same columns, as one."""
        return replace(
            grids[-1],
            cells=pd.concat([grid.cells for grid in grids]),
            notes=tuple(dict.fromkeys(note for grid in grids for note in grid.notes)),
            empty_rows=tuple(dict.fromkeys(row for grid in grids for row in grid.empty_rows)),
        )

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def names(self) -> list[str]:
        return [spell(name) for name in self.cells.columns.tolist()]

    @cached_property
    def columns(self) -> list[Column]:
        return [column for _, column in self.cells.items()]

    def label(self, place: int) -> str:
        return self.names[place] or f"column {place + 1} (no name)"

    def row_number(self, row: int) -> int | None:
        return None if self.indexed else int(self.cells.index[row])

    def place(self, name: str) -> int:
        """The place of a column that the user has named."""
        [places] = places_of([name], self.names)
        if not places:
            # Items' names, which are many and mostly end in a number, come last.
            names = sorted(self.names, key=lambda other: other[-1:].isdigit())
            raise DataError(
                f"There is no column {name!r} in {self.source}, only {listing(names)}."
                f"{suggestion(name, self.names)}"
            )
        if len(places) > 1:
            raise DataError(f"There are {len(places)} columns named {name!r} in {self.source}. Keep one.")
        return places[0]

    def noting(self, note: str) -> "Grid":
        return replace(self, notes=(*self.notes, note))

    def below(self, n_rows: int) -> "Grid":
        """The same, noting that so many rows above the table were passed over."""
        return self.noting(f"The table in {self.source} starts at row {n_rows + 1}.") if n_rows else self

    def with_empty_rows(self) -> "Grid":
        """The grid with the empty rows among the others put back."""
        inside = [
            row for row in self.empty_rows if self.share < 1 or (len(self) and row < self.cells.index[-1])
        ]
        if not inside:
            return self
        cells = self.cells.reindex(self.cells.index.union(pd.Index(inside)))
        return replace(self, cells=cells, empty_rows=self.empty_rows[len(inside) :])


def frame_of(
    columns: Sequence[pa.ChunkedArray], names: Sequence[str], numbers: "pd.Index[int]"
) -> pd.DataFrame:
    """With no copy, and in a fraction of the time of Arrow's `to_pandas`. Names may repeat."""
    cells = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns))), numbers, copy=False)
    cells.columns = pd.Index(names)
    return cells


def filled_span(pieces: Iterable[pa.Table]) -> range:
    """From the first column of text that holds anything to the last. It reads no further than it must."""
    filled: set[int] = set()
    for piece in pieces:
        for places in (range(piece.num_columns), reversed(range(piece.num_columns))):
            filled.update(islice((p for p in places if p in filled or not is_blank(piece[p]).all()), 1))
        if filled >= {0, piece.num_columns - 1}:
            break
    return range(min(filled, default=0), max(filled, default=-1) + 1)


def _empty_rows(columns: pa.Table) -> Rows:
    rows = np.flatnonzero(is_blank(columns[0]))
    for column in columns.columns[1:]:
        if len(rows):
            rows = rows[is_blank(column.take(rows))]
    return rows
