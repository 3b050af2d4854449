"""Who was given which items."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, Indices


def any_gaps(planes: NDArray[np.uint8]) -> bool:
    return any(np.bitwise_or.reduce(plane) & 0xAA for plane in planes)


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


def given_together(given: NDArray[np.bool_], weights: Floats, first: Indices, second: Indices) -> Floats:
    """Pairs by pairs, among which is each item with itself: the weight of the sets that hold both."""
    sums = np.zeros((len(first), len(first)))
    pairs_missing = np.count_nonzero(~given, axis=0) ** 2 / 2
    # A sparse product costs about a hundred times as much for each term.
    if 100 * (np.square(pairs_missing).sum() + 10 * sums.size) < len(weights) * sums.size:
        return _from_missing(~given, weights, first, second)
    # Sets from one booklet are put together, so that each product need span only that booklet's pairs.
    order = np.lexsort(np.packbits(given, axis=0) != 0)
    for own in np.array_split(order, -(-len(order) * len(first) // 2**22)):
        some = given[:, own]
        seen = np.asarray(some.any(axis=1))
        used = np.flatnonzero(seen[first] & seen[second])
        marks = (some[first[used]] & some[second[used]]) * np.sqrt(weights[own])
        sums[np.ix_(used, used) if len(used) < len(first) else ...] += marks @ marks.T
    return sums


def _from_missing(missing: NDArray[np.bool_], weights: Floats, first: Indices, second: Indices) -> Floats:
    """A pair is given if neither is missing: 1, less one mark for each item, plus one for both."""
    from scipy.sparse import csr_array, eye_array

    n = len(first)
    sums = np.zeros((n + 1, n + 1))
    for start in range(0, len(weights), step := 2**25 // n):
        some = missing[:, start : start + step]
        marks = csr_array(np.vstack([some[first] & some[second], np.ones(some.shape[1], bool)]))
        sums += (marks * weights[start : start + step] @ marks.T).toarray()
    alone = np.zeros(len(missing), dtype=np.intp)
    alone[first[first == second]] = np.flatnonzero(first == second)
    unit = eye_array(n + 1, format="csr")
    change = unit[np.full(n, n)] - unit[alone[first]] - unit[alone[second]] + unit[:n]
    return np.asarray(change @ (change @ sums).T)
