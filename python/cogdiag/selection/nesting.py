"""Likelihood-ratio tests of one model within another."""

from dataclasses import dataclass, replace

import numpy as np

from cogdiag.calibration.fitting import calibrate
from cogdiag.calibration.resampling import Bootstrap, each_replication
from cogdiag.calibration.result import Fit
from cogdiag.errors import DataError
from cogdiag.evaluation.significance import chi2_p
from cogdiag.model.distributions import Saturated
from cogdiag.model.simulation import redraw
from cogdiag.model.specification import Specification

_BOUNDARY = "conservative: the smaller model lies on a boundary of the larger"


def _item_within(inner: Specification, outer: Specification, j: int) -> bool:
    small, large = inner.item_models[j], outer.item_models[j]
    if j in outer.anchored:
        return j in inner.anchored and np.array_equal(inner.anchored[j], outer.anchored[j])
    if outer.monotone[j] > inner.monotone[j] or inner.q.needs[j] & ~outer.q.needs[j]:
        return False
    if large.family == "by_skill":
        return small == large and j not in inner.anchored
    cells = outer.own_cells(j)
    if cells.n_parameters == len(outer.reachable[j]):
        return True
    same_scale = small.link == large.link or inner.own_cells(j).count <= 2
    return same_scale and inner.q.needs[j] == outer.q.needs[j] and large.spans(small.design)


def is_nested(inner: Specification, outer: Specification) -> bool:
    """Whether everything that the first can be, the second can be too."""
    if isinstance(outer.distribution, Saturated):
        skills = bool(np.isin(inner.profiles, outer.profiles).all())
    else:
        skills = np.array_equal(inner.profiles, outer.profiles) and outer.distribution.contains(
            inner.distribution
        )
    return (
        (inner.q.items, inner.q.skills) == (outer.q.items, outer.q.skills)
        and skills
        and inner.groups in ((), outer.groups)
        and all(
            any(set(together) <= set(wider) for wider in inner.interchangeable)
            for together in outer.interchangeable
        )
        and all(_item_within(inner, outer, j) for j in range(len(inner.q.items)))
    )


def refit(fit: Fit, specification: Specification) -> Fit:
    """A small change to a fit, from its estimates. It takes one thread, since many run side by side."""
    search = replace(fit.search, starts=0, threads=1, progress=None)
    return calibrate(specification, fit.evidence.cohort, search, [fit.model])


def no_worse_than(fit: Fit, nested: list[Fit]) -> Fit:
    """The fit, or a better one that set out from those nested fits that beat it."""
    needs = fit.model.specification.q.needs
    better = [own.model for own in nested if own.deviance < fit.deviance]
    if not (better := [model for model in better if model.specification.q.needs == needs]):
        return fit
    again = calibrate(fit.model.specification, fit.evidence.cohort, replace(fit.search, starts=0), better)
    return replace(again, search=fit.search) if again.deviance < fit.deviance else fit


@dataclass(frozen=True)
class LikelihoodRatio:
    """What `lr_test` returns."""

    statistic: float
    """The fall in deviance; under weights, divided by the mean design effect."""
    df: int
    """The difference in the numbers of parameters."""
    p: float
    """From the chi-square distribution."""
    bootstrap_p: float
    """NaN unless `bootstrap` was given."""
    note: str
    """Says so if `p` is conservative."""


def _on_boundary(inner: Specification, outer: Specification) -> bool:
    """Profiles are ruled out, or the smaller model holds equal what the larger only keeps in order."""
    return len(inner.profiles) < len(outer.profiles) or any(
        outer.monotone[j] and inner.own_cells(j).count < outer.own_cells(j).count
        for j in range(len(inner.q.items))
    )


def chi_square_test(smaller: Fit, larger: Fit) -> tuple[float, int, float]:
    """Under weights, the statistic is divided by the mean design effect of the parameters tested."""
    statistic, df = max(smaller.deviance - larger.deviance, 0), larger.n_parameters - smaller.n_parameters
    if larger.evidence.is_weighted and df > 0:
        (high, n_high), (low, n_low) = larger.covariance().design_effects, smaller.covariance().design_effects
        # With few parameters tested, the difference of two sums is too noisy, and their mean serves.
        statistic /= (
            (high - low) / (n_high - n_low) if n_high - n_low >= n_high / 10 and high > low else high / n_high
        )
    return statistic, df, float(chi2_p(statistic, df))


def lr_test(smaller: Fit, larger: Fit, *, bootstrap: int = 0, seed: int = 0) -> LikelihoodRatio:
    """Test a model against one that contains it, on the same examinees.

    Parameters
    ----------
    bootstrap
        The number of data sets to simulate from the smaller model, for a p-value that holds on a boundary
        too: as for a hierarchy against the free model, or DINA against monotone G-DINA.
    """
    inner, outer = smaller.model.specification, larger.model.specification
    if not smaller.evidence.cohort.matches(larger.evidence.cohort):
        raise DataError("The two fits have different responses or weights. Fit both to the same examinees.")
    if not is_nested(inner, outer):
        raise DataError(
            "The first model is not a special case of the second. "
            "Put the smaller first, or compare them by AIC or BIC."
        )
    statistic, df, p = chi_square_test(smaller, larger := no_worse_than(larger, [smaller]))

    def simulated(replication: int) -> float:
        drawn = redraw(
            smaller.model,
            smaller.responses,
            smaller.evidence.examinees.group_codes,
            np.random.default_rng([seed, replication]),
        )
        null, other = (
            calibrate(
                fit.model.specification,
                replace(fit.evidence.examinees, responses=drawn),
                replace(fit.search, threads=1, progress=None),
            )
            for fit in (smaller, larger)
        )
        return null.deviance - no_worse_than(other, [null]).deviance

    bootstrap_p = np.nan
    if bootstrap:
        draws = np.array(
            each_replication(simulated, Bootstrap(bootstrap).replications, smaller.evidence.threads)
        )
        bootstrap_p = (1 + (draws >= smaller.deviance - larger.deviance).sum()) / (1 + len(draws))
    return LikelihoodRatio(
        statistic, df, p, float(bootstrap_p), _BOUNDARY if _on_boundary(inner, outer) else ""
    )
