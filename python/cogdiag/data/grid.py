"""A table as it was found, with what is needed to point at its rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import Column, Rows, is_empty, is_one_byte, number, spell, tidy
from cogdiag.data.names import fold, places_of
from cogdiag.errors import DataError, listing, suggestion

MAX_COLUMNS = 50_000

_TOTALS = re.compile(r"((grand )?totals?|sum|mean|average|summe|gesamt|合计|总计|合計|平均):?")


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
        cls, columns: pa.Table, source: str, names: Sequence[str] | None, numbers: "pd.Index[int]"
    ) -> "Grid":
        """From the rows below a header, less the empty ones and any column with neither name nor content."""
        cells = columns.to_pandas(types_mapper=pd.ArrowDtype, use_threads=False).set_axis(numbers)
        cells.columns = pd.Index([name.strip() for name in names] if names else [""] * cells.shape[1])
        kept = [
            place for place, (name, column) in enumerate(cells.items()) if name or not is_empty(column).all()
        ]
        if not names and kept:  # With no names, a column counts by its place, even if it is empty.
            kept = list(range(kept[0], kept[-1] + 1))
        grid = cls(cells.iloc[:, kept], source, headed=bool(names))
        if len(empty := grid._find_empty_rows()):
            inside = len(cells) - empty[0] > len(empty)
            rows = np.delete(np.arange(len(cells)), empty) if inside else slice(empty[0])
            grid = replace(grid, cells=grid.cells.iloc[rows], empty_rows=tuple(numbers[empty]))
        return grid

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
            raise DataError(
                f"There is no column {name!r} in {self.source}, only {listing(self.names)}."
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

    def without_totals(self) -> "Grid":
        """The grid less the rows of totals or means at its foot."""
        if self.indexed or self.share < 1 or len(self) < 2:
            return self
        last = [spell(cell).strip() for cell in self.cells.iloc[-1].tolist()]
        labels = [cell for cell in last if _TOTALS.fullmatch(fold(cell))]
        if not labels or not self._sums_up(last, labels):
            return self
        return (
            replace(self, cells=self.cells.iloc[:-1])
            .noting(
                f"Row {self.row_number(-1)} of {self.source} ({labels[0]!r}) was left out as a totals row."
            )
            .without_totals()
        )

    def _sums_up(self, last: list[str], labels: list[str]) -> bool:
        """Whether the rest of a row looks the part. Sum and Mean are also names, so they need more."""
        rest = {
            place: number(cell.rstrip("% ")) for place, cell in enumerate(last) if cell and cell not in labels
        }
        values = [value for value in rest.values() if value is not None]
        if len(values) < len(rest):
            return False
        no_scores = sum(value not in (0, 1) for value in values)
        if fold(labels[0]) not in ("sum", "mean"):
            if no_scores or not values:
                return True
        elif 2 * no_scores > len(values) and labels[0] in (last[0], last[-1]):
            return True
        above = {place: pd.to_numeric(tidy(self.columns[place].iloc[:-1]), errors="coerce") for place in rest}
        return (
            len(self) > 2
            and bool(values)
            and any(
                all(abs(column.agg(statistic) - (rest[place] or 0)) < 0.01 for place, column in above.items())
                for statistic in ("sum", "mean")
            )
        )

    def _find_empty_rows(self) -> Rows:
        if not self.columns:
            return np.arange(len(self))
        quickest = max(self.columns, key=is_one_byte)
        rows = np.flatnonzero(is_empty(quickest))
        for column in self.columns:
            if len(rows):
                rows = rows[is_empty(column.iloc[rows])]
        return rows
