"""The Q-matrix: which skills each item needs."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cogdiag._core import MAX_ITEM_SKILLS
from cogdiag.arrays import Profiles, frozen
from cogdiag.data.problems import Problems
from cogdiag.data.qmatrix_entries import check_size, read_entries, wrong_count
from cogdiag.data.steps import PartialCredit, Stepped, chained, declared_tops
from cogdiag.errors import DataError


@dataclass(frozen=True)
class QMatrix(Stepped):
    """A checked Q-matrix, with a row per right/wrong item and per step of a partial-credit item."""

    items: tuple[str, ...]
    skills: tuple[str, ...]
    needs: tuple[int, ...]
    """For each item, a number whose bit k is set if it needs skill k."""
    named: bool = True
    """False when the items came without names, so that they are matched by position."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was passed over in reading it."""
    steps: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        check_size(len(self.items), len(self.skills))
        if clashes := [
            skill for skill in self.skills if self.score_columns.count(skill) > self.skills.count(skill)
        ]:
            raise DataError(f"The skill {clashes[0]!r} has the name of a column of the scores. Rename it.")
        if self.steps and chained(dict(zip(self.chains, self.tops, strict=True))) != (self.items, self.steps):
            raise DataError("Each item of the Q-matrix must come once, with its steps in order from 1.")
        for kind, names in (("item", (*self.items, *self.partial_credit)), ("skill", self.skills)):
            [(commonest, count)] = Counter(names).most_common(1)
            if count > 1:
                raise DataError(f"The Q-matrix has the {kind} {commonest!r} twice. Give each its own name.")
        for item, needs in zip(self.items, self.needs, strict=True):
            if not 1 <= needs.bit_count() <= MAX_ITEM_SKILLS:
                raise DataError(". ".join(wrong_count(item, needs.bit_count())))

    @property
    def score_columns(self) -> list[str]:
        """The names that a table of scores has taken."""
        per_skill = [name for skill in self.skills for name in (skill, f"p_{skill}")]
        return ["profile", "profile_probability", *per_skill, "answered", "total"]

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
        index: pd.Index[Any] = pd.Index(self.items, name="item")
        if self.steps:
            # With levels in the rows' order, pandas takes the index as sorted, and looks items up freely.
            levels: Any = [list(self.chains), range(1, max(self.tops) + 1)]
            codes: Any = [np.repeat(range(len(self.tops)), self.tops), np.arange(len(marks)) - self.heads]
            index = pd.MultiIndex(levels, codes, names=["item", "step"])
        return pd.DataFrame(marks, index=index, columns=list(self.skills))

    @cached_property
    def first_steps(self) -> "QMatrix":
        """A row per item, as the responses have a column per item."""
        if not self.steps:
            return self
        needs = tuple(self.needs[rows.start] for rows in self.chains.values())
        return replace(self, items=tuple(self.chains), needs=needs, steps=())

    def declaring(self, partial_credit: PartialCredit) -> "QMatrix":
        """With a row for each step of these items, on the item's skills."""
        if partial_credit is None:
            return self
        tops = declared_tops(partial_credit, self)
        needs = tuple(
            self.needs[row]
            for item, rows in self.chains.items()
            for row in [*rows] * (tops[item] // len(rows))
        )
        items, steps = chained(tops)
        return replace(self, items=items, needs=needs, steps=steps)


def read_qmatrix(
    source: Any,
    *,
    partial_credit: PartialCredit = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    problems: Problems | None = None,
) -> QMatrix:
    """Check a Q-matrix: a row per item and a column per skill, marked with 1 or x.

    Parameters
    ----------
    source
        A path, a DataFrame, an Arrow table or an array. The items' names are in the index, in a column
        headed "item", or in the first column. Without names, items are matched to responses by position.
        With a column headed "step", a partial-credit item has a row, and its own skills, for each step.
    partial_credit
        The top score of each partial-credit item whose steps all need the same skills, as in ``{"P1": 3}``.
    encoding, sheet
        Of a text file, and of a workbook.
    problems
        Where `check` gathers the faults that would otherwise be raised.
    """
    if not isinstance(source, QMatrix):
        return QMatrix(*read_entries(source, encoding, sheet, problems or Problems())).declaring(
            partial_credit
        )
    return source.declaring(partial_credit)
