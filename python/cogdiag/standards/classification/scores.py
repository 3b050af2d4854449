"""Totals, a frequency table or item scores, reduced to a score distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cogdiag.errors import DataError
from cogdiag.model.levels import SCORE_DECIMALS, Blanks, Levels, checked_range, checked_weights
from cogdiag.standards.sheet import Floats, Sheet

Scores = ArrayLike | pd.DataFrame | Mapping[float, float]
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
    totals, frequencies = totals_and_weights(scores, weights)
    if np.ndim(totals) == 2:
        return _from_responses(pd.DataFrame(totals), cuts, limits, frequencies, blanks)
    return _count(totals, frequencies, limits)


def totals_and_weights(scores: Scores, weights: ArrayLike | None) -> tuple[Any, Floats | None]:
    """A frequency table as scores with weights; anything else as it is, with its weights checked."""
    if isinstance(scores, Mapping):
        table = list(scores), list(scores.values())
    elif isinstance(scores, pd.Series) and scores.name in ("count", "proportion", "frequency"):
        table = list(scores.index), list(scores)
    elif isinstance(scores, pd.DataFrame) and scores.shape[1] <= 2 and _has_frequencies(scores):
        sheet = Sheet.read(scores, "frequency table")
        score, frequency = (sheet.filled_numbers(sheet.column(name)) for name in ("score", "frequency"))
        table = list(score), list(frequency)
    else:
        totals: Any = scores if isinstance(scores, pd.Series | pd.DataFrame) else np.asarray(scores)
        if totals.ndim not in (1, 2):
            raise DataError(
                f"scores is {scores!r}; give totals, a frequency table or a table of item scores."
            )
        return totals, checked_weights(weights, totals)
    if weights is not None:
        raise DataError("A frequency table is already weighted; leave out weights.")
    return np.array(table[0]), checked_weights(table[1], table[0])


def _has_frequencies(table: pd.DataFrame) -> bool:
    return Sheet(table, "").find("frequency") is not None


def _from_responses(
    responses: pd.DataFrame,
    cuts: Cuts,
    limits: tuple[float, float] | None,
    weights: Floats | None,
    blanks: Blanks | None,
) -> Distribution:
    count = responses.shape[1]
    if count < 2:
        raise DataError(
            "A table of item scores needs two items or more. Pass totals as a single column or list."
        )
    if isinstance(cuts, Levels) and cuts.items:
        form = cuts
    else:
        # Without a form, a range wider than the number of items says only that some item gives more than 1.
        top = 1.0 if limits is None or limits[1] <= count else limits[1]
        form = Levels(("low", "high"), (top,), (0, top * count), tuple(responses.columns), (top,) * count)
    by_position = isinstance(responses.columns, pd.RangeIndex)
    items = form.item_scores(responses.to_numpy() if by_position else responses, blanks=blanks).to_numpy()
    totals = items.sum(axis=1)
    whole = ~np.isnan(totals)
    if not whole.all():
        items, totals, weights = items[whole], totals[whole], None if weights is None else weights[whole]
    distribution = _count(totals, weights, limits or form.score_range)
    within = sum(
        np.average((item - np.average(item, weights=weights)) ** 2, weights=weights) for item in items.T
    )
    alpha = items.shape[1] / (items.shape[1] - 1) * (1 - within / distribution.variance)
    return replace(distribution, alpha=float(alpha), left_out=int((~whole).sum()))


def _count(totals: Any, weights: Floats | None, limits: tuple[float, float] | None) -> Distribution:
    scores = np.asarray(totals)
    if scores.dtype.kind not in "iuf":
        scores = pd.to_numeric(pd.Series(scores), errors="coerce").to_numpy(np.float64, na_value=np.nan)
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
    values = np.ravel(cuts).tolist()
    return Levels(tuple(str(number + 1) for number in range(len(values) + 1)), tuple(values), score_range)
