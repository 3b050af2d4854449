"""A test form, and examinees' raw scores on it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cogdiag.arrays import Floats
from cogdiag.data.coding import NOT_GIVEN, RIGHT
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import Responses, read_responses
from cogdiag.data.tables import FilePath, as_matrix, is_array, read_table
from cogdiag.errors import DataError, require_choice, suggestion

Blanks = Literal["wrong", "not_given"]
ItemScores: TypeAlias = pd.DataFrame | Responses | FilePath | ArrayLike

WHICH_BLANKS = (
    "Levels rest on totals, so set blanks to 'wrong' if the items were given and left unanswered, "
    "or to 'not_given', which leaves those examinees without a level."
)

# A sum of decimals can land just beside the whole number that it stands for.
SCORE_DECIMALS = 9
SLACK = 10.0**-SCORE_DECIMALS

# For the words in the reader's messages that need explaining where there is no model.
_GLOSSES = {
    "Q-matrix": "Here the Q-matrix is the list of items behind the cuts, which hold for their own form only.",
    "missing=": "In Python those are options of read_responses, whose result will do here.",
}
_RIGHT_IN_BYTE = (np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3) == RIGHT


@dataclass(frozen=True)
class Form:
    """Items, with the highest score and the weight of each."""

    items: tuple[str, ...]
    maxima: tuple[float, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, items: Iterable[Hashable], maxima: ArrayLike = 1, weights: ArrayLike = 1) -> "Form":
        names = tuple(map(str, items))
        return cls(names, *(tuple(np.full(len(names), each, float).tolist()) for each in (maxima, weights)))

    @property
    def top(self) -> float:
        return round(float(np.dot(self.maxima, self.weights)), SCORE_DECIMALS)

    def check_items(self, items: Iterable[Hashable]) -> None:
        """Refuse a set of items that lacks any of this form's."""
        given = set(map(str, items))
        if absent := [item for item in self.items if item not in given]:
            raise DataError(
                f"The cuts were set on a form of {len(self.items)} items, and {len(absent)} of them are not "
                f"here, such as {absent[0]!r}.{suggestion(absent[0], given.difference(self.items))} "
                "A raw cut holds for its own form only: set or equate cuts for this one."
            )

    def check_tops(self, partial_credit: Mapping[str, int]) -> None:
        """Refuse items that have other top scores. Those that are not listed are right/wrong."""
        for item, maximum in zip(self.items, self.maxima, strict=True):
            if (top := partial_credit.get(item, 1)) != maximum:
                raise DataError(
                    f"Item {item!r} runs from 0 to {top}, but the cuts were set with a top score of "
                    f"{maximum:g} for it. Correct partial_credit, or set the cuts with the right top scores: "
                    "the scale of the extended Angoff method, a bookmark's steps, or the levels' item_maxima."
                )

    def read(self, source: Any, **reading: Any) -> Responses | pd.DataFrame:
        """Packed where the scores must be whole numbers, and otherwise a column for each item."""
        if isinstance(source, pd.Series):
            source = source.to_frame().T
        elif is_array(source):
            source = as_matrix(source, "the responses")
            if source.shape[1] != len(self.items):
                raise DataError(
                    f"The responses have shape {source.shape}, but the cuts were set on a form of "
                    f"{len(self.items)} items. Give one column for each of them, or use classify for totals."
                )
        if isinstance(source, pd.DataFrame):
            self.check_items((source := source.rename(columns=str)).columns)
        if set(self.maxima) == {1} or reading.keys() - {"encoding"}:
            tops = {item: int(top) for item, top in zip(self.items, self.maxima, strict=True) if top > 1}
            q = QMatrix(self.items, ("any",), (1,) * len(self.items)).declaring(tops)
            try:
                return read_responses(source, q, **reading)
            except DataError as error:
                glosses = (gloss for word, gloss in _GLOSSES.items() if word in str(error))
                raise DataError(" ".join([str(error), *glosses])) from None
        if isinstance(source, str | PathLike):
            table = read_table(source, expected=self.items, **reading)
            return self.read(table if table.columns[0] in self.items else table.set_index(table.columns[0]))
        if isinstance(source, np.ndarray):
            return pd.DataFrame(source, columns=list(self.items))
        cells = pd.DataFrame(source)[list(self.items)]
        if cells.columns.has_duplicates:
            raise DataError(
                f"Item {cells.columns[cells.columns.duplicated()][0]!r} has two columns. Keep one."
            )
        return cells

    def mark(self, source: ItemScores, blanks: Blanks | None) -> "Marked":
        """The examinees' totals. Someone with no answers has none, whatever the blanks are."""
        if blanks is not None:
            require_choice("blanks", blanks, get_args(Blanks))
        read = source if isinstance(source, Responses) else self.read(source)
        scores = _Packed(self, read) if isinstance(read, Responses) else _Numbers(self, read)
        totals = scores.totals()
        if not scores.complete:
            gaps = sum(scores.blanks(), np.zeros(len(totals), np.int16))
            absent = (gaps == len(self.items)) | scores.unanswered
            if blanks is None and (doubtful := (gaps > 0) & ~absent).any():
                row = int(doubtful.argmax())
                item = next(
                    item for item, blank in zip(self.items, scores.blanks(), strict=True) if blank[row]
                )
                raise DataError(
                    f"Examinee {str(scores.ids[row])!r} has a blank on item {item!r}. {WHICH_BLANKS}"
                )
            totals[absent if blanks == "wrong" else absent | (gaps > 0)] = np.nan
        return Marked(self, pd.Series(totals, scores.ids, name="total", copy=False), scores)


@dataclass(frozen=True, eq=False)
class Marked:
    """Examinees' totals, with the item scores behind them. Item statistics cover those who have a total."""

    form: Form
    totals: "pd.Series[float]"
    _scores: "_Packed | _Numbers"

    def _moments(self, weights: Floats | None) -> Floats:
        counted = ~np.isnan(self.totals.to_numpy()) * (1.0 if weights is None else weights)
        if not counted.any():
            raise DataError("No examinee has a total on the whole form, so nothing can be said of its items.")
        return self._scores.power_sums(counted) / float(counted.sum())

    def p_values(self, weights: Floats | None) -> Floats:
        """Each item's mean score as a share of its maximum."""
        return np.asarray(self._moments(weights)[0] / self.form.maxima)

    def item_variance(self, weights: Floats | None) -> float:
        """The sum of the variances of the weighted item scores."""
        means, squares = self._moments(weights)
        return float(np.square(self.form.weights) @ (squares - means**2))


class _Packed:
    """Packed answers, in which an item that was not reached is wrong and no blank."""

    def __init__(self, form: Form, responses: Responses) -> None:
        form.check_items(responses.chains)
        form.check_tops(responses.partial_credit)
        self.responses, self.ids, self.weights = responses, responses.ids, form.weights
        self.chains = [responses.chains[item] for item in form.items]
        self.complete = bool((responses.counts[0] == len(responses.chains)).all())
        self.unanswered = responses.counts[0] == 0

    def blanks(self) -> Iterator[NDArray[np.bool_]]:
        return (self.responses.answers_to(rows.start) == NOT_GIVEN for rows in self.chains)

    def totals(self) -> Floats:
        if self.weights == (1,) * len(self.responses.chains):
            return self.responses.counts[1].astype(float)
        points = map(self.responses.points_on, self.chains)
        return sum(map(np.multiply, self.weights, points), np.zeros(len(self.ids)))

    def power_sums(self, weights: Floats) -> Floats:
        """Each item's sum of scores, and of their squares."""
        by_byte = np.array([np.bincount(plane, weights, 256) for plane in self.responses.planes])
        passed = (by_byte @ _RIGHT_IN_BYTE).ravel()
        # Passing step h adds 1 to the score, and 2h - 1 to its square.
        return np.transpose(
            [(passed[rows].sum(), passed[rows] @ np.arange(1, 2 * len(rows), 2)) for rows in self.chains]
        )


class _Numbers:
    """Item scores that need not be whole."""

    unanswered = False

    def __init__(self, form: Form, cells: pd.DataFrame) -> None:
        scores = np.array(
            [checked_scores(cells[item], 0, top) for item, top in zip(form.items, form.maxima, strict=True)]
        )
        self.ids, self.weights, self.blank = cells.index, form.weights, np.isnan(scores)
        self.complete = not self.blank.any()
        self.scores = np.nan_to_num(scores, copy=False)

    def blanks(self) -> Iterator[NDArray[np.bool_]]:
        yield from self.blank

    def totals(self) -> Floats:
        return np.asarray(np.einsum("j,jn->n", self.weights, self.scores))

    def power_sums(self, weights: Floats) -> Floats:
        scores = self.scores
        return np.array(
            [np.einsum("jn,n", scores, weights), np.einsum("jn,jn,n->j", scores, scores, weights)]
        )


def as_totals(totals: ArrayLike) -> "pd.Series[Any]":
    if np.ndim(totals) > 1:
        raise DataError(
            "Give one total per examinee. For item scores, levels.totals(responses) adds them up."
        )
    return pd.Series(totals, name="total", copy=False)


def checked_scores(cells: "pd.Series[Any]", low: float, high: float) -> Floats:
    """Numbers from `low` to `high`, with NaN for a blank."""
    if cells.dtype.kind in "biuf":
        scores = cells.to_numpy(np.float64, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(cells)
        scores = np.append(pd.to_numeric(np.asarray(distinct, object), errors="coerce"), np.nan)[codes]
    outside = np.flatnonzero(~((scores >= low - SLACK) & (scores <= high + SLACK)))
    if len(outside) and len(bad := cells.iloc[outside].dropna().loc[lambda rest: rest != ""]):
        raise DataError(
            f"Examinee {str(bad.index[0])!r} has {bad.iloc[0]} in {cells.name!r}; scores there are from "
            f"{low:g} to {high:g}. Correct it, or leave it blank if it stands for no answer."
        )
    return scores
