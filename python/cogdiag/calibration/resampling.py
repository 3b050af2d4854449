"""Standard errors from refits: the bootstrap, and replicate weights."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.calibration.search import Search
from cogdiag.errors import DataError, Unavailable, require_choice
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.examinees import read_weights
from cogdiag.evaluation.information import Covariance, Information
from cogdiag.model.model import Model
from cogdiag.resources import thread_count

_T = TypeVar("_T")


@dataclass(frozen=True)
class Bootstrap:
    """Refits to examinees drawn with replacement, within their groups."""

    replications: int = 200
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.replications, Integral) or self.replications < 2:
            raise DataError(f"replications={self.replications!r} must be a whole number, 2 or more.")

    def covariance(self, evidence: Evidence, search: Search) -> Covariance:
        examinees = evidence.examinees
        rows = np.flatnonzero(examinees.counted)
        groups = (
            [rows]
            if examinees.group_codes is None
            else [rows[examinees.group_codes[rows] == g] for g in range(len(examinees.groups))]
        )

        def weights(replication: int) -> Floats:
            random = np.random.default_rng([self.seed, replication])
            drawn = np.concatenate([random.choice(own, len(own)) for own in groups])
            return np.bincount(
                drawn,
                None if examinees.weights is None else examinees.weights[drawn],
                len(examinees.responses),
            ).astype(float)

        models = _refits(evidence, search, weights, self.replications)
        return _spread(models, None, 1 / (self.replications - 1))


@dataclass(frozen=True, eq=False)
class Replicates:
    """Refits under a survey's replicate weights.

    Parameters
    ----------
    weights
        A table with a row per examinee and a column per replicate, or the names of carried columns.
    method
        "jk1" (delete one unit), "jk2" (one replicate per pair), "brr", or "fay".
    fay
        Fay's factor, by which the other half's weights were multiplied.
    scale
        The factor on the sum of squared deviations, if it is not the method's own.
    """

    weights: Any
    method: Literal["jk1", "jk2", "brr", "fay"]
    fay: float = 0.5
    scale: float | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, ("jk1", "jk2", "brr", "fay"))
        if not 0 <= self.fay < 1:
            raise DataError(f"fay={self.fay!r} must be from 0 to below 1.")
        if self.scale is not None and not 0 < self.scale < np.inf:
            raise DataError(f"scale={self.scale!r} must be a number above 0.")

    def covariance(self, evidence: Evidence, search: Search) -> Covariance:
        table = self.weights
        columns = (
            [column for _, column in pd.DataFrame(table).items()] if np.ndim(table) == 2 else list(table)
        )
        if (n := len(columns)) < 2 or (np.ndim(table) == 1 and not isinstance(columns[0], str)):
            raise DataError(
                "Replicate weights are a table with a column per replicate, or two or more column names."
            )
        scales = {"jk1": (n - 1) / n, "jk2": 1.0, "brr": 1 / n, "fay": 1 / (n * (1 - self.fay) ** 2)}
        models = _refits(
            evidence, search, lambda r: read_weights(columns[r], evidence.examinees.responses), n
        )
        return _spread(models, evidence.model, self.scale or scales[self.method])


def each_replication(work: Callable[[int], _T], count: int, threads: int | None) -> list[_T]:
    """Run work(0) to work(count - 1), one on each thread; the core lets go of the GIL."""
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        return list(pool.map(work, range(count)))
    finally:
        pool.shutdown(cancel_futures=True)


def _refits(evidence: Evidence, search: Search, weights: Callable[[int], Floats], count: int) -> list[Model]:
    model, axes = evidence.model, []
    # The information costs a pass for every ten parameters or so, and is a good guide only in large samples.
    if model.specification.n_parameters < min(8 * count, evidence.cohort.count / 50):
        with suppress(Unavailable):
            axes = Information(evidence, True).newton_axes()
    warm = replace(search, starts=0, threads=1, progress=None, axes=axes, with_deviance=False)
    return each_replication(
        lambda r: warm.run(model.specification, evidence.examinees.reweighted(weights(r)), [model])[0],
        count,
        evidence.threads,
    )


def plausible_models(evidence: Evidence, search: Search, count: int) -> list[Model]:
    """Refits under random weights, the Bayesian bootstrap. Fresh starts let them meet other optima too."""
    examinees, specification = evidence.examinees, evidence.model.specification

    def refit(replication: int) -> Model:
        weights = np.random.default_rng([search.seed, replication]).exponential(size=len(examinees.responses))
        reweighted = examinees.reweighted(
            weights if examinees.weights is None else weights * examinees.weights
        )
        return Search(starts=2, tolerance=0.02, seed=replication, threads=1).run(
            specification, reweighted, [evidence.model]
        )[0]

    return each_replication(refit, count, evidence.threads)


def _spread(models: Iterable[Model], centre: Model | None, scale: float) -> Covariance:
    def deviations() -> Iterator[Floats]:
        for name in ("success", "group_rows"):
            values = np.stack([getattr(model, name) for model in models], axis=-1)
            yield (
                values - (getattr(centre, name)[..., None] if centre else values.mean(axis=-1, keepdims=True))
            ) * np.sqrt(scale)

    success, proportions = deviations()
    return Covariance(success, proportions, df=success.shape[1] - 1)
