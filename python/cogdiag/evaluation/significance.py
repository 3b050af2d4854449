"""Tail probabilities, and the algebra of Wald tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogdiag.arrays import Floats


def chi2_p(statistic: ArrayLike, df: ArrayLike) -> Floats:
    from scipy.special import chdtrc

    return np.asarray(chdtrc(np.where(np.greater(df, 0), df, np.nan), np.maximum(statistic, 0)), dtype=float)


def normal_p(z: ArrayLike) -> Floats:
    """Two-sided."""
    return chi2_p(np.square(z), 1)


def holm(p: ArrayLike) -> Floats:
    """Holm's adjustment, over the values that are not missing."""
    p = np.asarray(p, dtype=float)
    order = p.argsort()[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def wald(
    contrasts: Floats, covariance: Floats, most_df: int | None = None, *, error_df: int | None = None
) -> tuple[float, int]:
    """The chi-square statistic and its degrees of freedom, which leave out contrasts that cannot vary.

    A covariance from refits has `error_df`. The statistic is then the one that gives the p of Hotelling's F.
    """
    from scipy.special import chdtri, fdtrc

    spread = np.sqrt(covariance.diagonal().clip(1e-300))
    values, vectors = np.linalg.eigh(covariance / spread / spread[:, None])
    kept = (values > 1e-12) & (np.arange(len(values))[::-1] < (most_df or len(values)))
    value, df = float((((contrasts / spread) @ vectors[:, kept]) ** 2 / values[kept]).sum()), int(kept.sum())
    if error_df is None or not df:
        return value, df
    spare = error_df - df + 1
    return float(np.minimum(value, chdtri(df, fdtrc(df, spare, value * spare / (df * error_df))))), df


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def small_algebra(size: int = 0) -> Iterator[None]:
    """Keep BLAS on one thread, unless matrices are large: its idle threads spin, and starve the core's."""
    with _blas().limit(limits=None if size > 1500 else 1):
        yield
