"""A model and its examinees, with the sums over them that several statistics share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats, ratio
from cogdiag.data.screening import answer_counts
from cogdiag.evaluation.examinees import Examinees
from cogdiag.model.model import Model
from cogdiag.resources import require_memory, thread_count

RIGHT, GIVEN = (0.0, 1.0, 0.0), (1.0, 1.0, 0.0)
"""Indicators, by answer: wrong, right, not given."""


class Stratum(NamedTuple):
    """One group, under its own proportions."""

    model: Model
    planes: NDArray[np.uint8]
    weights: Floats | None
    threads: int

    def sweep(self, power: int = 1) -> tuple[NDArray[np.uint8], Floats | None, int]:
        """The first arguments of a sum in the core, with the weights to this power."""
        return self.planes, None if self.weights is None else self.weights**power, self.threads

    def class_counts(self, power: int = 1) -> Floats:
        return self.model.scorer.expect(*self.sweep(power))[1][-len(self.model.proportions) :]

    def products(self, features: _core.Features, power: int = 1) -> Floats:
        return self.model.scorer.products(*self.sweep(power), features)


def indicators(*kinds: tuple[list[int], tuple[float, float, float]]) -> _core.Features:
    """Features that depend on the answers alone: for each kind, a column per item listed."""
    shifts = np.hstack([np.repeat(np.array(values)[:, None], len(items), axis=1) for items, values in kinds])
    return _core.Features.create(
        np.empty(0), [j for items, _ in kinds for j in items], np.zeros_like(shifts), shifts
    )


class PairCounts(NamedTuple):
    """Items by items, over those who answered both."""

    both_right: Floats
    first_right: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    model: Model
    examinees: Examinees
    threads: int | None = None

    @cached_property
    def strata(self) -> list[Stratum]:
        models = [self.model.for_group(name) for name in self.examinees.groups] or [self.model]
        return [
            Stratum(models[group], planes, weights, thread_count(self.threads))
            for planes, weights, group in self.examinees.parts
        ]

    @property
    def is_weighted(self) -> bool:
        return self.examinees.weights is not None

    @cached_property
    def has_gaps(self) -> bool:
        return bool(
            (self.examinees.responses.counts[0][self.examinees.counted] < len(self.model.items)).any()
        )

    @cached_property
    def effective_share(self) -> float:
        """Kish's effective sample size, as a share of the examinees."""
        squares = sum(
            s.planes.shape[1] if s.weights is None else np.square(s.weights).sum() for s in self.strata
        )
        return float(self.examinees.count / squares)

    @cached_property
    def answered(self) -> NDArray[np.int64]:
        """Each item's number of answers."""
        if not self.has_gaps:
            return np.full(len(self.model.items), self.examinees.count)
        return np.asarray(answer_counts(self.examinees.responses.planes, len(self.model.items)).sum(axis=1))

    def total(self, each: Callable[[Stratum], Floats]) -> Floats:
        return np.asarray(sum(map(each, self.strata)))

    def deviance(self) -> float:
        return -2 * sum(stratum.model.scorer.expect(*stratum.sweep())[0] for stratum in self.strata)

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
        """For each stratum."""
        items = list(range(n := len(self.model.items)))
        require_memory(
            32 * n * n * (len(self.strata) + thread_count(self.threads) + 8),
            "A table of item pairs",
            "Use fewer items.",
        )
        features = indicators((items, RIGHT), (items if self.has_gaps else [0], GIVEN))
        sums = [stratum.products(features) for stratum in self.strata]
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
        sums = self.total(lambda stratum: stratum.model.scorer.by_profile(*stratum.sweep(), features))
        return sums[:n], np.broadcast_to(sums[n:], self.success.shape)

    @cached_property
    def observed_rates(self) -> Floats:
        """Items by profiles: the success seen in each profile, or the model's where nobody is."""
        rates = ratio(*self.profile_counts)
        return np.where(np.isnan(rates), self.success, rates)
