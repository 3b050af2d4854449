"""Responses once they are checked and packed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.data.cells import Marks, Places, Rows
from cogdiag.data.coding import NOT_GIVEN, RIGHT, Coding, Kind
from cogdiag.data.key import Key
from cogdiag.data.steps import Stepped

Planes: TypeAlias = NDArray[np.uint8]
Tally: TypeAlias = Counter[Kind]
RightAnswers: TypeAlias = Sequence[frozenset[str] | None]


@dataclass(frozen=True)
class Choices:
    """Raw choices, and what scores them."""

    key: Key
    right: Sequence[RightAnswers]
    """By item and then by form."""
    marks: Sequence[Marks]
    forms: Places | None
    """Each examinee's place among the key's forms."""

    def take(self, rows: slice | Rows) -> "Choices":
        marks = [Marks(item.codes[rows], item.values) for item in self.marks]
        return Choices(self.key, self.right, marks, None if self.forms is None else self.forms[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Stepped):
    """Checked answers at two bits each, which every function that takes responses also accepts."""

    ids: "pd.Index[Any]"
    items: tuple[str, ...]
    planes: Planes
    """Row p has a byte per examinee for items 4p to 4p + 3: 0 wrong, 1 right, 2 not given, 3 not reached."""
    unused_columns: tuple[str, ...] = ()
    carried: pd.DataFrame | None = None
    """The columns asked for by `carry`, under the same ids."""
    choices: Choices | None = None
    coding: Coding = field(default_factory=Coding)
    tally: Tally | None = None
    """How many cells of each kind held no answer, as they were read."""
    notes: tuple[str, ...] = ()
    steps: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Responses({len(self):,} examinees, {len(self.chains):,} items)"

    @property
    def counts(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each examinee's number of items answered, and of points. Kept, they would rival the answers."""
        answered, total = _core.count_answers(self.planes, len(self.items))
        if self.steps:
            answered = _core.count_answers(self.planes | self.later_bits, len(self.items))[0]
        return answered, total

    def take(self, rows: slice | Rows) -> "Responses":
        return replace(
            self,
            ids=self.ids[rows],
            planes=np.ascontiguousarray(self.planes[:, rows]),
            carried=None if self.carried is None else self.carried.iloc[rows],
            choices=self.choices and self.choices.take(rows),
            tally=None,
        )

    def answers_to(self, item: int) -> NDArray[np.uint8]:
        """One item's answers: 0 wrong, 1 right, 2 not given, 3 not reached."""
        return np.asarray(self.planes[item // 4] >> np.uint8(2 * (item % 4)) & 3)

    def points_on(self, rows: range) -> NDArray[np.int8]:
        """The scores on one of the `chains`, with 0 for no answer."""
        return np.asarray(sum((self.answers_to(row) == RIGHT).view(np.int8) for row in rows))

    def to_array(self) -> NDArray[np.uint8]:
        """Examinees by items and steps: 0 wrong, 1 right, 2 not given or not reached."""
        answers = (self.planes[:, None, :] >> np.arange(0, 8, 2, dtype=np.uint8)[:, None]) & 3
        by_item = answers.reshape(4 * len(self.planes), len(self))[: len(self.items)]
        return np.asarray(np.minimum(by_item.T, NOT_GIVEN))

    def to_frame(self) -> pd.DataFrame:
        """The scores, with NA for an answer that was not given or not reached."""
        columns = {
            item: pd.arrays.IntegerArray(self.points_on(rows), self.answers_to(rows.start) >= NOT_GIVEN)
            for item, rows in self.chains.items()
        }
        return pd.DataFrame(columns, index=self.ids)
