"""Who was given which items."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats, Indices

_LEAST_BOOKLET_SIZE = 500


def any_gaps(planes: NDArray[np.uint8]) -> bool:
    return any(np.bitwise_or.reduce(plane) & 0xAA for plane in planes)


def given_to_any(planes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each place of an item in the planes."""
    return np.asarray(np.bitwise_and.reduce(planes, axis=1)[:, None] >> np.arange(1, 8, 2) & 1 == 0).ravel()


def booklets(planes: NDArray[np.uint8]) -> list[Indices]:
    """The rows of each common booklet, whatever they left out here and there; and then all other rows."""
    hashes = np.zeros(planes.shape[1], np.uint64)
    for plane in planes:
        hashes = hashes * np.uint64(0x100000001B3) + (plane & 0xAA == 0xAA)
    codes = pd.factorize(hashes)[0]
    common = np.bincount(codes) >= _LEAST_BOOKLET_SIZE
    kinds = np.where(common, common.cumsum(), common.sum() + 1).astype(np.uint16)[codes]
    return [rows for rows in np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()) if len(rows)]


def distinct_gaps(
    planes: NDArray[np.uint8], items: Indices, weights: Floats | None
) -> tuple[NDArray[np.bool_], Indices, Floats]:
    """The sets of these items that were given (items by sets), each examinee's set, each set's weight."""
    if not any_gaps(planes):
        size = planes.shape[1] if weights is None else weights.sum()
        return np.ones((len(items), 1), bool), np.zeros(planes.shape[1], np.intp), np.array([size], float)
    masks = np.zeros(len(planes), dtype=np.uint8)
    np.bitwise_or.at(masks, items // 4, (2 << 2 * (items % 4)).astype(np.uint8))
    codes = np.zeros(planes.shape[1], dtype=np.int64)
    for first in range(0, len(planes), 4):  # Four planes at a time fit beside the code so far.
        for plane, mask in zip(planes[first : first + 4], masks[first : first + 4], strict=True):
            codes = codes << 8 | plane & mask
        codes = pd.factorize(codes)[0]
    examples = np.zeros(codes.max(initial=-1) + 1, dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    given = planes[:, examples][items // 4] >> (2 * (items[:, None] % 4) + 1).astype(np.uint8) & 1 == 0
    return given, codes, np.bincount(codes, weights).astype(float)


def given_together(
    given: NDArray[np.bool_], weights: Floats, first: Indices, second: Indices, threads: int
) -> Floats:
    """Pairs by pairs, each with its lower item first: the weight of the sets that hold all their items."""
    # The core visits each choice of four missing items, at some thirty times the cost of a term in BLAS.
    choices = ((len(given) + 1.5 - np.count_nonzero(given, axis=0)) ** 4).sum() / 24
    if (
        len(given) ** 4 / 24 < len(first) ** 2
        and 30 * (choices + len(first) ** 2) < len(weights) * len(first) ** 2
    ):
        return _core.overlaps(given.T, weights, first.tolist(), second.tolist(), threads)
    sums = np.zeros((len(first), len(first)))
    # Sets from one booklet are put together, so that each product need span only that booklet's pairs.
    order = np.lexsort(np.packbits(given, axis=0) != 0)
    for own in np.array_split(order, -(-len(order) * len(first) // 2**22)):
        some = given[:, own]
        seen = np.asarray(some.any(axis=1))
        used = np.flatnonzero(seen[first] & seen[second])
        marks = (some[first[used]] & some[second[used]]) * np.sqrt(weights[own])
        sums[np.ix_(used, used) if len(used) < len(first) else ...] += marks @ marks.T
    return sums
