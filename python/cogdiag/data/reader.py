"""From any source of responses to chunks of them, checked and packed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import frozen
from cogdiag.data.cells import shown, tidy
from cogdiag.data.coding import Codes, Coding
from cogdiag.data.formats.memory import as_matrix, is_array
from cogdiag.data.grid import Grid
from cogdiag.data.ids import label_of
from cogdiag.data.key import Key, read_key
from cogdiag.data.layout import Arranged, Layout, forms_of
from cogdiag.data.ledger import Ledger
from cogdiag.data.names import ID_HEADINGS, ITEM_HEADINGS, SCORE_HEADINGS, fold
from cogdiag.data.packed import Choices, Responses
from cogdiag.data.packing import as_marks, blank_examinees, pack, pack_numbers
from cogdiag.data.parallel import each, peeked
from cogdiag.data.problems import Problems
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.shapes import long as long_shape
from cogdiag.data.shapes import strings, wide
from cogdiag.data.steps import PartialCredit, chained
from cogdiag.data.tables import as_path, files_in, open_pieces
from cogdiag.errors import DataError, listing
from cogdiag.resources import thread_count

PIECE_BYTES = 1 << 23


class NoExaminees(DataError):
    """A table, or every table of a folder, has no rows."""


def read(
    source: Any,
    q: Any,
    *,
    ledger: Ledger,
    partial_credit: PartialCredit,
    key: Any,
    choices: Codes,
    form: str | None,
    long: bool | Sequence[str],
    answers: str | None,
    positions: Mapping[str, Any] | None,
    allow_absent: bool,
    id: str | None,
    carry: str | Sequence[str],
    encoding: str,
    sheet: str | None,
    threads: int | None,
    progress: Callable[[float], object] | None,
    problems: Problems | None,
    **codes: Any,
) -> Iterator[Responses]:
    """At least one chunk. `read_responses` explains the options."""
    problems, threads = problems or Problems(), thread_count(threads)
    q = read_qmatrix(q, partial_credit=partial_credit, encoding=encoding, problems=problems)
    coding = Coding.of(**codes, raw=key is not None)
    coding.refuse_scores(q.partial_credit if q.steps else {})
    layout = Layout.of(
        id=id,
        carry=carry,
        form=form,
        long=long,
        answers=answers or (positions and "answers"),
        allow_absent=allow_absent,
    )
    plain = key is None and not (layout.names or long or sheet)
    if choices is not None and key is None:
        raise DataError("choices applies to raw choices, which need a key as well.")
    if isinstance(source, Responses):
        yield _passed_through(source, q, plain and coding.is_plain)
        return
    if plain and is_array(source):
        source = as_matrix(source, "the responses")
        if source.shape[1] == len(q.tops) and (packed := pack_numbers([source], coding, threads, q)):
            planes, tally = frozen(packed[0]), packed[1]
            yield Responses(
                pd.RangeIndex(len(source)),
                q.items,
                planes,
                coding=coding,
                tally=tally,
                notes=q.notes,
                steps=q.steps,
            )
            return

    whole = q.first_steps
    if key is not None:
        key = read_key(key, whole.items, choices=choices, encoding=encoding, problems=problems)
        _refuse_codes_that_are_right(key, coding)
    pieces = partial(
        open_pieces,
        what="the responses",
        encoding=encoding,
        sheet=sheet,
        positions=positions,
        expected=(*whole.items, *layout.names, *ID_HEADINGS, *ITEM_HEADINGS, *SCORE_HEADINGS),
        problems=problems,
        threads=threads,
        size=PIECE_BYTES,
    )

    def is_long(grid: Grid) -> bool:
        return not layout.answers and bool(long or long_shape.is_long(grid, whole))

    for by_answer, grids in _tables(source, pieces, is_long, progress or (lambda share: None)):
        parts: Iterator[Arranged]
        if layout.answers:
            parts = (strings.arrange(grid, whole, layout, key, bool(positions), problems) for grid in grids)
        elif by_answer:
            parts = long_shape.arrange(grids, whole, layout, key, problems, threads)
        else:
            parts = (wide.arrange(grid, whole, layout, problems) for grid in grids)
        for arranged in parts:
            grid, ids = arranged.grid, arranged.ids
            rows = grid.cells.index if len(grid) == len(ids) else None
            ids = ledger.record(grid.source, ids, arranged.items, arranged.is_numbered, rows)
            yield _assemble(replace(arranged, ids=ids), q, layout, coding, key, problems, threads)
    ledger.refuse_repeats(problems)


def _tables(
    source: Any,
    pieces: Callable[[Any], Iterator[Grid]],
    is_long: Callable[[Grid], bool],
    report: Callable[[float], object],
) -> Iterator[tuple[bool, Iterator[Grid]]]:
    """For a table, or for each in a folder that holds any rows, whether it is long, and its pieces."""
    folder = as_path(source) if isinstance(source, str | PathLike) and as_path(source).is_dir() else None
    sources, others = files_in(folder) if folder else ([source], [])
    notes = (f"Files that are not tables were left unused: {listing(others)}.",) if others else ()

    def grids(done: int, own: Any) -> Iterator[Grid]:
        for grid in pieces(own):
            report((done + grid.share) / len(sources))
            yield (
                replace(grid, source=str(own.relative_to(folder)), notes=grid.notes + notes)
                if folder
                else grid
            )

    any_rows = False
    for first, own in map(peeked, map(grids, range(len(sources)), sources)):
        name, by_answer, has_rows = (
            first.source,
            is_long(first),
            len(first) or first.indexed or first.share < 1,
        )
        del first
        if has_rows:
            any_rows = True
            yield by_answer, own
    if not any_rows:
        raise NoExaminees(f"There are no examinees in {folder or name}: it has no rows below its header.")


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
