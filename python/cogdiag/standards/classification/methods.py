"""Livingston-Lewis and Hanson-Brennan: binomial errors around beta-distributed true scores."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from cogdiag.arrays import Floats
from cogdiag.display import counted
from cogdiag.errors import DataError, require_choice
from cogdiag.model.form import SCORE_DECIMALS, Blanks
from cogdiag.model.levels import Levels
from cogdiag.standards.classification.result import Classification, indices
from cogdiag.standards.classification.scores import Cuts, Distribution, Scores, read_cuts, read_scores
from cogdiag.standards.classification.true_scores import fit_true_scores, true_moments

Convention = Literal["half_point", "bbclass"]

_SHORTEST = 4  # four moments need four items
_LONGEST = 100_000


def livingston_lewis(
    scores: Scores,
    cuts: Cuts,
    *,
    reliability: float | None = None,
    score_range: Sequence[float] | None = None,
    weights: ArrayLike | None = None,
    true_cuts: ArrayLike | None = None,
    convention: Convention = "half_point",
    step: float | None = None,
    adjusted: bool = True,
    blanks: Blanks | None = None,
) -> Classification:
    """The accuracy and consistency of levels on any kind of score (Livingston & Lewis, 1995).

    Parameters
    ----------
    scores
        One total per examinee; a frequency table (a mapping, the result of ``value_counts()``, or a
        DataFrame of ``score`` and ``frequency``); or item scores, with a row per examinee.
    cuts
        Rising cuts, a mapping from level to cut, `Levels`, or a panel. A score on a cut belongs to the
        upper level.
    reliability
        Of the totals. For item scores the default is coefficient alpha.
    score_range
        The lowest and highest possible score. `Levels` and right/wrong item scores bring their own.
    weights
        A weight or a frequency for each score, or the name of a column beside the item scores.
    true_cuts
        Cuts for the true scores, on the score scale, such as unrounded Angoff means. The default is ``cuts``.
    convention
        ``"half_point"`` puts the boundary half a step below the lowest passing score. ``"bbclass"`` puts it
        on the cut, and lets ``score_range`` default to the observed extremes, as BB-CLASS does.
    step
        The distance between possible scores, or 0 for continuous ones. By default it is read off the scores.
    adjusted
        Whether the tables are scaled to the observed share of each level.
    blanks
        What blanks among item scores are: ``"wrong"``, or ``"not_given"``, which leaves the examinee out.

    Returns
    -------
    Classification
        The indices overall, by level and by cut, with the tables behind them.
    """
    require_choice("convention", convention, get_args(Convention))
    observed = read_scores(scores, cuts, score_range, weights, blanks)
    extremes = (observed.values[0], observed.values[-1]) if convention == "bbclass" else None
    levels = read_cuts(cuts, _required_range(observed.score_range or extremes))
    low, high = levels.score_range
    reliability = _checked_reliability(reliability, observed)
    if reliability is None:
        raise DataError("Totals do not tell their reliability. Give reliability, or pass the item scores.")
    mean, variance = observed.mean, observed.variance
    effective_length = ((mean - low) * (high - mean) - reliability * variance) / (
        variance * (1 - reliability)
    )
    length = floor(effective_length + 0.5)
    if not _SHORTEST <= length <= _LONGEST:
        raise DataError(
            f"At reliability {reliability:g}, these scores act like a test of {effective_length:.1f} items, "
            f"and the method takes {_SHORTEST} to {_LONGEST:,}. Check the reliability and score_range."
        )
    boundaries = np.array(levels.cuts)
    if convention == "half_point":
        step = observed.step(low, high) if step is None else step
        if not 0 <= step < high - low:
            raise DataError(f"step is {step}; give the distance between possible scores, or 0 if continuous.")
        if step:
            boundaries = low + step * (np.ceil(((boundaries - low) / step).round(6)) - 0.5)
    errors = _Errors(length, length * (boundaries - low) / (high - low), 0.0)
    return _classify(
        "Livingston-Lewis", observed, levels, true_cuts, errors, adjusted, reliability, effective_length
    )


def hanson_brennan(
    scores: Scores,
    cuts: Cuts,
    *,
    reliability: float | None = None,
    score_range: Sequence[float] | None = None,
    weights: ArrayLike | None = None,
    true_cuts: ArrayLike | None = None,
    adjusted: bool = True,
    blanks: Blanks | None = None,
) -> Classification:
    """The accuracy and consistency of levels on a count of right answers (Hanson & Brennan, 1990).

    Parameters
    ----------
    scores, cuts, weights, true_cuts, adjusted, blanks
        As for `livingston_lewis`.
    reliability
        It sets Lord's k. Totals without one get plain binomial errors (k = 0).
    score_range
        From 0 to the number of items.

    Returns
    -------
    Classification
        The indices overall, by level and by cut, with the tables behind them.
    """
    observed = read_scores(scores, cuts, score_range, weights, blanks)
    levels = read_cuts(cuts, _required_range(observed.score_range))
    low, n = levels.score_range
    if (
        low != 0
        or n % 1
        or n < _SHORTEST
        or (observed.values % 1).any()
        or levels.item_maxima
        or levels.item_weights
    ):
        raise DataError(
            f"Hanson-Brennan needs a count of right answers on {_SHORTEST} or more right/wrong items, "
            f"and these scores, from {low:g} to {n:g}, are not one. Use Livingston-Lewis."
        )
    reliability, lords_k = _checked_reliability(reliability, observed), 0.0
    if reliability is not None:
        spread, variance = observed.mean * (n - observed.mean), observed.variance
        true_variance = reliability * variance
        lords_k = n * ((n - 1) * true_variance - n * variance + spread) / (2 * (spread - true_variance))
    errors = _Errors(int(n), np.ceil(np.round(levels.cuts, SCORE_DECIMALS)) - 0.5, lords_k)
    return _classify("Hanson-Brennan", observed, levels, true_cuts, errors, adjusted, reliability, n)


@dataclass(frozen=True)
class _Errors:
    """A binomial score with Lord's correction, where score i covers i - 1/2 to i + 1/2."""

    length: int
    boundaries: Floats
    lords_k: float

    def level_probabilities(self, true: Floats) -> Floats:
        """The chance of each observed level (columns) at each true proportion (rows)."""
        below = np.ones((self.length + 1, len(self.boundaries) + 2))
        below[:, 0] = 0
        below[:, 1:-1] = (self.boundaries + 0.5 - np.arange(self.length + 1)[:, None]).clip(0, 1)
        shares = below[:, 1:] - below[:, :-1]  # of each score in each level
        chances = _binomial(self.length, true) @ shares
        if self.lords_k:
            curvature = _binomial(self.length - 2, true) @ np.diff(shares, 2, axis=0)
            chances -= (self.lords_k * true * (1 - true))[:, None] * curvature
        return chances


def _binomial(n: int, chance: Floats) -> Floats:
    """The probabilities of 0 to n successes (columns) at each chance (rows)."""
    successes, chance = np.arange(n + 1.0), chance.clip(1e-16, 1 - 1e-16)
    factorials = gammaln(successes + 1)
    counts = np.array([successes, n - successes, factorials[-1] - factorials - factorials[::-1]])
    logs = np.array([np.log(chance), np.log1p(-chance), np.ones(len(chance))]).T @ counts
    return np.asarray(np.exp(logs, out=logs))


def _classify(
    method: str,
    observed: Distribution,
    levels: Levels,
    true_cuts: ArrayLike | None,
    errors: _Errors,
    adjusted: bool,
    reliability: float | None,
    effective_length: float,
) -> Classification:
    low, high = levels.score_range
    true_bounds = (_checked_true_cuts(true_cuts, levels) - low) / (high - low)
    rescaled = errors.length * (observed.values - low) / (high - low)
    true_scores = fit_true_scores(true_moments(rescaled, observed.shares, errors.length, errors.lords_k))

    nodes, mass, starts = true_scores.quadrature(np.append(true_bounds, errors.boundaries / errors.length))
    true_level = np.repeat(np.searchsorted(true_bounds, starts, "right"), nodes.shape[1])
    chances = errors.level_probabilities(nodes.ravel())
    joint = mass.reshape(-1, 1) * chances
    accuracy, consistency = np.eye(len(levels.names))[true_level].T @ joint, chances.T @ joint

    doubts = _doubts(true_scores.moments_fitted, errors.lords_k, min(accuracy.min(), consistency.min()))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
    accuracy, consistency = accuracy.clip(0), consistency.clip(0)
    observed_level = np.searchsorted(np.round(levels.cuts, SCORE_DECIMALS), observed.values, "right")
    shares = np.bincount(observed_level, observed.shares, len(levels.names)).astype(float)
    accuracy, consistency = (
        _scaled(table, shares if adjusted else None) for table in (accuracy, consistency)
    )
    return Classification(
        **indices(accuracy, consistency),
        method=method,
        adjusted=adjusted,
        examinees=observed.examinees,
        reliability=reliability,
        effective_length=effective_length,
        length=errors.length,
        lords_k=errors.lords_k,
        true_scores=true_scores,
        notes=(*doubts, *_remarks(observed, levels, accuracy)),
        _standard=levels,
        _observed=shares,
        _accuracy=accuracy,
        _consistency=consistency,
    )


def _scaled(table: Floats, column_sums: Floats | None) -> Floats:
    """The table with those column sums, or else with a total of 1."""
    if column_sums is None:
        return table / float(table.sum())
    sums = table.sum(axis=0)
    if column_sums[sums == 0].any():
        raise DataError(
            f"Level {np.argmax((sums == 0) & (column_sums > 0)) + 1}, counted from the lowest, has "
            "examinees, but the fitted model gives it no chance. Check those scores, or pass adjusted=False."
        )
    return table / np.where(sums > 0, sums, 1) * column_sums


def _doubts(moments_fitted: int, lords_k: float, smallest_cell: float) -> list[str]:
    doubts = {
        "No beta distribution matches three moments of these scores, so the figures rest on their mean and "
        "variance alone.": moments_fitted == 2,
        f"Lord's k is {lords_k:.3g}, because the reliability is below KR-21. Check the reliability.": lords_k
        < -1e-9,
        f"Lord's approximation gave a share of {smallest_cell:.2g}, which was set to 0. "
        "Livingston-Lewis has no such fault.": smallest_cell < -1e-4,
    }
    return [doubt for doubt, holds in doubts.items() if holds]


def _remarks(observed: Distribution, levels: Levels, accuracy: Floats) -> list[str]:
    remarks = [
        f"No fitted true score lies in level {name}, so everyone observed there counts as misplaced."
        for name, row in zip(levels.names, accuracy, strict=True)
        if not row.any()
    ]
    if observed.left_out:
        remarks.append(
            f"Left out for want of a total on the whole form: {counted(observed.left_out, 'examinee')}."
        )
    return remarks


def _required_range(score_range: tuple[float, float] | None) -> tuple[float, float]:
    if score_range is None:
        raise DataError("Give score_range, the lowest and highest possible score, such as (0, 40).")
    return score_range


def _checked_reliability(given: float | None, observed: Distribution) -> float | None:
    reliability = observed.alpha if given is None else given
    if reliability is not None and not 0 < reliability < 1:
        source = "Coefficient alpha of the item scores" if given is None else "reliability"
        raise DataError(f"{source} is {reliability:g}; give a reliability strictly between 0 and 1.")
    return reliability


def _checked_true_cuts(true_cuts: ArrayLike | None, levels: Levels) -> Floats:
    if true_cuts is None:
        return np.array(levels.cuts)
    values = np.ravel(true_cuts).astype(float)
    if len(values) != len(levels.cuts):
        raise DataError(f"There are {len(values)} true_cuts for {len(levels.cuts)} cuts; give one for each.")
    if values.max() < 1 and levels.cuts[-1] >= 2:
        raise DataError(
            f"true_cuts is {values.tolist()}; give them as scores, like the cuts, not as proportions."
        )
    return np.array(Levels(levels.names, tuple(values), levels.score_range).cuts)
