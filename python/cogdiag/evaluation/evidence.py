"""A model and its examinees, with the sums over them that several statistics share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats, ratio
from cogdiag.data.responses import NOT_GIVEN
from cogdiag.data.screening import answer_counts
from cogdiag.evaluation.cohort import Cohort, Part
from cogdiag.evaluation.examinees import Examinees, in_memory
from cogdiag.evaluation.gaps import any_gaps, booklets, given_to_any
from cogdiag.model.model import Model
from cogdiag.resources import require_memory, thread_count

RIGHT, GIVEN = (0.0, 1.0, 0.0), (1.0, 1.0, 0.0)
"""Indicators, by answer: wrong, right, not given."""

_T = TypeVar("_T")


class Features(NamedTuple):
    """Numbers for each examinee, as the core's statistics.hpp defines them. Unlike its own, these pickle."""

    matrix: Floats
    items: list[int]
    scales: Floats
    shifts: Floats
    n_squared: int = 0

    def only(self, kept: NDArray[np.bool_]) -> "Features":
        return Features(
            self.matrix.compress(kept, axis=1) if self.matrix.size else self.matrix,
            np.compress(kept, self.items).tolist(),
            self.scales.compress(kept, axis=1),
            self.shifts.compress(kept, axis=1),
            int(kept[len(kept) - self.n_squared :].sum()),
        )


class Stratum(NamedTuple):
    """A part, with the model under its group's proportions."""

    model: Model
    planes: NDArray[np.uint8]
    weights: Floats | None
    group: int
    threads: int

    def sweep(self, power: int = 1) -> tuple[NDArray[np.uint8], Floats | None, int]:
        """The first arguments of a sum in the core, with the weights to this power."""
        return (
            self.planes,
            self.weights if self.weights is None or power == 1 else self.weights**power,
            self.threads,
        )

    def class_counts(self, power: int = 1) -> Floats:
        return self.model.scorer.expect(*self.sweep(power))[1][-len(self.model.proportions) :]

    def products(self, features: Features, power: int = 1) -> Floats:
        """Booklet by booklet, since the features of items that are not in one would only add zeros."""
        sums = np.zeros((len(features.items),) * 2)
        always = (features.scales[NOT_GIVEN] != 0) | (features.shifts[NOT_GIVEN] != 0)
        for own in self._by_booklet():
            if (kept := always | given_to_any(own.planes)[features.items]).any():
                sums[np.ix_(kept, kept)] += self.model.scorer.products(
                    *own.sweep(power), _core.Features.create(*features.only(kept))
                )
        return sums

    def _by_booklet(self) -> Iterator["Stratum"]:
        if not any_gaps(self.planes):
            yield self
            return
        for piece in Part(self.planes, self.weights, self.group).pieces():
            for rows in booklets(piece.planes):
                yield Stratum(self.model, *piece.take(rows), self.threads)

    def by_profile(self, features: Features) -> Floats:
        return self.model.scorer.by_profile(*self.sweep(), _core.Features.create(*features))


def indicators(*kinds: tuple[list[int], tuple[float, float, float]]) -> Features:
    """Features that depend on the answers alone: for each kind, a column per item listed."""
    shifts = np.hstack([np.repeat(np.array(values)[:, None], len(items), axis=1) for items, values in kinds])
    return Features(np.empty(0), [j for items, _ in kinds for j in items], np.zeros_like(shifts), shifts)


class PairCounts(NamedTuple):
    """Items by items, over those who answered both."""

    both_right: Floats
    first_right: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    model: Model
    cohort: Cohort
    threads: int | None = None

    @property
    def examinees(self) -> Examinees:
        """For what needs their rows, and so cannot be had on a cluster."""
        return in_memory(self.cohort)

    @cached_property
    def group_models(self) -> list[Model]:
        return [self.model.for_group(name) for name in self.cohort.groups] or [self.model]

    def total(self, each: Callable[[Stratum], _T]) -> _T:
        """As `Cohort.total`. `each` must not hold on to the evidence, which cannot go to a worker."""
        models, threads = self.group_models, self.cohort.threads_per_part(self.threads)

        def of_part(part: Part) -> _T:
            return each(Stratum(models[part.group], *part, threads))

        return self.cohort.total(of_part)

    def by_group(self, each: Callable[[Stratum], _T]) -> list[_T]:
        sums = self.total(lambda stratum: {stratum.group: each(stratum)})
        return [sums[group] for group in range(len(self.group_models))]

    @property
    def is_weighted(self) -> bool:
        return self.cohort.is_weighted

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.model.specification.q.steps or self.cohort.total(lambda part: any_gaps(part.planes)))

    @cached_property
    def squared_weights(self) -> Floats:
        """Their sum in each group."""
        return self.cohort.sizes(2)

    @property
    def effective_share(self) -> float:
        """Kish's effective sample size, as a share of the examinees."""
        return float(self.cohort.count / self.squared_weights.sum())

    @cached_property
    def answer_counts(self) -> NDArray[np.int64]:
        """A row per item, with its number of wrong and of right answers."""
        n_items = len(self.model.items)
        return self.cohort.total(lambda part: answer_counts(part.planes, n_items))

    @cached_property
    def answered(self) -> NDArray[np.int64]:
        """Each item's number of answers."""
        if not self.has_gaps:
            return np.full(len(self.model.items), self.cohort.count)
        return np.asarray(self.answer_counts.sum(axis=1))

    def deviance(self) -> float:
        return -2 * self.total(lambda stratum: stratum.model.scorer.expect(*stratum.sweep())[0])

    @cached_property
    def success(self) -> Floats:
        """Items by profiles, kept off 0 and 1."""
        return self.model.success_table().clip(1e-12, 1 - 1e-12)

    @cached_property
    def reach(self) -> Floats:
        """Items by profiles: the chance of passing the earlier steps of a partial-credit item."""
        reach = np.ones_like(self.success)
        for step in self.later_steps():
            reach[step] = reach[step - 1] * self.success[step - 1]
        return reach

    @cached_property
    def reached_shares(self) -> Floats:
        """Items by profiles: the proportions among those who reach each step."""
        shares = self.reach * self.model.proportions
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def later_steps(self) -> Iterator[int]:
        return (step for step, head in enumerate(self.model.specification.heads.tolist()) if step != head)

    @cached_property
    def pair_counts(self) -> list[PairCounts]:
        """For each group."""
        items = list(range(n := len(self.model.items)))
        require_memory(
            32 * n * n * (len(self.group_models) + thread_count(self.threads) + 8),
            "A table of item pairs",
            "Use fewer items.",
        )
        features = indicators((items, RIGHT), (items if self.has_gaps else [0], GIVEN))
        sums = self.by_group(lambda stratum: stratum.products(features))
        return [
            PairCounts(
                own[:n, :n], np.broadcast_to(own[:n, n:], (n, n)), np.broadcast_to(own[n:, n:], (n, n))
            )
            for own in sums
        ]

    @cached_property
    def profile_counts(self) -> tuple[Floats, Floats]:
        """Items by profiles: the expected right answers, and the expected answers."""
        items = list(range(n := len(self.model.items)))
        features = indicators((items, RIGHT), (items if self.has_gaps else [0], GIVEN))
        require_memory(
            self.success.nbytes * 4 * (2 + thread_count(self.threads)),
            "A table of items by profiles",
            "Use fewer skills.",
        )
        sums = self.total(lambda stratum: stratum.by_profile(features))
        return sums[:n], np.broadcast_to(sums[n:], self.success.shape)

    @cached_property
    def observed_rates(self) -> Floats:
        """Items by profiles: the success seen in each profile, or the model's where nobody is."""
        rates = ratio(*self.profile_counts)
        return np.where(np.isnan(rates), self.success, rates)
