"""Runs the core's search for the maximum likelihood."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from cogdiag import _core
from cogdiag.arrays import Floats
from cogdiag.calibration.labels import can_swap, held_upright, inverted_skills, swap_labels
from cogdiag.errors import ConvergenceWarning, DataError
from cogdiag.evaluation.cohort import Cohort
from cogdiag.model.model import Model
from cogdiag.model.specification import Specification
from cogdiag.resources import require_memory, thread_count

MAX_PASSES = 10_000


@dataclass(frozen=True)
class Convergence:
    """Whether a fit arrived, and how sure the search is that no better optimum exists."""

    ok: bool
    remaining: float
    """An estimate of how far the deviance had still to fall."""
    passes: int
    """Of the best start, over all the examinees."""
    starts: int
    starts_agreed: int
    """The starts that ended at the best solution, or were on their way to it."""

    def __str__(self) -> str:
        if not self.starts:
            return "Evaluated at the model's own parameters."
        state = (
            "Converged" if self.ok else f"NOT CONVERGED (the deviance may fall by {self.remaining:.2g} more)"
        )
        return f"{state} after {self.passes} passes; {self.starts_agreed} of {self.starts} starts agreed."


@dataclass(frozen=True)
class Search:
    """The options of a search; `fit` explains them."""

    starts: int | None = None
    tolerance: float | None = None
    max_passes: int = MAX_PASSES
    seed: int = 0
    threads: int | None = None
    progress: Callable[[float], object] | None = None
    axes: Sequence[tuple[Floats, Floats]] = ()
    """For refits from one model: its `newton_axes`."""
    with_deviance: bool = True

    def __post_init__(self) -> None:
        limits = {"starts": (0, 10_000), "max_passes": (1, 10**9), "seed": (0, 2**64 - 1)}
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and low <= int(value) <= high) and (name, value) != (
                "starts",
                None,
            ):
                raise DataError(f"{name}={value!r} must be a whole number from {low} to {high:,}.")
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and self.tolerance > 0):
            raise DataError(f"tolerance={self.tolerance!r} must be above 0.")
        if self.progress is not None and not callable(self.progress):
            raise DataError("progress must be a function, which is called with the share of the work done.")

    def run(
        self, specification: Specification, cohort: Cohort, initial: Sequence[Model] = ()
    ) -> tuple[Model, float, Convergence]:
        """The best model found, its deviance, and how the search went."""
        if self.starts == 0 and not initial:
            raise DataError("starts=0 leaves nothing to start from. Ask for more, or give a model as start.")
        solution = self._solve(specification, cohort, initial)
        rows = solution.proportions.reshape(specification.n_groups, -1)
        model = Model(
            specification,
            solution.success,
            cohort.shares @ rows,
            by_group=rows if specification.groups else None,
        )
        for skill in inverted_skills(model):
            if not can_swap(specification, skill):
                return self.run(held_upright(specification, skill), cohort, initial)
            model = swap_labels(model, skill)
        convergence = Convergence(
            solution.converged, solution.remaining, solution.passes, solution.starts, solution.agreed
        )
        if not convergence.ok:
            warnings.warn(
                f"{convergence} Raise max_passes={self.max_passes}.", ConvergenceWarning, stacklevel=3
            )
        if self.progress:
            self.progress(1.0)
        return model, solution.deviance, convergence

    def _solve(
        self, specification: Specification, cohort: Cohort, initial: Sequence[Model]
    ) -> _core.Solution:
        numbers = specification.n_groups * len(specification.profiles) + 2 * specification.spans[-1].stop
        require_memory(
            numbers * (350 * ((self.starts or 4) + len(initial)) + 150 * thread_count(self.threads)),
            f"Fitting {len(specification.q.skills)} skills to {cohort.count:,} examinees",
            "Merge skills, or use fewer starts or threads.",
        )
        source, threads = cohort.source(specification, self.threads)
        # Small samples have nearly flat stretches, which only a tight tolerance gets across.
        tolerance = min(max(1e-8 * cohort.count, 1e-5), 1e-3)
        return _core.calibrate(
            specification.core_structure,
            source,
            starts=self.starts,
            initial=[_as_start(model, specification) for model in initial],
            axes=self.axes,
            tolerance=self.tolerance or tolerance,
            max_passes=self.max_passes,
            seed=self.seed,
            with_deviance=self.with_deviance,
            threads=threads,
            progress=self.progress,
        )


def _as_start(model: Model, specification: Specification) -> tuple[Floats, Floats]:
    """A model's numbers, with its proportions carried over to these groups and profiles."""
    rows = model.group_rows if model.specification.groups == specification.groups else model.proportions
    _, here, there = np.intersect1d(
        specification.profiles, model.specification.profiles, assume_unique=True, return_indices=True
    )
    proportions = np.full((specification.n_groups, len(specification.profiles)), 0.0 if len(here) else 1.0)
    proportions[:, here] = rows[..., there]
    return model.success, proportions
