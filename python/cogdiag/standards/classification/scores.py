"""Totals, a frequency table or item scores, reduced to a score distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cogdiag.arrays import Floats
from cogdiag.data.responses import Responses
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError
from cogdiag.model.levels import (
    SCORE_DECIMALS,
    Blanks,
    Levels,
    as_numbers,
    checked_range,
    checked_weights,
    read_item_scores,
)
from cogdiag.standards.sheet import Sheet

Scores = ArrayLike | pd.DataFrame | Responses | FilePath | Mapping[float, float]
Cuts = Levels | ArrayLike | pd.DataFrame | Mapping[str, float]

_MOST_BINS = 1 << 20
_SLACK = 10.0**-SCORE_DECIMALS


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
        gaps = gaps[gaps > _SLACK]
        # The smallest gap finds steps such as 1/3; the common divisor, those that no two scores are apart.
        for step in gaps.min(), np.gcd.reduce(np.rint(gaps * 1e6).astype(np.int64)) / 1e6:
            if step > 1e-5 and np.abs(gaps / step - np.rint(gaps / step)).max() < 1e-4:
                return float((high - low) / round((high - low) / step))
        return 0.0


def read_scores(
    scores: Scores,
    cuts: Cuts,
    score_range: Sequence[float] | None,
    weights: ArrayLike | None,
    blanks: Blanks | None,
) -> Distribution:
    """The distribution of the scores, in whichever shape they come."""
    limits = None if score_range is None else checked_range(score_range)
    if isinstance(cuts, Levels):
        if limits not in (None, cuts.score_range):
            raise DataError(
                f"score_range is {limits}, but the levels were set on {cuts.score_range}; leave it out."
            )
        limits = cuts.score_range
    totals, frequencies = totals_and_weights(scores, weights, cuts.items if isinstance(cuts, Levels) else ())
    if are_item_scores(totals):
        return _from_responses(totals, cuts, limits, frequencies, blanks)
    return _count(totals, frequencies, limits)


def totals_and_weights(
    scores: Scores, weights: ArrayLike | None, items: Sequence[str]
) -> tuple[Any, Floats | None]:
    """A frequency table as scores with weights; anything else as it is, with its weights checked."""
    if isinstance(scores, str | PathLike):
        if not items:
            raise DataError(
                "A file of item scores needs Levels that list their items, to tell them from the ids."
            )
        scores = read_item_scores(scores, items)
    if isinstance(scores, Mapping):
        table = list(scores), list(scores.values())
    elif isinstance(scores, pd.Series) and scores.name in ("count", "proportion", "frequency"):
        table = list(scores.index), list(scores)
    elif isinstance(scores, pd.DataFrame) and _has_frequencies(scores):
        sheet = Sheet.read(scores, "frequency table")
        score, frequency = (sheet.filled_numbers(sheet.column(name)) for name in ("score", "frequency"))
        table = list(score), list(frequency)
    else:
        totals: Any = (
            scores if isinstance(scores, pd.Series | pd.DataFrame | Responses) else np.asarray(scores)
        )
        if isinstance(totals, pd.DataFrame) and totals.shape[1] == 1 and len(items) != 1:
            totals = totals.iloc[:, 0]
        if not are_item_scores(totals) and totals.ndim != 1:
            raise DataError(
                f"scores is {scores!r}; give totals, a frequency table or a table of item scores."
            )
        return totals, checked_weights(weights, totals)
    if weights is not None:
        raise DataError("A frequency table is already weighted; leave out weights.")
    return np.array(table[0]), checked_weights(table[1], table[0])


def _has_frequencies(table: pd.DataFrame) -> bool:
    return None not in map(Sheet(table, "").find, ("score", "frequency"))


def are_item_scores(scores: Any) -> bool:
    return isinstance(scores, Responses) or np.ndim(scores) == 2


def _from_responses(
    responses: Any,
    cuts: Cuts,
    limits: tuple[float, float] | None,
    weights: Floats | None,
    blanks: Blanks | None,
) -> Distribution:
    form = cuts if isinstance(cuts, Levels) and cuts.items else _form_of(responses, limits)
    if (count := len(form.items)) < 2:
        raise DataError("Item scores need two items or more. Pass totals as a Series or a list.")
    totals = form.totals(responses, blanks=blanks).to_numpy()
    whole = ~np.isnan(totals)
    distribution = _count(
        totals[whole], None if weights is None else weights[whole], limits or form.score_range
    )
    shares, within = whole * (1.0 if weights is None else weights) / distribution.examinees, 0.0
    for item in form.item_scores(responses):
        scores = item.fillna(0).to_numpy()
        within += float(shares @ scores**2 - (shares @ scores) ** 2)
    alpha = count / (count - 1) * (1 - within / distribution.variance)
    return replace(distribution, alpha=float(alpha), left_out=int((~whole).sum()))


def _form_of(responses: Any, limits: tuple[float, float] | None) -> Levels:
    """A form on which every column is an item."""
    items = (
        responses.items if isinstance(responses, Responses) else tuple(pd.DataFrame(responses[:0]).columns)
    )
    # A range wider than the number of items says only that some item gives more than 1.
    top = 1.0 if limits is None or limits[1] <= len(items) else limits[1]
    return Levels(("low", "high"), (top,), (0, top * len(items)), items, (top,) * len(items))


def _count(totals: Any, weights: Floats | None, limits: tuple[float, float] | None) -> Distribution:
    scores = np.asarray(totals)
    if scores.dtype.kind not in "iuf":
        scores = as_numbers(pd.Series(scores))
    if not len(scores):
        raise DataError("There are no scores to classify.")
    values, frequencies = _tally(scores, weights)
    low, high = limits or (-1e300, 1e300)
    if len(values) and not low - _SLACK <= values[0] <= values[-1] <= high + _SLACK:
        row = int(pd.Series(scores, dtype=float).between(low - _SLACK, high + _SLACK).argmin())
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


def read_cuts(cuts: Cuts, score_range: tuple[float, float]) -> Levels:
    """Cuts as levels. Labelled cuts lend their names to the levels that they open; others are numbered."""
    if isinstance(cuts, Levels):
        return cuts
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
        raise DataError(
            f"cuts is a {type(cuts).__name__}; give a list of scores, or Levels such as panel.levels."
        )
    values = np.ravel(cuts).tolist()
    return Levels(tuple(str(number + 1) for number in range(len(values) + 1)), tuple(values), score_range)
