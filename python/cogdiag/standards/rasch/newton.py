"""Newton's method, at a cost that follows the number of ratings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import linalg
from scipy.sparse.csgraph import dijkstra

from cogdiag.arrays import Floats, Indices
from cogdiag.standards.rasch.likelihood import Likelihood, incidence
from cogdiag.standards.sheet import Mask

_MOST_STEPS = 150
_SETTLED = 1e-4  # logits; the error left after a Newton step of this size is about its square
_FLAT = 1e-3  # score points
_RIDGE = 1e-13
_MOST_DIRECT = 150  # parameters
_PATIENCE = 100  # conjugate-gradient iterations
_NEIGHBOURHOODS = 400


@dataclass(frozen=True)
class Optimum:
    parameters: Floats
    loglik: float
    iterations: int
    converged: bool
    drifting: Mask  # parameters whose optimum lies at infinity


def maximize(likelihood: Likelihood, start: Floats, kinds: Indices) -> Optimum:
    """Newton steps, damped after one disappoints. Parameters of one kind, as in a facet, move together."""
    point, step, nowhere = likelihood.at(start), np.zeros(len(start)), np.zeros(len(start), bool)
    if not len(likelihood.free):
        return Optimum(start, point.loglik, 0, True, nowhere)
    solver, size, damping = _Solver(kinds[likelihood.free]), np.inf, 0.0
    for iteration in range(1, _MOST_STEPS + 1):
        gradient, information = likelihood.derivatives(point)
        slope = np.abs(gradient).max()
        if damping:
            information.setdiag(information.diagonal() + damping)
        # Far from the optimum an exact step is wasted.
        step[likelihood.free] = solver.solve(information, gradient, 1e-2 if size > 0.5 else 1e-3)
        previous, size = size, np.abs(step).max()
        promised = float(gradient @ step[likelihood.free]) / 2
        if size < _SETTLED and not damping:
            return Optimum(point.parameters + step, point.loglik + promised, iteration, True, nowhere)
        # Steps that do not shrink on flat ground mean that the optimum lies at infinity.
        if damping <= slope < _FLAT and size > max(0.9 * previous, 0.02):
            return Optimum(point.parameters, point.loglik, iteration, False, np.abs(step) > size / 10)
        trial, rounding = likelihood.at(point.parameters + step), 1e-10 - 1e-12 * point.loglik
        if trial.loglik - point.loglik >= abs(promised) / 2 - rounding:
            point, damping = trial, damping / 5 if size > 0.02 else 0.0
        else:
            damping = max(10 * damping, slope / 1000)
    return Optimum(point.parameters, point.loglik, _MOST_STEPS, False, nowhere)


class _Solver:
    """Conjugate gradients, with an exact solve for the joint moves of groups, which they alone find slowly.

    In a richly linked design each facet is one group. A thinly linked one, like a chain of raters, can also
    bend, so when the iterations drag the groups are split into neighbourhoods. Nothing as large as the number
    of raters is ever factorised.
    """

    def __init__(self, kinds: Indices) -> None:
        self._groups, self._patience = pd.factorize(kinds)[0], _PATIENCE
        self._factor: Any = None

    def solve(self, matrix: Any, target: Floats, tolerance: float) -> Floats:
        if len(target) <= _MOST_DIRECT:
            dense = matrix.toarray()
            return np.asarray(np.linalg.solve(dense + np.diag(_RIDGE * (1 + dense.diagonal())), target))
        # The groups' matrix only guides the search, so one from an earlier step will do.
        if self._factor is None:
            spread = incidence(self._groups[:, None], self._groups.max() + 1)
            coarse = spread.T @ (matrix @ spread)
            ridge = sparse.diags_array(_RIDGE * (1 + coarse.diagonal()))
            self._factor = linalg.splu(sparse.csc_array(coarse + ridge))
        scaling = 1 / (matrix.diagonal() + _RIDGE)

        def precondition(residual: Floats) -> Floats:
            together = self._factor.solve(np.bincount(self._groups, residual))
            return np.asarray(scaling * residual + together[self._groups])

        operator = linalg.LinearOperator(matrix.shape, precondition, dtype=float)
        solution, unfinished = linalg.cg(matrix, target, rtol=tolerance, maxiter=self._patience, M=operator)
        if unfinished and self._patience == _PATIENCE:
            self._groups = pd.factorize(self._groups + len(target) * _neighbourhoods(matrix))[0]
            self._patience, self._factor = 10 * _PATIENCE, None
            return self.solve(matrix, target, tolerance)
        return np.asarray(solution)


def _neighbourhoods(matrix: Any) -> Indices:
    """For each parameter, the nearest of some evenly spread seeds."""
    # An element that meets very many others, such as an item, is no short cut between them.
    meets = np.diff(matrix.indptr)
    lengths = sparse.csr_array(
        (meets[matrix.indices].astype(float), matrix.indices, matrix.indptr), shape=matrix.shape
    )
    seeds = np.arange(0, len(meets), max(len(meets) // _NEIGHBOURHOODS, 1))
    return np.asarray(dijkstra(lengths, indices=seeds, min_only=True, return_predecessors=True)[2], np.intp)
