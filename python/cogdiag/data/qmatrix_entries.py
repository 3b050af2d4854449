"""The shapes that a Q-matrix comes in, each brought to its items and the skills that they need."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag._core import MAX_ITEM_SKILLS, MAX_SKILLS
from cogdiag.data.cells import BLANKS, Marks, number, shown, spell, token
from cogdiag.data.grid import Grid
from cogdiag.data.names import ITEM_HEADINGS, fold, place_of_heading
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.step_column import read_steps, split_steps
from cogdiag.data.steps import step_name
from cogdiag.data.tables import open_grid
from cogdiag.data.totals import without_totals
from cogdiag.errors import DataError, listing

MAX_ITEMS = 10_000

_SKILL_HEADINGS = ("skill", "skills", "attribute", "attributes")
_NEEDED = {"1", "x", "\N{MULTIPLICATION SIGN}", "✓", "✔", "√", "y", "yes"}
_NOT_NEEDED = {"0", "n", "no"}
_TRANSPOSE = "It needs a row per item and a column per skill: if it is the other way round, transpose it."
_MOST_NOTE_COLUMNS = 10


class Entries(NamedTuple):
    """The fields of a `QMatrix`."""

    items: tuple[str, ...]
    skills: tuple[str, ...]
    needs: tuple[int, ...]
    named: bool
    notes: tuple[str, ...]
    steps: tuple[int, ...]


def check_size(n_items: int, n_skills: int, slack: int = 0) -> None:
    if not 1 <= n_skills <= MAX_SKILLS + slack:
        raise DataError(
            f"The Q-matrix has {n_items} rows and {n_skills} skills; the limit is 1 to {MAX_SKILLS} skills. "
            + _TRANSPOSE
        )
    if not 1 <= n_items <= MAX_ITEMS:
        raise DataError(f"The Q-matrix has {n_items:,} items; the limit is 1 to {MAX_ITEMS:,}.")


def read_entries(source: Any, encoding: str, sheet: str | None, problems: Problems) -> Entries:
    grid = without_totals(
        open_grid(
            source, "the Q-matrix", encoding=encoding, sheet=sheet, expected=ITEM_HEADINGS, problems=problems
        )
    )
    if grid.names and fold(grid.names[0]) in _SKILL_HEADINGS and _holds_labels(_texts(grid.columns[0])):
        grid = _transposed(grid)
    grid, step_marks = split_steps(grid)
    items, label_place = _item_names(grid, stepped=step_marks is not None)
    places = [place for place in range(len(grid.names)) if place != label_place]
    check_size(len(grid), len(places), slack=_MOST_NOTE_COLUMNS)

    cells = (grid.cells if label_place is None else grid.cells.iloc[:, places]).to_numpy()
    marks = Marks.of(pd.Series(cells.ravel()))
    tokens = np.array([*map(token, marks.values)], object)[marks.codes].reshape(cells.shape)
    is_skill = (
        _skill_columns(tokens, [grid.names[place] for place in places])
        if grid.headed
        else np.ones(len(places), bool)
    )
    check_size(len(grid), int(is_skill.sum()))
    skills = [
        grid.names[place] if grid.headed else f"Skill{k + 1}" for k, place in enumerate(places) if is_skill[k]
    ]
    if "" in skills:
        raise DataError(f"Skill {skills.index('') + 1} of the Q-matrix has no name. Name it in the header.")
    notes = grid.notes
    if others := [grid.label(place) for place, kept in zip(places, is_skill, strict=True) if not kept]:
        notes += (f"Columns of the Q-matrix that were not read as skills: {listing(others)}.",)

    # Numbers in a first column with no heading are surely not a skill, but they need not match any names.
    named = items is not None and (grid.headed or label_place is None or not all(map(str.isdigit, items)))
    step_marks = step_marks or []
    numbers = np.cumsum([mark == "1" for mark in step_marks]) if step_marks else range(1, len(grid) + 1)
    items, steps = items or [f"Item{number}" for number in numbers], [0] * len(grid)
    if step_marks:
        items, steps = read_steps(grid, items, step_marks, problems)
        items = list(map(step_name, items, steps))
    needs = _needs(grid, items, skills, cells[:, is_skill], tokens[:, is_skill], problems)
    kept = tuple(map(dict(zip(items, steps, strict=True)).__getitem__, needs))
    return Entries(
        tuple(needs), tuple(skills), tuple(needs.values()), named, notes, kept if any(kept) else ()
    )


def _texts(labels: Any) -> list[str]:
    return [spell(label).strip() for label in labels.tolist()]


def _holds_labels(texts: list[str]) -> bool:
    """Whether a column is certainly names or item numbers, and not a skill with a stray entry."""
    tokens = {token(text) for text in texts}
    if not tokens & (_NEEDED | _NOT_NEEDED):
        return tokens != {""} and (len(tokens) > 1 or len(texts) == 1)
    return len(tokens) == len(texts) > 1 and (len(texts) > 3 or not tokens & {"0", ""})


def _item_names(grid: Grid, stepped: bool) -> tuple[list[str] | None, int | None]:
    """The names if there are any, and their column if they are in one."""
    place = place_of_heading(ITEM_HEADINGS, grid.names)
    if (
        place is not None
        and len(grid) > 1
        and {*map(token, _texts(grid.columns[place]))} <= {"0", "1", "x", ""}
    ):
        place = None  # A skill may be called "question".
    index = grid.cells.index

    def holds_labels(column: int) -> bool:
        texts = _texts(grid.columns[column])
        return _holds_labels([text for text, _ in groupby(filter(None, texts))] if stepped else texts)

    # Numbers that a filter has left in the index give way to a column of names.
    leftover = index.dtype.kind == "i" and grid.names and holds_labels(0)
    if place is None and grid.indexed and not (leftover or index.equals(pd.RangeIndex(len(grid)))):
        return _texts(index), None
    if place is None and len(grid.names) > 1:
        # In a file whose columns are in another order, the names come last.
        ends = (0,) if grid.indexed else (0, len(grid.names) - 1)
        place = next((end for end in ends if holds_labels(end)), None)
    return None if place is None else _texts(grid.columns[place]), place


def _transposed(grid: Grid) -> Grid:
    cells = grid.cells.iloc[:, 1:].set_axis(_texts(grid.columns[0])).T
    note = f"The Q-matrix has a row per skill, since its first column is headed {grid.names[0]!r}."
    return Grid(cells, grid.source, indexed=True, notes=(*grid.notes, note))


def _skill_columns(tokens: NDArray[Any], names: list[str]) -> NDArray[np.bool_]:
    """All but the columns of remarks, of item numbers and of row totals."""
    kept = []
    for name, column in zip(names, tokens.T.tolist(), strict=True):
        filled = set(column) - BLANKS
        wordy = any(len(text) > 3 for text in filled) or (fold(name) in ("key", "answer") and bool(filled))
        remarks = wordy and not filled & (_NEEDED | _NOT_NEEDED)
        numbering = len(column) > 3 and len(filled) == len(column) and all(map(str.isdigit, filled))
        kept.append(not (remarks or numbering))
    is_skill = np.array(kept)
    if fold(names[-1]) in ("total", "sum"):
        sums = np.isin(tokens[:, :-1][:, is_skill[:-1]], list(_NEEDED)).sum(axis=1)
        is_skill[-1] &= [number(text) for text in tokens[:, -1]] != sums.tolist()
    return is_skill


def _needs(
    grid: Grid,
    items: list[str],
    skills: list[str],
    cells: NDArray[Any],
    tokens: NDArray[Any],
    problems: Problems,
) -> dict[str, int]:
    """Each item's skills. Faulty rows get stand-ins, so that a check can go on to the responses."""

    def report(row: int, skill: str | None, fault: str, advice: str) -> None:
        problems.add(Problem(grid.source, grid.row_number(row), skill, fault, advice))

    rows = tokens.tolist()
    has_zeros = any(_NOT_NEEDED.intersection(row) for row in rows)
    # Among zeros, an empty cell is more likely forgotten than meant.
    permitted = _NEEDED | (_NOT_NEEDED if has_zeros else BLANKS)
    needs: dict[str, int] = {}
    for row, (item, marks) in enumerate(zip(items, rows, strict=True)):
        for k in (strays := [k for k, mark in enumerate(marks) if mark not in permitted]):
            held = "nothing" if marks[k] == "" else repr(shown(cells[row, k]))
            report(
                row,
                skills[k],
                f"The Q-matrix holds {held} for item {item!r} and skill {skills[k]!r}",
                "Its entries must be 0 or 1, or else x or empty throughout. "
                "Put the item names in the first column, and take out any column that is no skill.",
            )
        needed = [k for k, mark in enumerate(marks) if mark in _NEEDED]
        if not strays and not 1 <= len(needed) <= MAX_ITEM_SKILLS:
            report(row, None, *wrong_count(item, len(needed)))
        if not item:
            report(row, None, "An item of the Q-matrix has no name", "Name it, or delete the row.")
        elif item in needs:
            report(row, None, f"The Q-matrix has the item {item!r} twice", "Give each its own name.")
        else:
            needs[item] = sum(1 << k for k in needed[:MAX_ITEM_SKILLS]) or 1
    return needs


def wrong_count(item: str, n_skills: int) -> tuple[str, str]:
    advice = f"An item must need 1 to {MAX_ITEM_SKILLS}: correct its row, or leave the item out."
    return (
        f"Item {item!r} needs {n_skills} skills in the Q-matrix",
        f"{advice} {_TRANSPOSE}" if n_skills else advice,
    )
