"""Responses in memory, with their sampling design: weights and groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats
from cogdiag.data import parallel
from cogdiag.data.description import Description
from cogdiag.data.ids import label_of
from cogdiag.data.responses import Responses
from cogdiag.data.screening import pull_of_the_rest
from cogdiag.data.weights import checked_weights, per_examinee
from cogdiag.errors import DataError, Unavailable, listing, suggestion
from cogdiag.evaluation.cohort import Cohort, Part
from cogdiag.model.specification import Specification
from cogdiag.resources import require_memory, thread_count
from cogdiag.sums import added

MAX_GROUPS = 1000
_CODED_AT_ONCE = 1 << 18

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Examinees(Cohort):
    responses: Responses
    weights: Floats | None = None
    """As given; `parts` scales them."""
    group_codes: NDArray[Any] | None = None
    """As int16."""
    groups: tuple[str, ...] = ()
    threads: int = 1
    """For sorting them into parts."""

    @classmethod
    def of(
        cls, responses: Responses, weights: Any = None, groups: Any = None, threads: int | None = None
    ) -> "Examinees":
        weights = None if weights is None else read_weights(weights, responses)
        codes, names = (None, ()) if groups is None else read_groups(groups, responses, thread_count(threads))
        examinees = cls(responses, weights, codes, tuple(map(str, names)), thread_count(threads))
        examinees.refuse_empty()
        return examinees

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Those with an answer and a weight."""
        answered = self.responses.counts[0] > 0
        return answered if self.weights is None else answered & (self.weights > 0)

    def unscaled_parts(self) -> list[Part]:
        """One per group, with a copy of the weights as given."""
        planes, weights, ends = _core.sort_by_group(
            self.responses.planes,
            len(self.responses.items),
            self.weights,
            self.group_codes,
            len(self.groups) or 1,
            self.threads,
        )
        return [
            Part(planes[:, start:end], None if weights is None else weights[start:end], group)
            for group, (start, end) in enumerate(pairwise([0, *ends]))
        ]

    @cached_property
    def parts(self) -> list[Part]:
        parts = self.unscaled_parts()
        count, size = added((part.size(0), part.size()) for part in parts)
        for _, weights, _ in parts:
            if weights is not None and size:
                weights *= count / size
        return parts

    def reweighted(self, weights: Floats) -> "Examinees":
        return replace(self, weights=weights, threads=1)

    def total(self, each: Callable[[Part], _T]) -> _T:
        return added(map(each, self.parts))

    def source(self, specification: Specification, threads: int | None) -> tuple[_core.Sample, int]:
        require_memory(
            2 * self.responses.planes.nbytes, f"Fitting {self.count:,} examinees", "Use a Dask cluster."
        )
        threads = thread_count(threads)
        return _core.Sample.create(specification.core_structure, self.parts, threads), threads

    def threads_per_part(self, threads: int | None) -> int:
        return thread_count(threads)

    def matches(self, other: Cohort) -> bool:
        if not isinstance(other, Examinees):
            return super().matches(other)
        return np.array_equal(self.responses.planes, other.responses.planes) and np.array_equal(
            np.array(self.weights), np.array(other.weights)
        )

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @property
    def description(self) -> Description:
        return Description.of(self.responses)

    @cached_property
    def pull(self) -> Floats:
        return pull_of_the_rest(self.responses)


def in_memory(cohort: Cohort) -> Examinees:
    """For what is not a sum."""
    if not isinstance(cohort, Examinees):
        raise Unavailable(
            "This needs the examinees' rows, which stay on Dask's workers. Fit or evaluate some of them in "
            "memory, as in cd.fit(responses.sample(frac=0.01).compute(), q)."
        )
    return cohort


def _given(values: Any, responses: Responses, what: str) -> Any:
    """The values, or the carried column that they name."""
    if not isinstance(values, str):
        return values
    carried = pd.DataFrame() if responses.carried is None else responses.carried
    if values not in carried:
        raise DataError(
            f"The responses have no column {values!r} for the {what}s.{suggestion(values, carried)} If "
            f"they were read beforehand, read them with carry={values!r}."
        )
    return carried[values].array


def read_weights(values: Any, responses: Responses) -> Floats:
    """From a carried column's name, or as `checked_weights` takes them."""
    weights = checked_weights(_given(values, responses, "weight"), responses.ids)
    # The caller may go on to change their own array.
    return weights if isinstance(values, str) else weights.copy()


def read_groups(
    values: Any, responses: Responses, threads: int = 1
) -> "tuple[NDArray[np.int16], pd.Index[Any]]":
    """Each examinee's code, and the groups in order."""
    codes, names = coded_groups(
        per_examinee(_given(values, responses, "group"), responses.ids, "group"), threads
    )
    if codes.min(initial=0) < 0:
        raise DataError(
            f"Examinee {label_of(responses.ids, int(codes.argmin()))!r} has no group. "
            "Give everyone one, or leave them out."
        )
    return codes, names


def coded_groups(
    values: "pd.Series[Any] | pd.Index[Any]", threads: int = 1
) -> "tuple[NDArray[np.int16], pd.Index[Any]]":
    """A missing value has the code -1."""
    column = pd.Series(values, copy=False)
    codes = np.empty(len(column), np.int16)
    # In pieces, since text takes some 30 bytes an examinee to code.
    pieces = [slice(first, first + _CODED_AT_ONCE) for first in range(0, len(column) or 1, _CODED_AT_ONCE)]

    def code(rows: slice) -> "pd.Index[Any]":
        codes[rows], own = pd.factorize(column.iloc[rows])
        return _few(own)

    found = list(parallel.each(code, pieces, len(column) - _CODED_AT_ONCE, threads))
    names = pd.factorize(_few(found[0].append(found[1:]).unique()), sort=True)[1]
    for rows, own in zip(pieces, found, strict=True):
        codes[rows] = np.append(names.get_indexer(own), -1).astype(np.int16).take(codes[rows])
    return codes, names


def _few(groups: "pd.Index[Any]") -> "pd.Index[Any]":
    if len(groups) > MAX_GROUPS:
        raise DataError(
            f"There are {len(groups):,} groups or more, such as {listing(groups[:3])}; "
            f"the limit is {MAX_GROUPS:,}."
        )
    return groups
