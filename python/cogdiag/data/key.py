"""The key: the right answers to each item, on each form."""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogdiag.data.cells import number, spell, token
from cogdiag.data.coding import Codes, as_list
from cogdiag.data.grid import Grid
from cogdiag.data.names import FORM_HEADINGS, ITEM_HEADINGS, fold, option, place_of_heading, places_of
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.tables import open_grid
from cogdiag.errors import DataError, listing, suggestion

_KEY_HEADINGS = ("key", "answer", "correct", "correct answer", "correct_answer", "right answer", "keys")
_POSITION_HEADINGS = ("position", "order")
_ANY_SEPARATOR = re.compile(r"\s+or\s+|\s*[|;,/]\s*|\s+", re.IGNORECASE)
_FORM_PREFIX = re.compile(r"^(form|booklet|version|key)[ _]+")


@dataclass(frozen=True)
class Key:
    forms: Mapping[str, Mapping[str, frozenset[str]]]
    """By form and then by item, in the order of the test, the right answers. A lone form may be named ""."""
    choices: frozenset[str]
    """The answers that can be given to a multiple-choice item. Any answer can be given to the others."""
    source: str

    def positions(self, items: Sequence[str]) -> list[list[int]]:
        """By form, each item's place in the test; -1 if it is not on that form."""
        return [
            [found[0] if found else -1 for found in places_of(items, form)] for form in self.forms.values()
        ]

    def right_answers(self, items: Sequence[str], problems: Problems) -> list[list[frozenset[str] | None]]:
        """By item and then by form; None where the item is not on the form."""
        by_form = [
            [answers[place] if place >= 0 else None for place in places]
            for answers, places in zip(
                map(list, (f.values() for f in self.forms.values())), self.positions(items), strict=True
            )
        ]
        by_item = [list(answers) for answers in zip(*by_form, strict=True)]
        spare = {item for form in self.forms.values() for item in form} - set(items)
        for item, answers in zip(items, by_item, strict=True):
            if all(right is None for right in answers):
                advice = f"Add it; if its column is already scored, its answer is 1.{suggestion(item, spare)}"
                problems.add(
                    Problem(self.source, None, None, f"The key has no answer for item {item!r}", advice)
                )
                answers[:] = [frozenset()] * len(answers)
        return by_item


class _Entry(NamedTuple):
    form: str
    item: str
    answer: Any
    row: int | None = None


def form_name(label: object) -> str:
    """One spelling for "A", "a" and "Form A"."""
    return token(_FORM_PREFIX.sub("", token(label)))


def read_key(
    source: Any, items: Sequence[str], *, choices: Codes = None, encoding: str = "utf-8", problems: Problems
) -> Key:
    """Check a key in any of the shapes that docs/files.md lists."""
    if (
        isinstance(source, str)
        and len(source) == len(items)
        and source.isalnum()
        and not Path(source[:255]).exists()
    ):
        source = list(source)
    if isinstance(source, Mapping | pd.Series | list | tuple | np.ndarray):
        name, entries = "the key", list(_from_values(source, items))
    else:
        expected = (*ITEM_HEADINGS, *_KEY_HEADINGS, *FORM_HEADINGS)
        grid = open_grid(source, "the key", encoding=encoding, expected=expected, problems=problems)
        name, entries = grid.source, list(_from_grid(grid, items))
    entries = [entry for entry in entries if any(map(token, as_list(entry.answer)))]
    if not entries:
        raise DataError(f"There are no answers in {name}. It needs columns 'item' and 'key'.")

    declared = frozenset(map(token, _split(choices) if isinstance(choices, str) else as_list(choices)))
    forms: dict[str, dict[str, frozenset[str]]] = {}
    spelling: dict[str, str] = {}
    for entry in entries:
        form = forms.setdefault(spelling.setdefault(form_name(entry.form), entry.form), {})
        answers = [part for answer in as_list(entry.answer) for part in _split(spell(answer), declared)]
        if fault := _fault(entry, answers, entry.item in form, declared):
            problems.add(Problem(name, entry.row, None, *fault))
        form[entry.item] = frozenset(map(token, answers))
    right = {answer for form in forms.values() for answers in form.values() for answer in answers}
    return Key(forms, declared or _usual_choices(right), name)


def _split(text: str, declared: frozenset[str] = frozenset()) -> list[str]:
    """Several answers are parted by "|"; single characters also by a comma, a slash, a space or "or"."""
    parts = _ANY_SEPARATOR.split(text.strip())
    is_one = token(text) in declared or re.fullmatch(r"\d,0|0,\d", text.strip())
    if is_one or any(len(part) != 1 for part in parts):
        parts = text.split("|")
    return [part.strip() for part in parts if part.strip()]


def _fault(
    entry: _Entry, answers: list[str], repeated: bool, declared: frozenset[str]
) -> tuple[str, str] | None:
    gives = f"The key gives {spell(entry.answer)!r} for item {entry.item!r}"
    if not entry.item:
        return f"The key has an answer, {entry.answer!r}, with no item", "Name the item, or delete the row."
    if repeated:
        return (
            f"The key has item {entry.item!r} twice",
            "Put several right answers in one cell, as in A|C, and tell forms apart in a column 'form'.",
        )
    if any(answer.startswith("#") for answer in answers) or answers in (["NA"], ["NaN"]):
        return gives, "Give its right answer, or leave the cell empty if the item is not on this form."
    if not declared and any(re.fullmatch("A?B?C?D?E?F?", answer) and len(answer) > 1 for answer in answers):
        return gives, (
            "If any one of these is right, part them, as in A|C. If all must be marked, list every answer "
            f"that can be given, as in {option('choices', 'A|B|C|AB|AC|BC')}."
        )
    return None


def _usual_choices(right: set[str]) -> frozenset[str]:
    """A to E, or 1 to 4, and further if the key goes further. Anything else is more likely a code."""
    choices = {answer for answer in right if len(answer) == 1}
    for pair in ({"t", "f"}, {"y", "n"}):
        if choices & (pair - {"f"}):
            choices |= pair
    if letters := choices & set("abcdefghij") - ({"f"} if "t" in choices else set()):
        choices |= set(string.ascii_lowercase[: string.ascii_lowercase.index(max({*letters, "e"})) + 1])
    if digits := choices & set(string.digits):
        highest = int(max(digits))
        choices |= set(string.digits[:2] if highest <= 1 else string.digits[1 : max(highest, 4) + 1])
    return frozenset(choices)


def _from_values(source: Any, items: Sequence[str], form: str = "") -> Iterator[_Entry]:
    labelled = isinstance(source, pd.Series) and not source.index.equals(pd.RangeIndex(len(source)))
    if not (labelled or isinstance(source, Mapping)):
        if len(answers := list(source)) != len(items):
            raise DataError(
                f"The key has {len(answers)} answers and the Q-matrix {len(items)} items. Give one for each, "
                "in order, or a mapping from item to answer."
            )
        source = dict(zip(items, answers, strict=True))
    names_items = any(places_of(items, source.keys()))
    for name, value in source.items():
        whole_form = (
            isinstance(value, str | list | tuple) and len(value) == len(items) > 1 and not names_items
        )
        if not form and (isinstance(value, Mapping | pd.Series) or whole_form):
            yield from _from_values(value, items, spell(name))
        else:
            yield _Entry(form, spell(name).strip(), value)


def _from_grid(grid: Grid, items: Sequence[str]) -> Iterator[_Entry]:
    cells = grid.cells
    if (
        grid.indexed
        and not cells.index.equals(pd.RangeIndex(len(cells)))
        and place_of_heading(ITEM_HEADINGS, grid.names) is None
    ):
        grid = Grid(cells.reset_index(allow_duplicates=True), grid.source, indexed=True)
    columns = [column.tolist() for column in grid.columns]
    texts = [[spell(cell).strip() for cell in column] for column in columns]
    item, answer, form, position = (
        place_of_heading(headings, grid.names)
        for headings in (ITEM_HEADINGS, _KEY_HEADINGS, FORM_HEADINGS, _POSITION_HEADINGS)
    )
    if item is None and answer is None and sum(map(bool, places_of(items, grid.names))) > 1:
        yield from _from_rows_of_forms(grid, texts, items, form)
        return
    if item is None:
        item = max(
            range(len(texts)),
            key=lambda place: (sum(map(bool, places_of(items, texts[place]))), -place),
            default=0,
        )
    answers = (
        [answer] if answer is not None else [p for p in range(len(texts)) if p not in (item, form, position)]
    )
    if not answers or answer == item or (form is not None and len(answers) > 1):
        raise DataError(
            f"The columns of {grid.source} are {listing(grid.names)}. It needs columns 'item' and 'key'."
        )
    if answer is None and any(places_of([grid.names[item]], items)):
        raise DataError(f"{grid.source} starts with item {grid.names[item]!r}. Add a first row: item,key.")
    forms = texts[form] if form is not None else None
    rows = range(len(grid)) if position is None else _in_test_order(grid, texts[position], forms)
    for place in answers:
        heading = grid.names[place] if len(answers) > 1 else ""
        for row in rows:
            yield _Entry(
                forms[row] if forms else heading, texts[item][row], columns[place][row], grid.row_number(row)
            )


def _from_rows_of_forms(
    grid: Grid, texts: list[list[str]], items: Sequence[str], form: int | None
) -> Iterator[_Entry]:
    if form is None and len(grid) > 1:
        if any(places_of(grid.names[:1], items)):
            raise DataError(
                f"{grid.source} has {len(grid)} rows of answers. Name their forms in a column 'form'."
            )
        form = 0
    for row in range(len(grid)):
        for place, name in enumerate(grid.names):
            if place != form and name and fold(name) not in ("id", "index"):
                yield _Entry(
                    "" if form is None else texts[form][row], name, texts[place][row], grid.row_number(row)
                )


def _in_test_order(grid: Grid, positions: list[str], forms: list[str] | None) -> list[int]:
    numbers = [number(position) or 0 for position in positions]
    rows = sorted(range(len(grid)), key=numbers.__getitem__)
    reached: dict[str, int] = {}
    for row in rows:
        form = form_name(forms[row]) if forms else ""
        reached[form] = reached.get(form, 0) + 1
        if numbers[row] != reached[form]:
            raise DataError(
                f"In {grid.source}, position {positions[row]!r} comes where {reached[form]} is due. "
                "Number the "
                "items of each form 1, 2, 3 and so on, including those that are not in the Q-matrix."
            )
    return rows
