"""Responses, checked and packed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import frozen
from cogdiag.data.cells import Rows, shown, tidy
from cogdiag.data.coding import NOT_GIVEN, NOT_REACHED, RIGHT, Blank, Codes, Coding, Treatment
from cogdiag.data.key import Key, read_key
from cogdiag.data.layout import Arranged, Layout, field_positions, forms_of, label_of
from cogdiag.data.names import ID_HEADINGS, ITEM_HEADINGS, SCORE_HEADINGS, fold
from cogdiag.data.packing import Choices, Planes, Tally, as_marks, blank_examinees, pack, pack_numbers
from cogdiag.data.parallel import each
from cogdiag.data.problems import Problems
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.shapes import long as long_shape
from cogdiag.data.shapes import strings, wide
from cogdiag.data.steps import PartialCredit, Stepped, chained
from cogdiag.data.tables import as_matrix, is_array, open_grid
from cogdiag.errors import DataError, listing
from cogdiag.resources import thread_count

__all__ = ["NOT_GIVEN", "NOT_REACHED", "Codes", "Responses", "read_responses"]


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

    @cached_property
    def counts(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each examinee's number of items answered, and of points."""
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


def read_responses(
    source: Any,
    q: Any,
    *,
    partial_credit: PartialCredit = None,
    missing: Codes = None,
    omitted: Codes = None,
    not_reached: Codes = None,
    blank: Blank | None = None,
    omitted_as: Treatment = "wrong",
    not_reached_as: Treatment = "not_given",
    key: Any = None,
    choices: Codes = None,
    form: str | None = None,
    long: bool | Sequence[str] = False,
    answers: str | None = None,
    positions: Mapping[str, Any] | None = None,
    id: str | None = None,
    carry: str | Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
    problems: Problems | None = None,
) -> Responses:
    """Check responses against a Q-matrix, and pack them. `fit` and `Model.score` take the result.

    Parameters
    ----------
    source
        A path, a DataFrame (ids in the index), an Arrow table such as a polars frame, or a 2-D array.
        Items are matched by name; an array's, by position.
    q
        The Q-matrix, which says what the items are. For a `Model`, pass its `q`.
    partial_credit
        The top score of each partial-credit item, unless the Q-matrix has a row for each of its steps.
    missing, omitted, not_reached
        The codes for each kind of missing answer. Any other stray value is an error.
    blank
        What NaN, NA or an empty cell is: by default "not_given" among scores, "omitted" among raw choices.
    omitted_as, not_reached_as
        Whether each counts as "wrong" or as "not_given". Neither ever adds to a total.
    key
        The right answers, if the cells are raw choices: a path, a table, a mapping from item to answer, or
        the answers in the Q-matrix's order. "A|C" makes either right.
    choices
        All the answers that can be given, or "any". By default A to E or 1 to 4, or as far as the key goes.
    form
        The column that holds each examinee's form, if the key has several. By default, "form".
    long
        For a row per answer, the columns of the item and of the score. "item" and "score" need no mention.
    answers
        The column of answer strings, such as "BDA CB", which follow the key's order or else the Q-matrix's.
    positions
        For a file with no separators, where each field stands: ``{"id": "1-8", "answers": "10-49"}``.
    id
        The column of ids. In a file it is by default the one headed "id", or else the first; "" means none.
    carry
        Other columns, such as name and class, to pass on to the scores.
    encoding, sheet
        Of text files, and of a workbook.
    threads
        By default, all usable cores.
    progress
        Called between the steps with the share of the work done, from 0 to 1.
    problems
        Where `check` gathers the faults that would otherwise be raised.
    """
    problems, threads = problems or Problems(), thread_count(threads)
    q = read_qmatrix(q, partial_credit=partial_credit, encoding=encoding, problems=problems)
    coding = Coding.of(
        missing=missing,
        omitted=omitted,
        not_reached=not_reached,
        blank=blank,
        omitted_as=omitted_as,
        not_reached_as=not_reached_as,
        raw=key is not None,
    )
    coding.refuse_scores(q.partial_credit if q.steps else {})
    layout = Layout.of(id=id, carry=carry, form=form, long=long, answers=answers or (positions and "answers"))
    plain = key is None and not (layout.names or long or sheet)
    if choices is not None and key is None:
        raise DataError("choices applies to raw choices, which need a key as well.")
    if isinstance(source, Responses):
        return _passed_through(source, q, plain and coding.is_plain)
    if plain and is_array(source):
        source = as_matrix(source, "the responses")
        if source.shape[1] == len(q.tops) and (packed := pack_numbers([source], coding, threads, q)):
            ids, planes = pd.RangeIndex(len(source)), frozen(packed[0])
            return Responses(
                ids, q.items, planes, coding=coding, tally=packed[1], notes=q.notes, steps=q.steps
            )

    whole, report = q.first_steps, progress or (lambda share: None)
    if key is not None:
        key = read_key(key, whole.items, choices=choices, encoding=encoding, problems=problems)
        _refuse_codes_that_are_right(key, coding)
    grid = open_grid(
        source,
        "the responses",
        encoding=encoding,
        sheet=sheet,
        positions=positions and field_positions(positions),
        expected=(*whole.items, *layout.names, *ID_HEADINGS, *ITEM_HEADINGS, *SCORE_HEADINGS),
        problems=problems,
        threads=threads,
    )
    if not len(grid) and not grid.indexed:
        raise DataError(f"There are no examinees in {grid.source}: it has no rows below its header.")
    report(0.6)
    if layout.answers:
        arranged = strings.arrange(grid, whole, layout, key, bool(positions), problems)
    elif long or long_shape.is_long(grid, whole):
        arranged = long_shape.arrange(grid, whole, layout, key is not None, problems, threads)
    else:
        arranged = wide.arrange(grid, whole, layout, problems)
    report(0.8)
    return _assemble(arranged, q, layout, coding, key, problems, threads)


def _passed_through(responses: Responses, q: QMatrix, no_options: bool) -> Responses:
    if not no_options:
        raise DataError("These responses have been read already. Give the options when they are first read.")
    if responses.steps != q.steps and (responses.chains.keys() == q.chains.keys() or not q.named):
        raise DataError(
            f"These responses were read with partial_credit={responses.partial_credit}, but the Q-matrix has "
            f"{q.partial_credit}. Read them again with this Q-matrix."
        )
    if responses.items != q.items and (q.named or len(responses.items) != len(q.items)):
        raise DataError("These responses were read for other items. Read them again with this Q-matrix.")
    return responses


def _refuse_codes_that_are_right(key: Key, coding: Coding) -> None:
    for form in key.forms.values():
        for item, right in form.items():
            if both := right & coding.codes.keys():
                raise DataError(
                    f"{shown(min(both))!r} is declared as a missing code, but it is the key's answer to item "
                    f"{item!r}. Correct one of them."
                )


def _assemble(
    arranged: Arranged,
    q: QMatrix,
    layout: Layout,
    coding: Coding,
    key: Key | None,
    problems: Problems,
    threads: int,
) -> Responses:
    grid = arranged.grid
    form_place, carry_places = layout.form_place(grid, key), [*map(grid.place, layout.carry)]
    choices = _choices(arranged, key, form_place, coding, problems, threads) if key else None
    carried = _carried(arranged, dict(zip(layout.carry, carry_places, strict=True)), q)
    planes, tally = pack(arranged, q, coding, choices, problems, threads)
    used = {*arranged.used, form_place, *carry_places}
    unused = tuple(grid.label(place) for place in range(len(grid.names)) if place not in used)
    notes = (*q.notes, *grid.notes)
    if grid.empty_rows:
        notes += (f"Empty rows of {grid.source} were passed over: {listing(grid.empty_rows)}.",)
    items, steps = (
        chained(dict(zip(arranged.items, q.tops, strict=True))) if q.steps else (arranged.items, ())
    )
    return Responses(
        arranged.ids, items, frozen(planes), unused, carried, choices, coding, tally, notes, steps
    )


def _choices(
    arranged: Arranged, key: Key, form_place: int | None, coding: Coding, problems: Problems, threads: int
) -> Choices:
    right = key.right_answers(arranged.items, problems)
    marks = list(each(as_marks, arranged.columns, len(arranged.ids), threads))
    if form_place is None:
        return Choices(key, right, marks, None)
    forms = forms_of(column := arranged.details(form_place), key)
    unknown = np.setdiff1d(np.flatnonzero(forms == len(key.forms)), blank_examinees(marks, coding))
    problems.add_rows(
        arranged.grid,
        arranged.rows(None, unknown) if len(unknown) else unknown,
        arranged.grid.label(form_place),
        lambda nth: (
            f"Examinee {label_of(arranged.ids, unknown[nth])!r} has the form "
            f"{shown(column.iloc[unknown[nth]])!r}"
        ),
        f"The key's forms are {listing(key.forms, 30)}. Correct it, or add that form to the key.",
    )
    return Choices(key, right, marks, forms)


def _carried(arranged: Arranged, places: dict[str, int], q: QMatrix) -> pd.DataFrame | None:
    if not places:
        return None
    if clashes := [name for name in places if name in q.score_columns or fold(name) == "id"]:
        raise DataError(
            f"{clashes[0]!r} cannot be carried, since the scores have a column of that name. Rename it."
        )
    keep = (lambda column: column) if arranged.grid.indexed else tidy
    return pd.DataFrame(
        {name: keep(arranged.details(place)).array for name, place in places.items()}, index=arranged.ids
    )
