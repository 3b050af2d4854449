"""The Q-matrix: which skills each item needs."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cogdiag._core import MAX_ITEM_SKILLS, MAX_SKILLS
from cogdiag.arrays import Profiles, frozen
from cogdiag.data.tables import read_table
from cogdiag.errors import DataError

MAX_ITEMS = 10_000


@dataclass(frozen=True)
class QMatrix:
    items: tuple[str, ...]
    skills: tuple[str, ...]
    needs: tuple[int, ...]
    """For each item, a number whose bit k is set if it needs skill k."""
    named: bool = True
    """False when the items came without names, so that they are matched by position."""

    def __post_init__(self) -> None:
        _check_size(len(self.items), len(self.skills))
        score_columns = [
            "profile",
            "profile_probability",
            "answered",
            "total",
            *(f"p_{s}" for s in self.skills),
        ]
        if clashes := [skill for skill in self.skills if skill in score_columns]:
            raise DataError(f"The skill {clashes[0]!r} has the name of a column of the scores. Rename it.")
        for kind, names in (("item", self.items), ("skill", self.skills)):
            if len(set(names)) < len(names):
                repeated = next(name for name in names if names.count(name) > 1)
                raise DataError(f"The Q-matrix has the {kind} {repeated!r} twice. Give each its own name.")
        for item, needs in zip(self.items, self.needs, strict=True):
            if not 1 <= needs.bit_count() <= MAX_ITEM_SKILLS:
                raise DataError(
                    f"Item {item!r} needs {needs.bit_count()} skills in the Q-matrix; an item must need 1 to "
                    f"{MAX_ITEM_SKILLS}. Correct its row, or leave the item out."
                )

    @cached_property
    def masks(self) -> Profiles:
        return frozen(np.array(self.needs, dtype=np.uint32))

    def positions(self, item: int) -> list[int]:
        """The places of an item's skills among all skills."""
        return [k for k in range(len(self.skills)) if self.needs[item] >> k & 1]

    def skills_of(self, item: int) -> list[str]:
        return [self.skills[k] for k in self.positions(item)]

    def to_frame(self) -> pd.DataFrame:
        marks = (self.masks[:, None] >> np.arange(len(self.skills))) & 1
        return pd.DataFrame(marks, index=pd.Index(self.items, name="item"), columns=list(self.skills))


def _check_size(n_items: int, n_skills: int) -> None:
    if not 1 <= n_skills <= MAX_SKILLS:
        raise DataError(
            f"The Q-matrix has {n_items} rows and {n_skills} skills; the limit is 1 to {MAX_SKILLS} skills. "
            "It needs a row per item and a column per skill: if it is the other way round, transpose it."
        )
    if not 1 <= n_items <= MAX_ITEMS:
        raise DataError(f"The Q-matrix has {n_items:,} items; the limit is 1 to {MAX_ITEMS:,}.")


def _holds_labels(column: "pd.Series[Any]") -> bool:
    """Whether a column is certainly item names or numbers: all different, and not just 0 and 1."""
    return (
        column.is_unique
        and not column.hasnans
        and not pd.to_numeric(column, errors="coerce").isin([0, 1]).all()
    )


def read_qmatrix(source: Any, *, encoding: str = "utf-8") -> QMatrix:
    """Check a Q-matrix given as a DataFrame, an array or a path."""
    if isinstance(source, QMatrix):
        return source
    if isinstance(source, str | PathLike):
        source = read_table(source, encoding=encoding)
    frame = source if isinstance(source, pd.DataFrame) else _frame_of(source)
    named = not frame.index.equals(pd.RangeIndex(len(frame)))
    if not named and frame.shape[1] > 1 and _holds_labels(frame.iloc[:, 0]):
        items, frame, named = frame.iloc[:, 0].tolist(), frame.iloc[:, 1:], isinstance(source, pd.DataFrame)
    else:
        items = frame.index.tolist() if named else [f"Item{j + 1}" for j in range(len(frame))]
    _check_size(*frame.shape)
    numbered = not isinstance(source, pd.DataFrame) or isinstance(frame.columns, pd.RangeIndex)
    skills = [f"Skill{k + 1}" for k in range(frame.shape[1])] if numbered else frame.columns.tolist()

    cells = frame.to_numpy()
    marks = np.asarray(pd.to_numeric(cells.ravel(), errors="coerce"), dtype=float).reshape(cells.shape)
    if len(strays := np.argwhere((marks != 0) & (marks != 1))):
        row, column = strays[0]
        raise DataError(
            f"The Q-matrix holds {cells[row].tolist()[column]!r} for item {items[row]!r} and skill "
            f"{skills[column]!r}. Its entries must be 0 or 1, with the item names in the first column."
        )
    needs = marks.astype(np.int64) @ (1 << np.arange(len(skills)))
    return QMatrix(tuple(map(str, items)), tuple(map(str, skills)), tuple(needs.tolist()), named)


def _frame_of(source: Any) -> pd.DataFrame:
    try:
        array = np.asarray(source)
    except ValueError:
        array = np.empty(0)
    if array.ndim != 2:
        raise DataError(
            "A Q-matrix is a DataFrame, a path or a 2-D array, with a row per item and a column per skill."
        )
    return pd.DataFrame(array)
