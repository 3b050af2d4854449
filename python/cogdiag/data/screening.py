"""What the answers alone say against an item, before any model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats
from cogdiag.data.coding import NOT_GIVEN
from cogdiag.data.packed import Planes, Responses

_SURVEYED_CELLS = 4_000_000
_MISKEYED_Z = -3.0


def answer_counts(planes: Planes, n_items: int) -> NDArray[np.int64]:
    """A row per item, with its number of wrong and of right answers."""
    by_byte = np.zeros((len(planes), 256), np.int64)
    for first in range(0, planes.shape[1], step := 1 << 16):  # bincount widens each byte to eight.
        by_byte += [np.bincount(plane[first : first + step], minlength=256) for plane in planes]
    answers = (np.arange(256)[:, None] >> np.arange(0, 8, 2)) & 3
    counts = [(by_byte @ (answers == answer)).ravel()[:n_items] for answer in (0, 1)]
    return np.column_stack(counts)


def pull_of_the_rest(responses: Responses, share: float = 1) -> Floats:
    """Each item's covariance with the test's main dimension, and the variance of that: two rows of sums.

    The model cannot say: when all of a skill's items are miskeyed, it fits them with the skill inverted.
    `share` is the part of all the examinees that these are.
    """
    most = max(int(share * _SURVEYED_CELLS) // len(responses.items), 2000)
    rows = np.sort(np.random.default_rng(0).choice(len(responses), min(most, len(responses)), replace=False))
    answers = Responses(pd.Index(rows), responses.items, responses.planes[:, rows]).to_array()
    given = (answers != NOT_GIVEN).astype(np.float32)
    right = (answers == 1).astype(np.float32)
    centred = right - given * (right.sum(axis=0) / np.maximum(given.sum(axis=0), 1))
    squares = centred**2
    spreads = squares.sum(axis=0)
    loadings = np.ones(len(spreads), dtype=np.float32)
    for _ in range(12):  # Power iteration on the covariances; the added term keeps it from oscillating.
        covariances = centred.T @ (centred @ loadings) - spreads * loadings
        loadings = covariances / max(np.abs(covariances).max(), 1e-9) + loadings / 2
    loadings *= 1 if (loadings > 0).sum() >= (loadings < 0).sum() else -1
    rest = (centred @ loadings)[:, None] - centred * loadings
    noise = spreads * (given * rest**2).sum(axis=0) / np.maximum(given.sum(axis=0), 1)
    return np.array([(centred * rest).sum(axis=0), noise], float)


def item_problems(
    steps: Sequence[int], wrong: NDArray[np.int64], right: NDArray[np.int64], pull: Floats
) -> dict[str, NDArray[np.bool_]]:
    """For each problem, the most basic first, which items have it. The figures are those of this module."""
    step = np.array(steps or [0] * len(right))
    return {
        "nobody reached this step, so it is not calibrated": (wrong + right == 0) & (step > 1),
        "nobody answered it, so it is not calibrated": wrong + right == 0,
        "everyone who reached this step passed it, so the score below it is never given": (wrong == 0)
        & (step > 0),
        "nobody passed this step, so check the item's top score": (right == 0) & (step > 0),
        "everyone got it right": wrong == 0,
        "everyone got it wrong, so it is likely miskeyed": right == 0,
        "likely miskeyed: it runs against the rest of the test": pull[0] < _MISKEYED_Z * np.sqrt(pull[1]),
    }
