"""Totals, a frequency table or item scores, reduced to a score distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cogdiag.arrays import Floats
from cogdiag.data.responses import Responses
from cogdiag.data.tables import FilePath
from cogdiag.data.weights import checked_weights
from cogdiag.errors import DataError
from cogdiag.model.form import SCORE_DECIMALS, SLACK, Blanks, Form, Marked
from cogdiag.model.levels import Levels, checked_range
from cogdiag.standards.sheet import Sheet


class HasLevels(Protocol):
    """Such as a panel."""

    @property
    def levels(self) -> Levels: ...


Scores = ArrayLike | pd.DataFrame | Responses | FilePath | Mapping[float, float]
Cuts = Levels | HasLevels | ArrayLike | pd.DataFrame | Mapping[str, float]

_MOST_BINS = 1 << 20


@dataclass(frozen=True)
class Distribution:
    """The distinct scores in order, with their shares, and what item scores tell besides."""

    values: Floats
    shares: Floats
    examinees: float
    score_range: tuple[float, float] | None
    alpha: float | None = None
    left_out: int = 0

    @property
    def mean(self) -> float:
        return float(self.shares @ self.values)

    @property
    def variance(self) -> float:
        return float(self.shares @ (self.values - self.mean) ** 2)

    def step(self, low: float, high: float) -> float:
        """The distance between neighbouring possible scores; 0 for continuous scores."""
        gaps = np.diff(np.concatenate([[low], self.values, [high]]))
        gaps = gaps[gaps > SLACK]
        # The smallest gap finds steps such as 1/3; the common divisor, those that no two scores are apart.
        for step in gaps.min(), np.gcd.reduce(np.rint(gaps * 1e6).astype(np.int64)) / 1e6:
            if step > 1e-5 and np.abs(gaps / step - np.rint(gaps / step)).max() < 1e-4:
                return float((high - low) / round((high - low) / step))
        return 0.0


@dataclass(frozen=True, eq=False)
class Sample:
    """Examinees' totals, or the scores of a frequency table, with their weights."""

    totals: Any
    weights: Floats | None
    marked: Marked | None = None
    """If the totals were added up from item scores."""


def read_sample(
    scores: Scores,
    levels: Levels | None,
    weights: ArrayLike | None,
    blanks: Blanks | None,
    top: float | None = None,
) -> Sample:
    """Scores in whichever shape they come. Without levels that list their items, every column is one."""
    items = levels.items if levels else ()
    if (table := _frequency_table(scores)) is not None:
        if weights is not None:
            raise DataError("A frequency table is already weighted; leave out weights.")
        return Sample(np.array(table[0]), checked_weights(table[1], pd.RangeIndex(len(table[0]))))
    given: Any = scores
    if not isinstance(given, pd.Series | pd.DataFrame | Responses | str | PathLike):
        given = np.asarray(given)
    elif isinstance(given, pd.DataFrame) and given.shape[1] == 1 and len(items) != 1:
        given = given.iloc[:, 0]
    marked = None
    if (dimensions := getattr(given, "ndim", 2)) == 2:
        marked = (levels.form if levels and items else _form_of(given, top)).mark(given, blanks)
    elif dimensions != 1:
        raise DataError(f"scores is {scores!r}; give totals, a frequency table or a table of item scores.")
    totals = marked.totals if marked else given
    if weights is None:
        return Sample(totals, None, marked)
    if isinstance(weights, str):
        columns = given.carried if isinstance(given, Responses) else given
        if not isinstance(columns, pd.DataFrame) or weights not in columns:
            raise DataError(
                f"The scores have no column {weights!r}. Give a weight for each examinee, or pass "
                f"read_responses(..., carry={weights!r})."
            )
        weights = columns[weights]
    return Sample(totals, checked_weights(weights, pd.Series(totals, copy=False).index), marked)


def _frequency_table(scores: Scores) -> tuple[Any, Any] | None:
    if isinstance(scores, Mapping):
        return list(scores), list(scores.values())
    if isinstance(scores, pd.Series) and scores.name in ("count", "proportion", "frequency"):
        return list(scores.index), list(scores)
    if isinstance(scores, pd.DataFrame) and None not in map(Sheet(scores, "").find, ("score", "frequency")):
        sheet = Sheet.read(scores, "frequency table")
        return sheet.filled_numbers(sheet.column("score")), sheet.filled_numbers(sheet.column("frequency"))
    return None


def _form_of(responses: Any, top: float | None) -> Form:
    """A form on which every column is an item."""
    if isinstance(responses, str | PathLike):
        raise DataError(
            "A file of item scores needs Levels that list their items, to tell them from the ids."
        )
    if isinstance(responses, Responses):
        return Form.of(responses.chains, responses.tops)
    items = pd.DataFrame(responses[:0]).columns
    # A range wider than the number of items says only that some item gives more than 1.
    return Form.of(items, top if top is not None and top > len(items) else 1)


def read_scores(
    scores: Scores,
    cuts: Cuts,
    score_range: Sequence[float] | None,
    weights: ArrayLike | None,
    blanks: Blanks | None,
) -> Distribution:
    """The distribution of the scores, with coefficient alpha if they are item scores."""
    limits, levels = None if score_range is None else checked_range(score_range), _own_levels(cuts)
    if levels:
        if limits not in (None, levels.score_range):
            raise DataError(
                f"score_range is {limits}, but the levels were set on {levels.score_range}; leave it out."
            )
        limits = levels.score_range
    sample = read_sample(scores, levels, weights, blanks, limits[1] if limits else None)
    if (marked := sample.marked) is None:
        return _count(sample.totals, sample.weights, limits)
    if (count := len(marked.form.items)) < 2:
        raise DataError("Item scores need two items or more. Pass totals as a Series or a list.")
    totals, sizes = marked.totals.to_numpy(), sample.weights
    if left_out := int((without := np.isnan(totals)).sum()):
        totals, sizes = totals[~without], None if sizes is None else sizes[~without]
    distribution = _count(totals, sizes, limits or (0.0, marked.form.top))
    alpha = count / (count - 1) * (1 - marked.item_variance(sample.weights) / distribution.variance)
    return replace(distribution, alpha=alpha, left_out=left_out)


def _own_levels(cuts: Cuts) -> Levels | None:
    """`Levels` themselves, or those of a panel."""
    levels = cuts if isinstance(cuts, pd.Series | pd.DataFrame) else getattr(cuts, "levels", cuts)
    return levels if isinstance(levels, Levels) else None


def _count(totals: Any, weights: Floats | None, limits: tuple[float, float] | None) -> Distribution:
    scores = np.asarray(totals)
    if scores.dtype.kind not in "iuf":
        scores = pd.to_numeric(pd.Series(scores), errors="coerce").to_numpy(float, na_value=np.nan)
    if not len(scores):
        raise DataError("There are no scores to classify.")
    values, frequencies = _tally(scores, weights)
    low, high = limits or (-1e300, 1e300)
    if len(values) and not low - SLACK <= values[0] <= values[-1] <= high + SLACK:
        row = int(pd.Series(scores, dtype=float).between(low - SLACK, high + SLACK).argmin())
        advice = (
            "Leave out examinees who have no total."
            if np.isnan(scores[row])
            else f"It lies outside score_range, {low:g} to {high:g}: correct one or the other."
        )
        cells = pd.Series(totals)
        raise DataError(f"The score at {str(cells.index[row])!r} is {cells.iloc[row]}. {advice}")
    if len(values) < 2:
        raise DataError("The scores do not vary, so nothing can be said of their reliability.")
    examinees = float(frequencies.sum())
    return Distribution(values, frequencies / examinees, examinees, limits)


def _tally(scores: NDArray[Any], weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct scores in order, NaN last, and their frequencies."""
    with np.errstate(invalid="ignore"):
        whole = scores.astype(np.intp, copy=False)
    # Seen as unsigned, a negative score is huge, so one pass checks both ends.
    if whole.view(np.uintp).max() < _MOST_BINS and (scores.dtype.kind != "f" or (whole == scores).all()):
        frequencies = np.bincount(whole, weights)
        values = np.arange(float(len(frequencies)))
    else:
        if weights is None:
            values, frequencies = np.unique(scores, return_counts=True)
        else:
            codes, values = pd.factorize(scores, sort=True, use_na_sentinel=False)
            frequencies = np.bincount(codes, weights)
        values = values.astype(float).round(SCORE_DECIMALS)
    seen = frequencies > 0
    return values[seen], frequencies[seen].astype(float)


def read_cuts(cuts: Any, score_range: tuple[float, float]) -> Levels:
    """Cuts as levels. Labelled cuts lend their names to the levels that they open; others are numbered."""
    if levels := _own_levels(cuts):
        return levels
    if isinstance(cuts, pd.DataFrame):
        cuts = cuts[Sheet(cuts, "the cuts").column("cut")]
    if isinstance(cuts, Mapping) or (
        isinstance(cuts, pd.Series) and not isinstance(cuts.index, pd.RangeIndex)
    ):
        named = dict(cuts.items())
        return Levels(
            (f"below {next(iter(named), '')}", *map(str, named)), tuple(named.values()), score_range
        )
    if not np.isscalar(cuts) and np.ndim(cuts) != 1:
        raise DataError(f"cuts is a {type(cuts).__name__}; give a list of scores, Levels, or a panel.")
    values = np.ravel(cuts).tolist()
    return Levels(tuple(str(number + 1) for number in range(len(values) + 1)), tuple(values), score_range)
