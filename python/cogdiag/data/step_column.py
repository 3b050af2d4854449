"""The column of a Q-matrix that numbers the steps of partial-credit items."""

from dataclasses import replace

from cogdiag.data.cells import BLANKS, shown, token
from cogdiag.data.grid import Grid
from cogdiag.data.names import STEP_HEADINGS, place_of_heading
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.steps import MAX_STEPS


def split_steps(grid: Grid) -> tuple[Grid, list[str] | None]:
    """The grid without its column of steps, and that column's cells if there is one."""
    if (level := place_of_heading(STEP_HEADINGS, grid.cells.index.names)) is not None:
        grid = replace(grid, cells=grid.cells.reset_index(level, allow_duplicates=True))
    if (place := place_of_heading(STEP_HEADINGS, grid.names)) is None:
        return grid, None
    marks = [token(cell) for cell in grid.columns[place].tolist()]
    # A skill, or a column of remarks, may have the same heading.
    if set(marks) != {"1"} and not any(mark.isdecimal() and int(mark) > 1 for mark in marks):
        return grid, None
    others = [other for other in range(len(grid.names)) if other != place]
    return replace(grid, cells=grid.cells.iloc[:, others]), [
        "1" if mark in BLANKS else mark for mark in marks
    ]


def read_steps(
    grid: Grid, items: list[str], marks: list[str], problems: Problems
) -> tuple[list[str], list[int]]:
    """Each row's item and step, with 0 for a right/wrong item. Faulty steps are numbered in turn."""
    items, places, seen = list(items), list[int](), set[str]()
    for row, mark in enumerate(marks):
        if row and mark != "1" and not items[row]:  # As below a merged cell.
            items[row] = items[row - 1]
        place = places[-1] + 1 if row and items[row] == items[row - 1] else 1
        if mark != str(place) or place > MAX_STEPS or (place == 1 and items[row] in seen):
            fault = f"Item {items[row]!r} has the step {shown(mark)!r} out of turn in the Q-matrix"
            advice = f"Put an item's steps on consecutive rows, numbered 1, 2, 3 and so on up to {MAX_STEPS}."
            problems.add(Problem(grid.source, grid.row_number(row), "step", fault, advice))
        places.append(place)
        seen.add(items[row])
    following = [*places[1:], 1]
    return items, [
        0 if place == after == 1 else place for place, after in zip(places, following, strict=True)
    ]
