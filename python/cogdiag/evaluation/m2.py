"""M2: a chi-square test on the means of the items and of the products of pairs.

Each moment has its own N, so the test holds with booklets and with answers missing completely at random.
A step of a partial-credit item counts as right when the score reaches it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from cogdiag.arrays import Floats, Indices
from cogdiag.errors import Unavailable
from cogdiag.evaluation.cohort import Part
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.gaps import distinct_gaps, given_together
from cogdiag.evaluation.parameters import proportion_scores, success_jacobian
from cogdiag.evaluation.significance import chi2_p, small_algebra
from cogdiag.resources import require_memory

MAX_MOMENTS = 8000
NAMES = ("m2", "m2_df", "m2_p", "rmsea2", "rmsea2_lower", "rmsea2_upper")


@dataclass(frozen=True, eq=False)
class _Moments:
    evidence: Evidence

    @cached_property
    def sizes(self) -> list[Floats]:
        """For each group, items by items: those who were given both."""
        heads = self.evidence.model.specification.heads
        return [counts.total[np.ix_(heads, heads)] for counts in self.evidence.pair_counts]

    @cached_property
    def items(self) -> tuple[Indices, ...]:
        """Each moment's two items; a mean has one twice."""
        heads = self.evidence.model.specification.heads
        return np.nonzero(
            (np.sum(self.sizes, axis=0) > 0) & ((heads[:, None] < heads) | np.eye(len(heads), dtype=bool))
        )

    @cached_property
    def passing(self) -> Floats:
        """Items by profiles, with a last row of ones."""
        return np.vstack(
            [self.evidence.reach * self.evidence.success, np.ones(self.evidence.success.shape[1])]
        )

    @cached_property
    def chances(self) -> Floats:
        """Moments by profiles."""
        first, second = self.items
        return np.asarray(self.passing[first] * self.passing[np.where(first == second, -1, second)])

    @cached_property
    def holding(self) -> list[tuple[Indices, Indices]]:
        """For each item, the moments that hold it, and their other item (or the row of ones)."""
        first, second = self.items
        rows = [np.flatnonzero((first == j) | (second == j)) for j in range(len(self.passing) - 1)]
        return [
            (own, np.where(first[own] == second[own], -1, first[own] + second[own] - j))
            for j, own in enumerate(rows)
        ]

    def _together(self, steps: Indices | int, others: Indices | int) -> Floats:
        """Within a profile, the covariance of reaching two steps of one item."""
        return np.asarray(
            self.passing[np.maximum(steps, others)] - self.passing[steps] * self.passing[others]
        )

    def covariance(self, shares: Floats, centre: Floats) -> Floats:
        """Of one examinee's moments about `centre`, when profiles have these shares."""
        spread = (self.chances - centre[:, None]) * np.sqrt(shares)
        matrix = spread @ spread.T
        heads = self.evidence.model.specification.heads
        for head in np.unique(heads):
            for step, other in product(np.flatnonzero(heads == head).tolist(), repeat=2):
                (rows, partners), (columns, others) = self.holding[step], self.holding[other]
                matrix[np.ix_(rows, columns)] += (
                    self.passing[partners] * (shares * self._together(step, other))
                ) @ self.passing[others].T
        first, second = self.items
        pairs = np.flatnonzero(first != second)
        key = heads[first[pairs]] * len(heads) + heads[second[pairs]]
        rows, columns = (pairs[own] for own in np.nonzero(key[:, None] == key))
        matrix[rows, columns] += (
            self._together(first[rows], first[columns]) * self._together(second[rows], second[columns])
        ) @ shares
        return np.asarray(matrix)

    def overlaps(self, group: int) -> Floats | float:
        """Moments by moments: the squared weights of those who were given the items of both."""
        if not self.evidence.has_gaps:
            return float(self.evidence.squared_weights[group])
        heads, (first, second) = self.evidence.model.specification.heads, self.items
        threads = self.evidence.cohort.threads_per_part(self.evidence.threads)

        def of_part(part: Part) -> Floats | None:
            if part.group != group:
                return None
            given, _, counts = distinct_gaps(
                part.planes, heads, None if part.weights is None else part.weights**2
            )
            return given_together(given, counts, first, second, threads)

        return np.asarray(self.evidence.cohort.total_in_pieces(of_part))

    def item_jacobian(self, shares: Floats) -> Floats:
        """Moments by all items' patterns."""
        model = self.evidence.model
        specification, jacobian = model.specification, np.zeros((len(self.chances), len(model.success)))
        for j, (rows, _) in enumerate(self.holding):
            for step in range(specification.heads[j], j + 1):
                span = specification.spans[step]
                marks = specification.patterns_of(step)[:, None] == np.arange(span.stop - span.start)
                jacobian[rows, span] += (self.chances[rows] * (shares / self.evidence.success[step])) @ marks
        return jacobian


def m2(evidence: Evidence) -> dict[str, float]:
    moments = _Moments(evidence)
    count, n_profiles = len(moments.items[0]), len(evidence.model.proportions)
    if count > MAX_MOMENTS or count * n_profiles > 5e7:
        raise Unavailable(
            f"M2 would have {count:,} moments on {n_profiles:,} profiles; "
            f"the limits are {MAX_MOMENTS:,} moments and 50 million of both. Judge fit by SRMSR."
        )
    require_memory(30 * count**2 + 40 * count * n_profiles, f"M2 on {count:,} moments", "Judge fit by SRMSR.")
    with small_algebra(count):
        value, df = _statistic(evidence, moments)
    from scipy.special import chndtr, chndtrinc

    limits = [chndtrinc(value, df, level) if chndtr(value, df, 0) > level else 0 for level in (0.95, 0.05)]
    rmsea = np.sqrt(
        np.array([max(value - df, 0), *limits]) / (evidence.cohort.count * evidence.effective_share * df)
    )
    return dict(zip(NAMES, [value, df, float(chi2_p(value, df)), *rmsea.tolist()], strict=True))


def _heavy_shares(evidence: Evidence) -> Floats:
    """By group, the profiles' shares of the squared weights, by EM: heavy ones may fall on some profiles."""
    for _ in range(50):
        counts, model = np.array(evidence.by_group(lambda stratum: stratum.class_counts(2))), evidence.model
        shares = counts / counts.sum(axis=1, keepdims=True)
        if np.abs(shares - model.group_rows).max() < 1e-3:
            break
        by_group = None if model.by_group is None else shares
        evidence = replace(
            evidence, model=replace(model, proportions=evidence.cohort.shares @ shares, by_group=by_group)
        )
    return np.asarray(shares)


def _statistic(evidence: Evidence, moments: _Moments) -> tuple[float, int]:
    from scipy.linalg import cholesky, solve_triangular

    # Sums stand in for means throughout, which leaves the statistic as it is.
    chain, residuals = success_jacobian(evidence.model), np.zeros(len(moments.chances))
    by_items, by_groups, covariance = np.zeros(()), [], None
    heavy = _heavy_shares(evidence) if evidence.is_weighted else evidence.model.group_rows
    for group, (model, counts) in enumerate(zip(evidence.group_models, evidence.pair_counts, strict=True)):
        shares, n = model.proportions, moments.sizes[group][moments.items]
        expected = moments.chances @ shares
        residuals += counts.both_right[moments.items] - n * expected
        by_items = by_items + n[:, None] * moments.item_jacobian(shares)
        scores = shares[:, None] * proportion_scores(model, evidence.cohort.count)
        by_groups.append(n[:, None] * (moments.chances @ scores))
        own = moments.covariance(heavy[group], expected)
        own *= moments.overlaps(group)
        covariance = own if covariance is None else covariance + own

    totals = np.sum(moments.sizes, axis=0)[moments.items][:, None]
    jacobian = np.hstack([by_items @ chain, *by_groups]) / totals
    lengths = np.linalg.norm(jacobian, axis=0)
    basis, values, _ = np.linalg.svd(
        jacobian[:, lengths > 1e-13] / lengths[lengths > 1e-13], full_matrices=False
    )
    basis = basis[:, values > 1e-8 * values.max(initial=0)]
    if (df := len(residuals) - basis.shape[1]) < 1:
        raise Unavailable(
            "M2 has no degrees of freedom: the model has as many parameters as there are moments."
        )
    try:
        root = cholesky(np.asarray(covariance).T, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        raise Unavailable("M2's covariance is singular, as when a probability is exactly 0 or 1.") from None
    white = solve_triangular(
        root, np.column_stack([basis * totals, residuals]), lower=True, check_finite=False
    )
    return float(np.asarray(np.linalg.qr(white, mode="r"))[-1, -1] ** 2), df
