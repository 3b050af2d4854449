"""From cells to answers at two bits each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.data.cells import Column, Marks, Rows, shown, token
from cogdiag.data.coding import NOT_GIVEN, RIGHT, WRONG, Coding, Kind
from cogdiag.data.ids import label_of
from cogdiag.data.layout import NO_ROW, Arranged
from cogdiag.data.names import option
from cogdiag.data.packed import Choices, Planes, RightAnswers, Tally
from cogdiag.data.parallel import each
from cogdiag.data.problems import Problems
from cogdiag.data.steps import MAX_STEPS, Stepped
from cogdiag.errors import listing

ITEMS_PER_PLANE = 4
_GAP_BITS = np.uint8(0xAA)
CORE_TYPES = tuple(map(np.dtype, "?bBhiqfd"))
_SCORED: RightAnswers = [frozenset({"1"})]
_POINTS = {str(points): points for points in range(MAX_STEPS + 1)}
_LOWEST_USUAL_CODE = 7
_MOST_VALUES_TOLD = 20
_MISPLACED = "The key says that this item is not on their form. Correct the form, or the key."


def pack_numbers(
    blocks: Sequence[NDArray[Any]], coding: Coding, threads: int, q: Stepped | None = None
) -> tuple[Planes, Tally] | None:
    """The quick way, for columns or matrices of scores in which every gap is simply not given."""
    if coding.blank != "not_given" or any(block.dtype not in CORE_TYPES for block in blocks):
        return None
    steps = {"tops": q.tops} if q and q.steps else {}
    planes, stray = _core.pack(blocks, codes := coding.missing_numbers, threads, **steps)
    if stray:
        return None
    masks = _GAP_BITS & ~q.later_bits if q and q.steps else [_GAP_BITS] * len(planes)
    gaps = sum(each(_count_bits, list(zip(planes, masks, strict=True)), planes.shape[1], threads))
    floats = (block for block in blocks if block.dtype.kind == "f")
    blanks = sum(int(np.count_nonzero(np.isnan(block))) for block in floats) if codes and gaps else gaps
    return planes, Counter({Kind.BLANK: blanks, Kind.MISSING: gaps - blanks})


def _count_bits(masked: tuple[Planes, np.uint8]) -> int:
    plane, mask = masked
    return int(np.bitwise_count(plane & mask).sum()) if np.bitwise_or.reduce(plane) & mask else 0


def blank_examinees(columns: Iterable[Marks], coding: Coding) -> Rows:
    """Those who have nothing but blanks and codes for not given."""
    rows = None
    for marks in columns:
        nothing = np.array(
            [v is NO_ROW or coding.kind_of(token(v)) in (Kind.BLANK, Kind.MISSING) for v in marks.values],
            bool,
        )
        rows = np.flatnonzero(nothing[marks.codes]) if rows is None else rows[nothing[marks.codes[rows]]]
        if not len(rows):
            break
    return np.empty(0, np.intp) if rows is None else rows


@dataclass
class _Part:
    planes: Planes
    tally: Tally
    faulty: list[int] = field(default_factory=list)


def pack(
    arranged: Arranged, q: Stepped, coding: Coding, choices: Choices | None, problems: Problems, threads: int
) -> tuple[Planes, Tally]:
    untaken = np.empty(0, np.intp)
    if coding.blank != "not_given":
        untaken = blank_examinees(choices.marks if choices else map(as_marks, arranged.columns), coding)
    return _Packer(arranged, q, coding, choices, untaken).pack(problems, threads)


def as_marks(column: "Column | Marks") -> Marks:
    return column if isinstance(column, Marks) else Marks.of(column)


@dataclass(frozen=True)
class _Packer:
    """Looks up each cell's state: its `Kind`, shifted left past the two bits to be stored."""

    arranged: Arranged
    q: Stepped
    coding: Coding
    choices: Choices | None
    untaken: Rows
    """Someone who answered nothing did not sit the test, and has not omitted every item."""

    def pack(self, problems: Problems, threads: int) -> tuple[Planes, Tally]:
        columns = self.arranged.columns
        if all(not isinstance(c, Marks) and isinstance(c.dtype, np.dtype) for c in columns) and (
            packed := self._as_numbers(range(len(columns)), threads, self.q)
        ):
            return packed
        steps = [(item, step) for item, top in enumerate(self.q.tops) for step in range(1, top + 1)]
        groups = [steps[first : first + ITEMS_PER_PLANE] for first in range(0, len(steps), ITEMS_PER_PLANE)]
        planes, tally = np.empty((len(groups), len(self.arranged.ids)), np.uint8), Tally()
        for plane, part in zip(planes, each(self._plane, groups, planes.shape[1], threads), strict=True):
            plane[:] = part.planes
            tally += part.tally
            for item in part.faulty:
                self._report(item, problems)
        return planes, tally

    def _as_numbers(
        self, items: Sequence[int], threads: int, q: Stepped | None = None
    ) -> tuple[Planes, Tally] | None:
        columns = [column for item in items if not isinstance(column := self.arranged.columns[item], Marks)]
        if self.choices or self.arranged.grid.user_missing or len(columns) < len(items):
            return None
        if any(column.dtype.kind not in "biuf" for column in columns):
            return None
        return pack_numbers([_numbers(column) for column in columns], self.coding, threads, q)

    def _plane(self, steps: list[tuple[int, int]]) -> _Part:
        items = [item for item, _ in steps]
        if all(self.q.tops[item] == 1 for item in items) and (packed := self._as_numbers(items, 1)):
            return _Part(*packed)
        part = _Part(np.zeros(len(self.arranged.ids), np.uint8), Tally())
        marks = {item: self._marks(item) for item in set(items)}
        for slot, (item, step) in enumerate(steps):
            states, possible = self._states(item, marks[item], step)
            if step == 1 and states.max(initial=0) > RIGHT:
                for state in possible - {WRONG, RIGHT}:
                    if count := int(np.count_nonzero(states == state)):
                        part.tally[Kind(state >> 2)] += count
                if states.max() >> 2 >= Kind.STRAY:
                    part.faulty.append(item)
            part.planes |= (states & 3) * np.uint8(4**slot)
        return part

    def _marks(self, item: int) -> Marks:
        return self.choices.marks[item] if self.choices else as_marks(self.arranged.columns[item])

    def _states(self, item: int, marks: Marks, step: int = 1) -> tuple[NDArray[np.uint8], set[int]]:
        """Each examinee's state, and the states that there can be."""
        forms = self.choices.forms if self.choices else None
        by_form = self.choices.right[item] if self.choices else _SCORED
        user_missing = self._user_missing(item)
        top = self.q.tops[item]
        table = np.array(
            [[self._state(value, right, user_missing, top) for value in marks.values] for right in by_form],
            np.uint8,
        )
        if step > 1:
            points = np.array([_POINTS.get(token(value), 0) for value in marks.values], int)
            table = np.where((table == RIGHT) & (points >= step - 1), points >= step, NOT_GIVEN).astype(
                np.uint8
            )
        if forms is None:
            states = table[0].take(marks.codes)
        else:  # An unknown form has been reported already.
            table = np.vstack([table, np.full_like(table[:1], Kind.OFF_FORM << 2 | NOT_GIVEN)])
            states = table.take(forms.astype(np.intp) * len(marks.values) + marks.codes)
        untaken = Kind.UNTAKEN << 2 | NOT_GIVEN
        states[self.untaken[states[self.untaken] >> 2 == Kind.BLANK]] = untaken
        return states, {*table.ravel().tolist(), untaken}

    def _state(
        self, value: object, right: frozenset[str] | None, user_missing: dict[str, str], top: int
    ) -> int:
        """Of a right/wrong item, or of the first step of one with a higher top score."""
        mark = "" if value is NO_ROW else token(value)
        kind = self.coding.kind_of(mark)
        if right is None:
            kind = Kind.MISPLACED if kind == Kind.ANSWER else Kind.OFF_FORM
        elif value is NO_ROW and not (self.choices and self.choices.forms is not None):
            kind = Kind.NO_ROW
        elif top > 1:
            if kind == Kind.ANSWER and mark not in user_missing and _POINTS.get(mark, top + 1) <= top:
                return RIGHT if _POINTS[mark] else WRONG
            kind = Kind.STRAY if kind == Kind.ANSWER else kind
        elif kind == Kind.ANSWER or mark in right:
            if mark not in user_missing and (mark in right or self._is_wrong(mark, right)):
                return RIGHT if mark in right else WRONG
            kind = Kind.STRAY
        return kind << 2 | self.coding.stored(kind)

    def _is_wrong(self, mark: str, right: frozenset[str]) -> bool:
        if not self.choices:
            return mark == "0"
        is_open = not right or not right <= self.choices.key.choices
        return mark in self.choices.key.choices or (is_open and not mark.startswith("#"))

    def _heading(self, item: int) -> str:
        if self.arranged.headings:
            return self.arranged.headings[item]
        column = self.arranged.columns[item]
        return (
            self.arranged.items[item]
            if isinstance(column, Marks) or not self.arranged.grid.headed
            else str(column.name)
        )

    def _user_missing(self, item: int) -> dict[str, str]:
        declared = self.arranged.grid.user_missing
        return dict(declared.get(self._heading(item), {})) if declared else {}

    def _report(self, item: int, problems: Problems) -> None:
        marks = self._marks(item)
        kinds = self._states(item, marks)[0] >> 2
        examinees = np.flatnonzero(kinds >= Kind.STRAY)
        if problems.is_full:
            problems.count += len(examinees)
            return
        rows = self.arranged.rows(item, examinees)
        causes, distinct = pd.factorize(marks.codes[examinees].astype(np.intp) << 4 | kinds[examinees])
        for cause, code in enumerate(distinct[:_MOST_VALUES_TOLD].tolist()):
            value, same = shown(marks.values[code >> 4]), causes == cause
            fault = partial(self._fault, item, value, examinees[same])
            advice = _MISPLACED if code & 15 == Kind.MISPLACED else self._advice(item, value)
            problems.add_rows(self.arranged.grid, rows[same], self._heading(item), fault, advice)
        problems.count += int(np.count_nonzero(causes >= _MOST_VALUES_TOLD))

    def _fault(self, item: int, value: object, examinees: Rows, nth: int) -> str:
        who = label_of(self.arranged.ids, examinees[nth])
        return f"Item {self.arranged.items[item]!r} holds {value!r} for examinee {who!r}"

    def _advice(self, item: int, value: object) -> str:
        if isinstance(value, str) and len(value) > 1 and value == self._heading(item):
            return "The row repeats the header, as when files are pasted together. Delete it."
        if (label := self._user_missing(item).get(token(value))) is not None:
            rule = f"The file marks it as missing{f' ({label!r})' if label else ''}, but not of which kind."
        elif (top := self.q.tops[item]) > 1:
            rule = f"Its scores are whole numbers from 0 to its top score, {top}."
        elif self.choices:
            known = listing(sorted(choice.upper() for choice in self.choices.key.choices), 12)
            others = "if there are others, list them all with choices= (--choices), or pass 'any'"
            rule = f"The choices are {known}; {others}." if known else "It is a spreadsheet's error value."
        else:
            raw = isinstance(value, str) and len(value) == 1 and value.isalpha()
            rule = f"All scores must be 0 or 1{', and raw choices need a key' if raw else ''}."
            if 1 < _POINTS.get(token(value), 0) < _LOWEST_USUAL_CODE:
                rule += (
                    " For partial credit, give the item's top score with partial_credit= (--partial-credit)."
                )
        return (
            f"{rule} If that code means not given, pass {option('missing', value)}; "
            "if omitted or not reached, declare it with omitted= or not_reached=."
        )


def _numbers(column: Column) -> NDArray[Any]:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    narrow = column.dtype.itemsize <= 2  # type: ignore[attr-defined]
    return column.to_numpy(np.float32 if narrow else np.float64, na_value=np.nan)
