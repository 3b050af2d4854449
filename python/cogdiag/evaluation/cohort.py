"""All that fits and statistics know of the examinees, who may be in memory or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats, Indices
from cogdiag.data.description import Description
from cogdiag.errors import DataError, listing
from cogdiag.model.specification import Specification
from cogdiag.sums import added

PIECE_ROWS = 1 << 21

_T = TypeVar("_T")


class Part(NamedTuple):
    """Some examinees of one group, as the core takes them. Each has an answer and a weight."""

    planes: NDArray[np.uint8]
    weights: Floats | None
    """Over the whole cohort, they sum to the number of examinees."""
    group: int

    def size(self, power: int = 1) -> float:
        """The sum of the weights to this power."""
        if self.weights is None or not power:
            return int(self.planes.shape[1])
        return float((self.weights if power == 1 else self.weights**power).sum())

    def take(self, rows: Indices) -> "Part":
        planes = np.array([plane.take(rows) for plane in self.planes])
        return Part(planes, None if self.weights is None else self.weights[rows], self.group)

    def pieces(self) -> Iterator["Part"]:
        for first in range(0, self.planes.shape[1], PIECE_ROWS):
            rows = slice(first, first + PIECE_ROWS)
            yield Part(self.planes[:, rows], None if self.weights is None else self.weights[rows], self.group)


class Cohort(ABC):
    groups: tuple[str, ...]

    @abstractmethod
    def total(self, each: Callable[[Part], _T]) -> _T:
        """The results for all the parts, `added` in a fixed order. `each` may be pickled, closure and all."""

    @abstractmethod
    def source(
        self, specification: Specification, threads: int | None
    ) -> "tuple[_core.Sample | _core._Source, int]":
        """Where a search gets its expected counts, and the threads to run it on."""

    @abstractmethod
    def threads_per_part(self, threads: int | None) -> int: ...

    @property
    @abstractmethod
    def is_weighted(self) -> bool: ...

    @property
    @abstractmethod
    def description(self) -> Description: ...

    @property
    @abstractmethod
    def pull(self) -> Floats:
        """See `pull_of_the_rest`."""

    def total_in_pieces(self, each: Callable[[Part], _T]) -> _T:
        """As `total`, for work that takes many bytes an examinee."""
        return self.total(lambda part: added(map(each, part.pieces())))

    def sizes(self, power: int = 1) -> Floats:
        """By group, the sum of the weights to this power."""
        sums = self.total(lambda part: {part.group: part.size(power)}) or {}
        return np.array([sums.get(group, 0) for group in range(len(self.groups) or 1)], float)

    @cached_property
    def count(self) -> int:
        """Those with an answer and a weight."""
        return int(self.sizes(0).sum())

    @cached_property
    def shares(self) -> Floats:
        """Of each group."""
        sizes = self.sizes() if self.groups else np.ones(1)
        return np.asarray(sizes / sizes.sum())

    def matches(self, other: "Cohort") -> bool:
        """Whether both hold the same answers with the same weights, whatever their groups."""
        if self is other:
            return True
        mine, theirs = self.total_in_pieces(_checksums), other.total_in_pieces(_checksums)
        return mine[0] % 2**64 == theirs[0] % 2**64 and bool(np.isclose(mine[1], theirs[1], 1e-11, 0))

    def refuse_empty(self) -> None:
        if not self.count:
            raise DataError("The responses hold no answers, so there is nothing to fit.")
        if empty := [name for name, share in zip(self.groups, self.shares, strict=False) if not share]:
            raise DataError(
                f"Nobody in group {listing(empty)} has both an answer and a weight. Leave the group out."
            )


def _checksums(part: Part) -> tuple[int, float]:
    """The plain and the weighted sum of a hash of each examinee's answers."""
    hashes = np.zeros(part.planes.shape[1], np.uint64)
    for plane in part.planes:
        hashes = (hashes ^ hashes >> np.uint64(29) ^ plane) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return int(hashes.sum()), float((hashes * (1.0 if part.weights is None else part.weights)).sum())
