"""Faults in the input: raised at the first, or gathered so that all can be told at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cogdiag.data.cells import Rows
from cogdiag.errors import DataError

if TYPE_CHECKING:
    from cogdiag.data.grid import Grid

MOST_LISTED = 10_000
_ALWAYS_LISTED = 3


class Problem(NamedTuple):
    source: str
    row: int | None
    """As a spreadsheet numbers it. In a DataFrame there is none: the fault names the row's label."""
    column: str | None
    fault: str
    advice: str

    @property
    def located(self) -> str:
        where = "" if self.row is None else f" ({self.source}, row {self.row})"
        return f"{self.fault}{where}" + "." * (not self.fault.endswith("?"))


@dataclass
class Problems:
    gather: bool = False
    listed: list[Problem] = field(default_factory=list)
    count: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.listed) >= MOST_LISTED + 1000

    def add(self, problem: Problem) -> None:
        if not self.gather:
            raise DataError(f"{problem.located} {problem.advice}".strip())
        self.listed.append(problem)
        self.count += 1

    def add_rows(
        self, grid: "Grid", rows: Rows, column: object, fault: Callable[[int], str], advice: str
    ) -> None:
        """One kind of fault on several rows of a grid. `fault` words it for the nth of them."""
        # A few of each kind go past the limit, so that a flood of one fault hides no other.
        room = 0 if self.is_full else max(MOST_LISTED - len(self.listed), _ALWAYS_LISTED)
        for nth, row in enumerate(rows[:room]):
            self.add(Problem(grid.source, grid.row_number(row), str(column), fault(nth), advice))
        self.count += len(rows[room:])
