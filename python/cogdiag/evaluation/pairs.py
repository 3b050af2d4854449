"""How well the model reproduces the items' means and the tables of pairs of items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices, ratio
from cogdiag.errors import Unavailable
from cogdiag.evaluation.evidence import GIVEN, Evidence, Features, PairCounts
from cogdiag.evaluation.significance import holm, normal_p
from cogdiag.sums import added


def _covariance(table: Floats) -> Floats:
    return np.asarray((table[3] * table[0] - table[1] * table[2]) / table.sum(axis=0) ** 2)


def _correlation(table: Floats) -> Floats:
    margins = (table[0] + table[1]) * (table[2] + table[3]) * (table[0] + table[2]) * (table[1] + table[3])
    return ratio(table[3] * table[0] - table[1] * table[2], np.sqrt(margins))


def _log_odds(table: Floats) -> Floats:
    return np.asarray(np.log(table[3] * table[0] / (table[1] * table[2])))


def _mean(values: Floats) -> float:
    if not len(values := values[~np.isnan(values)]):
        raise Unavailable("No two items that vary were answered together.")
    return float(values.mean())


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each table has rows for the answers 00, 10, 01 and 11, and a column per pair that somebody answered."""

    evidence: Evidence

    @cached_property
    def _counts(self) -> PairCounts:
        return PairCounts(*added(self.evidence.pair_counts))

    @cached_property
    def _places(self) -> tuple[Indices, ...]:
        heads = self.evidence.model.specification.heads
        return np.nonzero((self._counts.total > 0) & (heads[:, None] < heads))

    def _table(self, both_right: Floats, first_right: Floats) -> Floats:
        both, first, second = both_right[self._places], first_right[self._places], first_right.T[self._places]
        table = np.array(
            [self._counts.total[self._places] - first - second + both, first - both, second - both, both]
        )
        return np.where(table > 1e-12 * table.sum(axis=0), table, 0)

    @cached_property
    def observed(self) -> Floats:
        return self._table(self._counts.both_right, self._counts.first_right)

    @cached_property
    def _expected_counts(self) -> tuple[Floats, Floats]:
        reach = self.evidence.reach
        passing, both, first = reach * self.evidence.success, np.zeros(()), np.zeros(())
        for model, counts in zip(self.evidence.group_models, self.evidence.pair_counts, strict=True):
            shares = model.proportions
            scale = counts.total / ((reach * shares) @ reach.T)
            own = scale * ((passing * shares) @ reach.T)
            # A step paired with itself is reached once, not twice.
            np.fill_diagonal(own, counts.total.diagonal() * (passing @ shares) / (reach @ shares))
            both, first = both + scale * ((passing * shares) @ passing.T), first + own
        return both, first

    @cached_property
    def prior(self) -> Floats:
        """Expected from the model's proportions."""
        return self._table(*self._expected_counts).clip(1e-100)

    @cached_property
    def posterior(self) -> Floats:
        """Expected from the posteriors of those who answered both."""
        sums = self.evidence.total(lambda stratum: stratum.model.scorer.expected_pairs(*stratum.sweep()))
        return self._table(*np.split(sums, 2)).clip(1e-100)

    @cached_property
    def q3(self) -> Floats:
        """The correlation of the residuals from each examinee's posterior chance of success."""
        evidence, n = self.evidence, len(self.evidence.model.items)
        ones = [0] if not evidence.has_gaps else list(range(n))
        residual = np.array([[-1.0, -1, 0], [0, 1, 0]])[:, :, None].repeat(n, axis=2)
        given = np.array([[0.0] * 3, GIVEN])[:, :, None].repeat(len(ones), axis=2)
        squared = n if evidence.has_gaps else 0
        scales, shifts = np.concatenate([residual, given, residual[..., :squared]], axis=2)
        matrix = np.hstack(
            [
                evidence.success.T,
                np.zeros((evidence.success.shape[1], len(ones))),
                evidence.success.T[:, :squared],
            ]
        )
        features = Features(matrix, [*range(n), *ones, *range(squared)], scales, shifts, squared)
        sums, total = evidence.total(lambda stratum: stratum.products(features)), self._counts.total
        marks = slice(n, n + len(ones))
        means = ratio(sums[:n, marks], total)
        variances = ratio(sums[-n:, marks] if squared else sums.diagonal()[:n, None], total) - means**2
        variances[variances < 1e-12] = np.nan
        return np.asarray(
            ((ratio(sums[:n, :n], total) - means * means.T) / np.sqrt(variances * variances.T))[self._places]
        )

    def srmsr(self) -> float:
        return float(np.sqrt(_mean((_correlation(self.observed) - _correlation(self.prior)) ** 2)))

    def summaries(self) -> dict[str, float]:
        chi2 = ((self.observed - self.posterior) ** 2 / self.posterior).sum(
            axis=0
        ) * self.evidence.effective_share
        return {
            "srmsr": self.srmsr(),
            "madcor": _mean(np.abs(_correlation(self.observed) - _correlation(self.posterior))),
            "madres": 100 * _mean(np.abs(_covariance(self.observed) - _covariance(self.posterior))),
            "mx2": _mean(chi2),
            "mx2_max": float(chi2.max()),
            "madq3": _mean(np.abs(self.q3)),
        }

    def proportions(self) -> pd.DataFrame:
        """A row per item."""
        n = self._counts.total.diagonal()
        observed, expected = (
            ratio(self._counts.first_right.diagonal(), n),
            ratio(self._expected_counts[1].diagonal(), n),
        )
        z = (observed - expected) * np.sqrt(n * self.evidence.effective_share / (expected * (1 - expected)))
        columns = {
            "observed": observed,
            "expected": expected,
            "proportion_z": z,
            "proportion_p_holm": holm(normal_p(z)),
        }
        return pd.DataFrame(columns, index=pd.Index(self.evidence.model.items, name="item"))

    def residuals(self) -> pd.DataFrame:
        """A row per pair."""
        share = self.evidence.effective_share
        n = self.observed.sum(axis=0)
        observed, expected = _correlation(self.observed), _correlation(self.prior)
        fisher = np.arctanh(np.where(np.abs(observed) < 1 - 1e-12, observed, np.nan)) - np.arctanh(
            expected.clip(-1 + 1e-12, 1 - 1e-12)
        )
        log_odds = _log_odds(np.where(self.observed > 0, self.observed, 0.5)) - _log_odds(self.prior)
        z = {
            "correlation": fisher * np.sqrt((n * share - 3).clip(0)),
            "log_odds": log_odds * np.sqrt(share / (1 / self.prior).sum(axis=0)),
        }
        columns = {"n": n, "observed": observed, "expected": expected}
        for name, values in z.items():
            columns |= {f"{name}_z": values, f"{name}_p_holm": holm(normal_p(values))}
        items = pd.Index(self.evidence.model.items)
        index = pd.MultiIndex.from_arrays([items[places] for places in self._places], names=["item", "other"])
        return pd.DataFrame(columns | {"q3": self.q3}, index=index)
