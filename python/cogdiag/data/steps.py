"""Partial-credit items, each a chain of right/wrong steps that are seen only until one is failed."""

from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Indices, frozen
from cogdiag.errors import DataError, listing, suggestion

MAX_STEPS = 50

PartialCredit: TypeAlias = "Mapping[str, int] | pd.Series[int] | None"
"""The top score of each partial-credit item."""


class Stepped:
    """What has a row for each right/wrong item, and for each step of a partial-credit item."""

    items: tuple[str, ...]
    """The names of the rows, such as "I1" and "P1 step 2"."""
    steps: tuple[int, ...]
    """Each row's step from 1, or 0 for a right/wrong item. Empty if there is no partial credit."""

    def step_of(self, row: int) -> int:
        return self.steps[row] if self.steps else 0

    def item_of(self, row: int) -> str:
        return self.items[row].removesuffix(step_name("", self.step_of(row)))

    @cached_property
    def chains(self) -> dict[str, range]:
        """The rows of each item, which are as many as its top score."""
        firsts = [row for row in range(len(self.items)) if self.step_of(row) <= 1]
        ends = [*firsts[1:], len(self.items)]
        return {self.item_of(first): range(first, end) for first, end in zip(firsts, ends, strict=True)}

    @cached_property
    def tops(self) -> tuple[int, ...]:
        """Each item's top score."""
        return tuple(map(len, self.chains.values()))

    @property
    def partial_credit(self) -> dict[str, int]:
        return {item: len(rows) for item, rows in self.chains.items() if len(rows) > 1}

    @property
    def on_partial_credit(self) -> str:
        tops = listing(f"{item} (0 to {top})" for item, top in self.partial_credit.items())
        return f"Partial credit, step by step: {tops}."

    @cached_property
    def heads(self) -> Indices:
        """For each row, the first row of its item."""
        return frozen(np.repeat([rows.start for rows in self.chains.values()], self.tops))

    def rows_named(self, name: str) -> range:
        """The rows of an item, or the row of one step; none if the name is unknown."""
        if name in self.chains:
            return self.chains[name]
        return range(row := self.items.index(name), row + 1) if name in self.items else range(0)

    @cached_property
    def later_bits(self) -> NDArray[np.uint8]:
        """For each plane of packed answers, the bits that leave out the steps after an item's first."""
        answers = 2 * (self.heads != np.arange(len(self.items))).astype(np.int8)
        return frozen(_core.pack([answers[None]], [2], 1)[0])


def step_name(item: str, step: int) -> str:
    return f"{item} step {step}" if step else item


def chained(tops: Mapping[str, int]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The `items` and `steps` of items with these top scores."""
    rows = [(item, step) for item, top in tops.items() for step in (range(1, top + 1) if top > 1 else [0])]
    steps = tuple(step for _, step in rows)
    return tuple(step_name(*row) for row in rows), steps if any(steps) else ()


def declared_tops(partial_credit: Any, q: Stepped) -> dict[str, int]:
    """Every item's top score, once the user's declaration has been checked against the Q-matrix."""
    if not isinstance(partial_credit, Mapping | pd.Series):
        raise DataError(
            f"partial_credit={partial_credit!r} must map each item to its top score, as in {{'P1': 3}}."
        )
    tops = dict(zip(q.chains, q.tops, strict=True))
    for name, top in partial_credit.items():
        if (item := str(name)) not in tops:
            raise DataError(
                f"Item {item!r} is declared as partial credit, but is not in the Q-matrix."
                f"{suggestion(item, tops)}"
            )
        if isinstance(top, bool) or not isinstance(top, Real) or top not in range(1, MAX_STEPS + 1):
            raise DataError(
                f"The top score of item {item!r} is {top!r}. Give a whole number from 1 to {MAX_STEPS}."
            )
        if tops[item] not in (1, top):
            raise DataError(
                f"Item {item!r} is declared with a top score of {top}, but has {tops[item]} steps in the "
                "Q-matrix. Correct one of them."
            )
        tops[item] = int(float(top))
    return tops
