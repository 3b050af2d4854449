"""A table of judgements, whose columns are read as labels or numbers, with errors that name the row."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, Indices
from cogdiag.data.cells import BLANKS, number
from cogdiag.data.names import fold
from cogdiag.data.tables import FilePath, read_table
from cogdiag.errors import DataError, listing

Table = pd.DataFrame | FilePath
Mask = NDArray[np.bool_]

_SYNONYMS = {
    "panelist": ("panellist", "judge", "rater"),
    "rating": ("judgement", "judgment"),
    "page": ("bookmark",),
    "frequency": ("count",),
    "score": ("total",),
}
_HEADERS = (*_SYNONYMS, *chain(*_SYNONYMS.values()), "item", "level", "round", "profile", "difficulty")


@dataclass(frozen=True)
class Sheet:
    """Cells as they were given, and a name for their source."""

    cells: pd.DataFrame
    source: str
    from_file: bool = False

    @classmethod
    def read(cls, table: Table, what: str, encoding: str = "utf-8") -> "Sheet":
        """A file or a frame. The named levels of a frame's index count as columns."""
        if isinstance(table, str | PathLike):
            cells, source = read_table(table, encoding=encoding, expected=_HEADERS), Path(table).name
        elif isinstance(table, pd.DataFrame):
            named = [name for name in table.index.names if name is not None and name not in table.columns]
            cells, source = table.reset_index(named) if named else table, f"the {what}"
        else:
            raise DataError(f"The {what} must be a DataFrame or a path, not {type(table).__name__}.")
        if cells.empty:
            raise DataError(f"There are no rows in {source}.")
        if cells.columns.has_duplicates:
            repeated = cells.columns[cells.columns.duplicated()][0]
            raise DataError(f"Column {repeated!r} appears twice in {source}; keep one, or rename the other.")
        return cls(cells, source, not isinstance(table, pd.DataFrame))

    def find(self, name: str) -> Hashable | None:
        """The column of that name, in any letter case or under a usual synonym."""
        if name in self.cells.columns:
            return name
        folded = {fold(column): column for column in self.cells.columns}
        spellings = (fold(name), *_SYNONYMS.get(name, ()))
        return next((folded[spelling] for spelling in spellings if spelling in folded), None)

    def column(self, name: str) -> Hashable:
        if (column := self.find(name)) is None:
            raise DataError(
                f"There is no column {name!r} in {self.source}, only {listing(self.cells.columns)}. "
                "Add it, or rename the one that is meant."
            )
        return column

    def with_row_labels(self, name: str) -> "Sheet":
        """The sheet with a frame's unnamed index as that column. A file has to name the column itself."""
        if self.from_file or self.cells.index.nlevels > 1:
            self.column(name)
        return replace(self, cells=self.cells.assign(**{name: self.cells.index}))

    def keep(self, rows: Mask) -> "Sheet":
        return replace(self, cells=self.cells[rows])

    def row_name(self, row: int) -> str:
        """A row as the user can find it: by its label or number, and by its first cells."""
        cells = ", ".join("" if pd.isna(cell) else str(cell) for cell in self.cells.iloc[row, :5])
        return f"row {self.cells.index[row]} ({cells})"

    def refuse(self, column: Hashable, bad: Mask, advice: str) -> None:
        """Raise for the first bad cell of a column, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            value = self.cells[column].iloc[row]
            held = "is empty" if pd.isna(value) or value == "" else f"holds {str(value)!r}"
            raise DataError(f"In {self.source}, {self.row_name(row)}, column {column!r} {held}. {advice}")

    def refuse_repeats(self, keys: Sequence[Indices], what: str, advice: str) -> None:
        """Raise if two rows agree in all the keys."""
        combined = combine(keys)
        if (repeated := pd.Index(combined).duplicated()).any():
            row = int(repeated.argmax())
            first = int((combined == combined[row]).argmax())
            raise DataError(
                f"In {self.source}, {self.row_name(row)} repeats the {what} of {self.row_name(first)}. "
                + advice
            )

    def labels(self, column: Hashable) -> tuple[Indices, "pd.Index[Any]"]:
        """A code for each row and the labels that the codes stand for, in order of appearance."""
        codes, distinct = pd.factorize(self.cells[column])
        labels = pd.Index(np.asarray(distinct))
        if labels.dtype.kind not in "biuf":
            merged, labels = pd.factorize(labels.map(tidy))
            codes = np.append(merged, -1)[codes]
        self.refuse(column, codes < 0, "Fill it in on every row.")
        return codes, labels

    def numbers(
        self, column: Hashable, words: Mapping[str, float] | None = None, percent: float | None = None
    ) -> Floats:
        """A column as numbers, with NaN for a blank. ``percent`` is what 1% is worth, if it is allowed."""
        cells = self.cells[column]
        if cells.dtype.kind in "biuf":
            values = cells.to_numpy(np.float64, na_value=np.nan)
        else:
            codes, distinct = pd.factorize(cells)
            values = np.array([*(_number(cell, words or {}, percent) for cell in distinct), np.nan])[codes]
        self.refuse(
            column, np.isinf(values), f"Give a number{f', or one of {listing(words)}' if words else ''}."
        )
        return values

    def filled_numbers(self, column: Hashable) -> Floats:
        values = self.numbers(column)
        self.refuse(column, np.isnan(values), "Fill it in on every row.")
        return values

    def factor(self, name: str, default: Hashable) -> tuple[Indices, "pd.Index[Any]"]:
        """The codes and labels of a column that may be left out when it has only one value."""
        if (column := self.find(name)) is None:
            return np.zeros(len(self.cells), np.intp), pd.Index([default], name=name)
        codes, labels = self.labels(column)
        return codes, labels.rename(name)

    def rounds(self) -> Indices:
        """The round of each row, from labels such as 2 or "Round 2"."""
        codes, labels = self.factor("round", 1)
        matches = [re.fullmatch(r"\D*(\d{1,9})(?:[.,]0+)?\D*", str(label)) for label in labels]
        numbers = np.array([int(match[1]) if match else -1 for match in matches])[codes]
        self.refuse(self.find("round"), numbers < 0, "Number the rounds, so that their order is certain.")
        return numbers


def tidy(label: Any) -> Any:
    """A label without stray spaces; None if nothing else is there."""
    return label.strip() or None if isinstance(label, str) else label


def _number(cell: object, words: Mapping[str, float], percent: float | None) -> float:
    """NaN for a blank, and infinity for a cell that is no number."""
    text = fold(cell)
    if text in BLANKS or text == "n/a" or text in words:
        return words.get(text, np.nan)
    if percent and text.endswith("%"):
        return round(percent * _number(text[:-1], {}, None), 12)
    return np.inf if (value := number(text)) is None else value


def combine(keys: Sequence[Indices]) -> Indices:
    """One code for each distinct combination of the keys."""
    combined = keys[0]
    for key in keys[1:]:
        combined = combined * (key.max() + 1) + key
        if combined.max() > 4 * len(combined):  # Renumbering keeps the codes small, but takes time.
            combined = pd.factorize(combined)[0]
    return combined


def positions(labels: "pd.Index[Any]", wanted: Iterable[Hashable], what: str) -> Indices:
    """Where the wanted labels stand. They are compared as text, since a file's 7 and a frame's 7 are one."""
    names = [str(wanted)] if np.isscalar(wanted) else [str(label).strip() for label in wanted]
    found = labels.astype(str).get_indexer(pd.Index(names, dtype=str))
    if (found < 0).any():
        raise DataError(f"There is no {what} {names[found.argmin()]!r}; there are {listing(labels)}.")
    return found
