"""The four-parameter beta distribution of true scores, fitted by its moments."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import betainc, betaln, expit

from cogdiag.arrays import Floats
from cogdiag.errors import DataError

# The tanh-sinh rule on (0, 1). Its nodes crowd towards both ends, where every integrand here is steep.
_GRID = np.linspace(-2.6, 2.6, 41)
_NODES = expit(np.pi * np.sinh(_GRID))
_WEIGHTS = np.cosh(_GRID) * _NODES * (1 - _NODES)
_WEIGHTS /= _WEIGHTS.sum()


@dataclass(frozen=True)
class TrueScores:
    """Beta(alpha, beta) on [lower, upper], as a share of the score range."""

    alpha: float
    beta: float
    lower: float
    upper: float
    moments_fitted: int

    @property
    def permissible(self) -> bool:
        return 0 < self.alpha < np.inf and 0 < self.beta < np.inf and 0 <= self.lower < self.upper <= 1

    @property
    def kurtosis(self) -> float:
        a, b, s = self.alpha, self.beta, self.alpha + self.beta
        return 3 + 6 * ((a - b) ** 2 * (s + 1) - a * b * (s + 2)) / (a * b * (s + 2) * (s + 3))

    def quadrature(self, breaks: Floats) -> tuple[Floats, Floats, Floats]:
        """Nodes and weights with a row for each piece between the breaks, and where each piece starts.

        The density is unbounded when a shape is below 1, so each piece takes its mass from the distribution
        function, and whatever the rule misses goes to its outer end, which is where that mass lies.
        """
        a, b, width = self.alpha, self.beta, self.upper - self.lower
        mean, sd = a / (a + b), sqrt(a * b / (a + b + 1)) / (a + b)
        own = [self.lower + width * (mean + distance * sd) for distance in (-4, 0, 4)]
        edges = np.array(
            sorted({min(max(edge, self.lower), self.upper) for edge in (0, 1, *own, *breaks.tolist())})
        )
        unit = (edges - self.lower) / width
        start, end = unit[:-1, None], unit[1:, None]
        length = np.maximum(end - start, 1e-100)
        # Distances are measured from each end, since 1 - x would lose the digits that matter there.
        x, rest = start + length * _NODES, 1 - end + length * _NODES[::-1]
        weights = np.exp((a - 1) * np.log(x) + (b - 1) * np.log(rest) - betaln(a, b)) * (length * _WEIGHTS)
        below = betainc(a, b, unit)
        weights[np.arange(len(x)), (edges[:-1] >= own[1]) * -1] += (
            below[1:] - below[:-1] - weights.sum(axis=1)
        )
        return self.lower + width * x, weights, edges[:-1]


def true_moments(scores: Floats, shares: Floats, length: int, lords_k: float) -> list[float]:
    """The first four raw moments of the true proportion, from scores on a test of that length."""
    falling = scores * shares
    moments = [float(falling.sum()) / length]
    for j, divisor in (2, 1), (3, length - 2), (4, (length - 2) * (length - 3)):
        falling = falling * (scores - j + 1)
        pairs = lords_k * j * (j - 1)
        moments.append(
            (float(falling.sum()) / divisor + pairs * moments[-1]) / (length * (length - 1) + pairs)
        )
    return moments


def fit_true_scores(moments: list[float]) -> TrueScores:
    """The beta distribution that matches four of the moments, or else three, or else two."""
    m1, m2, m3, m4 = np.array(moments)
    variance = m2 - m1**2
    if not 0 < variance < m1 * (1 - m1):
        raise DataError(
            f"The scores and the reliability imply a true-score variance of {variance:.3g} (as a share of "
            "the range), which no distribution has. Check the reliability and score_range."
        )
    skewness = (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5
    kurtosis = (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2
    # Equations with no real root give NaN, which is not permissible.
    with np.errstate(all="ignore"):
        four = _four_moments(m1, variance, skewness, kurtosis)
        a, b, upper = _three_moments_from_zero(m1, m2, m3)
        mirrored_b, mirrored_a, reach = _three_moments_from_zero(
            1 - m1, 1 - 2 * m1 + m2, 1 - 3 * m1 + 3 * m2 - m3
        )
    if four.permissible:
        return four
    three = TrueScores(a, b, 0.0, upper, 3), TrueScores(mirrored_a, mirrored_b, 1 - reach, 1.0, 3)
    if permissible := [fit for fit in three if fit.permissible]:
        return min(permissible, key=lambda fit: abs(fit.kurtosis - kurtosis))
    s = m1 * (1 - m1) / variance - 1
    return TrueScores(float(m1 * s), float((1 - m1) * s), 0.0, 1.0, 2)


def _four_moments(mean: float, variance: float, skewness: float, kurtosis: float) -> TrueScores:
    s = 6 * (kurtosis - skewness**2 - 1) / (6 + 3 * skewness**2 - 2 * kurtosis)
    # The usual root, written in the skewness so that a symmetric sample cannot round to a negative radicand.
    tilt = -skewness * (s + 2) / np.sqrt((s + 2) ** 2 * skewness**2 + 16 * (s + 1))
    a, b = s * (1 + tilt) / 2, s * (1 - tilt) / 2
    unit = np.sqrt(variance * (s + 1) / (a * b))
    return TrueScores(float(a), float(b), float(mean - a * unit), float(mean + b * unit), 4)


def _three_moments_from_zero(m1: float, m2: float, m3: float) -> tuple[float, float, float]:
    """The shapes and the upper limit, when the lower limit is 0."""
    p1, p2, p3 = m1, m2 / m1, m3 / m2
    s = 2 * (p3 - p2) / (2 * p2 - p1 - p3)
    upper = p2 * (s + 1) - p1 * s
    return float(p1 * s / upper), float(s - p1 * s / upper), float(upper)
