"""The likelihood of the ratings, with its gradient and its sparse information matrix.

A rating falls in category k with probability proportional to exp(k * logit + intercept[scale, k]). Its logit
is the sum of one effect per facet. An intercept of minus infinity closes a category.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cogdiag.arrays import Floats, Indices
from cogdiag.standards.sheet import Mask

_BLOCK_CELLS = 1 << 16  # a block's tables stay in the cache
_LARGEST_EXPONENT = 600


def incidence(columns: Indices, width: int) -> Any:
    """A sparse matrix whose every row has ones in that row of ``columns``."""
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    indices = np.ascontiguousarray(columns, np.int32).ravel()
    return sparse.csr_array((np.ones(columns.size), indices, starts), shape=(len(columns), width))


def chances(logits: Floats, intercepts: Floats, scales: Indices) -> Iterator[tuple[slice, Floats, float]]:
    """Each block of ratings, its probabilities by category and rating, and its summed log normalisers."""
    width = intercepts.shape[1]
    reach = width * np.abs(logits).max(initial=0) + np.abs(intercepts[np.isfinite(intercepts)]).max()
    # Powers of one exponential are several times faster than an exponential per category, but can overflow.
    by_powers = reach < _LARGEST_EXPONENT
    terms, size = (
        np.ascontiguousarray(np.exp(intercepts.T) if by_powers else intercepts.T),
        max(_BLOCK_CELLS // width, 1),
    )
    for start in range(0, len(logits), size):
        block = slice(start, start + size)
        own_terms = terms if len(intercepts) == 1 else terms.take(scales[block], axis=1)
        if by_powers:
            odds, peak = np.exp(logits[block]), np.zeros(1)
            table = np.ones((width, len(odds)))
            for k in range(1, width):
                np.multiply(table[k - 1], odds, out=table[k])
            table *= own_terms
        else:
            table = np.arange(width)[:, None] * logits[block] + own_terms
            peak = table.max(axis=0)
            table = np.exp(table - peak)
        total = table.sum(axis=0)
        table *= 1 / total
        yield block, table, float(peak.sum() + np.log(total).sum())


def moments(logits: Floats, intercepts: Floats, scales: Indices) -> Floats:
    """Rows of each rating's expectation, variance and fourth central moment."""
    result, steps = np.empty((3, len(logits))), np.arange(intercepts.shape[1], dtype=float)
    for block, table, _ in chances(logits, intercepts, scales):
        result[0, block] = steps @ table
        squares = (steps[:, None] - result[0, block]) ** 2
        table *= squares
        result[1:, block] = table.sum(axis=0), np.einsum("kn,kn->n", table, squares)
    return result


@dataclass(frozen=True)
class Point:
    """The model at one vector of parameters."""

    parameters: Floats
    loglik: float
    mean: Floats
    variance: Floats
    probabilities: Floats  # of the categories that have a free intercept, by rating


class Likelihood:
    """A function of one vector: the effects of all elements, then the intercepts of all scales.

    Which cells of the information matrix are filled depends on the design alone. They are found once, and
    each Newton step only sums ratings into them.
    """

    def __init__(
        self,
        elements: Indices,
        scales: Indices,
        categories: Indices,
        free_effects: Mask,
        free_intercepts: Mask,
    ):
        self._n_effects, self._shape, self._scales = len(free_effects), free_intercepts.shape, scales
        self._design = incidence(elements, self._n_effects)
        self._by_element = self._design.T
        self._steps = np.flatnonzero(free_intercepts.any(axis=0))
        self.free = np.flatnonzero(np.append(free_effects, free_intercepts))
        counts = np.bincount(scales * self._shape[1] + categories, minlength=free_intercepts.size)
        self._observed = np.append(self._by_element @ categories.astype(float), counts)

        self._pairs, first, second = _meetings(list(combinations(elements.T, 2)), len(scales))
        if self._shape[0] == 1:
            self._on_scales, element = self._by_element, np.arange(self._n_effects)
            scale = np.zeros_like(element)
        else:
            self._on_scales, element, scale = _meetings(
                [(facet, scales) for facet in elements.T], len(scales)
            )
        intercept = self._n_effects + np.arange(free_intercepts.size).reshape(self._shape)[:, self._steps]
        self._triangle = low, high = np.triu_indices(len(self._steps))
        diagonal = np.arange(self._n_effects)
        rows = [diagonal, first, np.tile(element, len(self._steps)), intercept[:, low].T.ravel()]
        columns = [diagonal, second, intercept[scale].T.ravel(), intercept[:, high].T.ravel()]
        self._pattern = self._symmetric_pattern(np.concatenate(rows), np.concatenate(columns))

    def _symmetric_pattern(self, rows: Indices, columns: Indices) -> Any:
        """A matrix over the free parameters, holding each cell's place in the list of one triangle."""
        place = np.full(len(self._observed), -1, np.int32)
        place[self.free] = np.arange(len(self.free))
        down, across = place[rows], place[columns]
        kept = np.flatnonzero((down >= 0) & (across >= 0))
        mirrored = kept[down[kept] != across[kept]]
        cells = np.append(down[kept], across[mirrored]), np.append(across[kept], down[mirrored])
        return sparse.csr_array((np.append(kept, mirrored), cells), shape=(len(self.free),) * 2)

    def split(self, parameters: Floats) -> tuple[Floats, Floats]:
        return parameters[: self._n_effects], parameters[self._n_effects :].reshape(self._shape)

    def at(self, parameters: Floats) -> Point:
        effects, intercepts = self.split(parameters)
        seen = self._observed > 0
        loglik = float((parameters[seen] * self._observed[seen]).sum())
        powers = np.arange(self._shape[1], dtype=float) ** np.array([[1], [2]])
        raw, probabilities = np.empty((2, len(self._scales))), np.empty((len(self._steps), len(self._scales)))
        for block, table, normaliser in chances(self._design @ effects, intercepts, self._scales):
            raw[:, block], probabilities[:, block] = powers @ table, table[self._steps]
            loglik -= normaliser
        raw[1] -= raw[0] ** 2
        return Point(parameters, loglik, raw[0], np.abs(raw[1], out=raw[1]), probabilities)

    def derivatives(self, point: Point) -> tuple[Floats, Any]:
        """The gradient and the information matrix of the free parameters."""
        table, (low, high) = point.probabilities, self._triangle
        counts = np.zeros(self._shape)
        if self._shape[0] == 1:
            counts[:, self._steps], products = table.sum(axis=1), (table @ table.T)[low, high, None]
        else:
            by_scale = incidence(self._scales[:, None], self._shape[0]).T
            counts[:, self._steps] = by_scale @ table.T
            products = np.reshape(
                [by_scale @ (table[k] * table[m]) for k, m in zip(low, high, strict=True)], (-1, len(counts))
            )
        cells = [
            self._by_element @ point.variance,
            self._pairs @ point.variance,
            *(
                self._on_scales @ (chance * (k - point.mean))
                for k, chance in zip(self._steps, table, strict=True)
            ),
            ((low == high)[:, None] * counts.T[self._steps[low]] - products).ravel(),
        ]
        pattern = self._pattern
        information = sparse.csr_array(
            (np.concatenate(cells)[pattern.data], pattern.indices, pattern.indptr), shape=pattern.shape
        )
        return (self._observed - np.append(self._by_element @ point.mean, counts))[self.free], information


def _meetings(pairs: list[tuple[Indices, Indices]], ratings: int) -> tuple[Any, Indices, Indices]:
    """A matrix that sums ratings into their distinct pairs of codes, and the two sides of each pair."""
    if not pairs:
        return sparse.csr_array((0, ratings)), np.empty(0, np.intp), np.empty(0, np.intp)
    base = max(second.max() for _, second in pairs) + 1
    codes, keys = zip(*(pd.factorize(first * base + second) for first, second in pairs), strict=True)
    starts = np.cumsum([0, *map(len, keys)])
    first, second = np.divmod(np.concatenate(keys), base)
    return incidence(np.array(codes).T + starts[:-1], starts[-1]).T, first, second
