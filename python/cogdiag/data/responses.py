"""Scored responses, checked and packed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import frozen
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.tables import read_table
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.resources import thread_count

Codes: TypeAlias = float | str | Iterable[float | str] | None

NOT_GIVEN = 2
_PACKED_AS_THEY_ARE = tuple(map(np.dtype, "?bBhiqfd"))


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Checked answers at two bits each, which every function that takes responses also accepts."""

    ids: "pd.Index[Any]"
    items: tuple[str, ...]
    planes: NDArray[np.uint8]
    """Row p has a byte per examinee for items 4p to 4p + 3: 0 wrong, 1 right, 2 not given."""
    unused_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Responses({len(self):,} examinees, {len(self.items):,} items)"

    @cached_property
    def counts(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each examinee's number of answers, and of right answers."""
        return _core.count_answers(self.planes, len(self.items))

    def take(self, rows: slice | NDArray[np.intp]) -> "Responses":
        return replace(self, ids=self.ids[rows], planes=np.ascontiguousarray(self.planes[:, rows]))

    def to_array(self) -> NDArray[np.uint8]:
        """Examinees by items: 0 wrong, 1 right, 2 not given."""
        answers = (self.planes[:, None, :] >> np.arange(0, 8, 2, dtype=np.uint8)[:, None]) & 3
        by_item = answers.reshape(4 * len(self.planes), len(self))[: len(self.items)]
        return np.asarray(np.minimum(by_item.T, NOT_GIVEN))


def read_responses(
    source: Any, q: Any, *, missing: Codes = None, encoding: str = "utf-8", threads: int | None = None
) -> Responses:
    """Check responses against a Q-matrix, and pack them.

    Parameters
    ----------
    source
        A DataFrame (ids in the index, items matched by name), a 2-D array (items by position) or a path.
    q
        The Q-matrix, which says what the items are.
    missing
        Codes that mean not given. NaN, NA and an empty cell always do.
    encoding
        Of a text file.
    """
    q = read_qmatrix(q, encoding=encoding)
    if isinstance(source, Responses):
        if source.items != q.items and (q.named or len(source.items) != len(q.items)):
            raise DataError("These responses were read for other items. Read them again with this Q-matrix.")
        return source
    if isinstance(source, str | PathLike):
        source = read_table(source, encoding=encoding)
        if source.columns[0] not in q.items and (q.named or source.shape[1] > len(q.items)):
            source = source.set_index(source.columns[0])
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    numbers, words = _split_codes(missing)
    unused: tuple[str, ...] = ()
    if isinstance(source, pd.DataFrame):
        ids = source.index
        if not ids.is_unique:
            raise DataError(
                f"The id {ids[ids.duplicated()].tolist()[0]!r} stands on more than one row. "
                "Give each examinee an id of their own."
            )
        items, places = _match_columns(source.columns, q)
        columns: Any = [source.iloc[:, place] for place in places]
        unused = tuple(map(str, source.columns.delete(places)))
        blocks = [_as_numbers(column, words) for column in columns]
    else:
        array = _as_matrix(source, len(q.items))
        ids, items, columns = pd.RangeIndex(len(array)), q.items, array.T
        blocks = (
            [array]
            if array.dtype in _PACKED_AS_THEY_ARE
            else [_as_numbers(pd.Series(c), words) for c in columns]
        )
    planes, stray = _core.pack(blocks, numbers, thread_count(threads))
    if stray:
        row, item = stray
        value = pd.Series(columns[item]).iloc[[row]].tolist()[0]
        raise DataError(
            f"Item {items[item]!r} holds {value!r} for examinee {ids[[row]].tolist()[0]!r}; "
            "scores must be 0 or 1. "
            f"If that code means not given, pass missing={value!r}."
        )
    return Responses(ids, items, frozen(planes), unused)


def _split_codes(missing: Codes) -> tuple[list[float], list[str]]:
    if missing is None:
        return [], []
    codes = [missing] if isinstance(missing, str) or not isinstance(missing, Iterable) else list(missing)
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().astype(float).tolist()
    if 0 in numbers or 1 in numbers:
        raise DataError(f"missing={missing!r} includes 0 or 1, which are scores. List only the other codes.")
    return numbers, [code for code in codes if isinstance(code, str)]


def _as_matrix(source: Any, n_items: int) -> NDArray[Any]:
    try:
        array = np.atleast_2d(
            np.ma.filled(source.astype(float), np.nan) if np.ma.isMaskedArray(source) else source
        )
    except ValueError:
        raise DataError(
            "The rows of the responses differ in length. Use NaN for an answer not given."
        ) from None
    if array.ndim != 2 or array.shape[1] != n_items:
        raise DataError(
            f"The responses have shape {array.shape}, but the Q-matrix has {n_items} items. "
            "Responses need a row "
            "per examinee and a column per item, and the Q-matrix a row per item."
        )
    return array


def _match_columns(columns: "pd.Index[Any]", q: QMatrix) -> tuple[tuple[str, ...], Sequence[int]]:
    names = [str(column) for column in columns]
    unnamed = columns.equals(pd.RangeIndex(len(columns)))
    if not set(q.items) <= set(names) and (unnamed or not q.named):
        _as_matrix(np.empty((0, len(names))), len(q.items))
        return q.items if unnamed else tuple(names), range(len(names))
    places = {name: place for place, name in enumerate(names)}
    if absent := [item for item in q.items if item not in places]:
        hint = (
            " The Q-matrix looks transposed: it needs a row per item." if set(q.skills) <= set(names) else ""
        )
        raise DataError(
            f"The responses have no column for item {listing(map(repr, absent))} of the Q-matrix."
            f"{hint or suggestion(absent[0], set(names) - set(q.items))}"
        )
    if len(places) < len(names) and (twice := [item for item in q.items if names.count(item) > 1]):
        raise DataError(f"The responses have two columns named {twice[0]!r}. Keep one.")
    return q.items, [places[item] for item in q.items]


def _as_numbers(column: "pd.Series[Any]", missing_words: list[str]) -> NDArray[Any]:
    """NaN stands for not given, and infinity for a value that is no number."""
    if isinstance(column.dtype, np.dtype) and column.dtype in _PACKED_AS_THEY_ARE:
        return column.to_numpy()
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, values = pd.factorize(column)
    text = pd.Series(np.asarray(values, dtype=object))
    numbers = (
        pd.to_numeric(text, errors="coerce")
        .astype(float)
        .fillna(np.inf)
        .mask(text.isin(["", *missing_words]))
    )
    return np.append(numbers.to_numpy(), np.nan)[codes]
