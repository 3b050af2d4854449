"""Rows of totals or means at the foot of a table."""

import re
from dataclasses import replace

import pandas as pd

from cogdiag.data.cells import number, numbers, spell
from cogdiag.data.grid import Grid
from cogdiag.data.names import fold

_TOTALS = re.compile(
    r"((grand )?totals?|sum|(overall |class )?(mean|average)|summe|gesamt|合计|总计|合計|平均):?"
)


def without_totals(grid: Grid) -> Grid:
    while not grid.indexed and grid.share == 1 and len(grid) > 1:
        last = [spell(column.iloc[-1]).strip() for column in grid.columns]
        labels = [cell for cell in last if _TOTALS.fullmatch(fold(cell))]
        if not labels or not _sums_up(grid, last, labels):
            break
        note = f"Row {grid.row_number(-1)} of {grid.source} ({labels[0]!r}) was left out as a totals row."
        grid = replace(grid, cells=grid.cells.iloc[:-1]).noting(note)
    return grid


def _sums_up(grid: Grid, last: list[str], labels: list[str]) -> bool:
    """Whether the rest of a row looks the part. Sum and Mean are also names, so they need more."""
    rest = {place: cell for place, cell in enumerate(last) if cell and cell not in labels}
    values = {
        place: value for place, cell in rest.items() if (value := number(cell.rstrip("% "))) is not None
    }
    if len(values) < len(rest):
        return False
    no_scores = sum(value not in (0, 1) for value in values.values())
    if fold(labels[0]) not in ("sum", "mean"):
        if no_scores or not values:
            return True
    elif 2 * no_scores > len(values) and labels[0] in (last[0], last[-1]):
        return True
    if len(grid) <= 2 or not values:
        return False
    above = {place: pd.Series(numbers(grid.columns[place].iloc[:-1])) for place in values}
    return any(
        all(abs(above[place].agg(statistic) - value) < 0.01 for place, value in values.items())
        for statistic in ("sum", "mean")
    )
