"""Responses with their sampling design: weights and groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, Indices
from cogdiag.data.responses import Responses
from cogdiag.errors import DataError, listing, suggestion

MAX_GROUPS = 1000


class Part(NamedTuple):
    """One group's examinees, as the core takes them."""

    planes: NDArray[np.uint8]
    weights: Floats | None
    group: int

    @property
    def size(self) -> float:
        return float(self.planes.shape[1] if self.weights is None else self.weights.sum())


@dataclass(frozen=True, eq=False)
class Examinees:
    responses: Responses
    weights: Floats | None = None
    """As given; `parts` scales them."""
    group_codes: Indices | None = None
    groups: tuple[str, ...] = ()

    @classmethod
    def of(cls, responses: Responses, weights: Any = None, groups: Any = None) -> "Examinees":
        examinees = cls(responses, None if weights is None else read_weights(weights, responses))
        if groups is not None:
            codes, names = pd.factorize(per_examinee(groups, responses, "group"), sort=True)
            if codes.min(initial=0) < 0:
                raise DataError(
                    f"Examinee {_id(responses, codes.argmin())} has no group. "
                    "Give everyone one, or leave them out."
                )
            if len(names) > MAX_GROUPS:
                raise DataError(
                    f"There are {len(names):,} groups, such as {listing(names, 3)}; "
                    f"the limit is {MAX_GROUPS:,}."
                )
            examinees = replace(examinees, group_codes=codes, groups=tuple(map(str, names)))
        if not examinees.count:
            raise DataError("The responses hold no answers, so there is nothing to fit.")
        if empty := [
            name for name, share in zip(examinees.groups, examinees.shares, strict=False) if not share
        ]:
            raise DataError(
                f"Nobody in group {listing(empty)} has both an answer and a weight. Leave the group out."
            )
        return examinees

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Those with an answer and a weight."""
        answered = self.responses.counts[0] > 0
        return answered if self.weights is None else answered & (self.weights > 0)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.counted))

    @cached_property
    def parts(self) -> list[Part]:
        """One per group, with weights that sum to the number of examinees in all."""
        planes, weights = self.responses.planes, self.weights
        if weights is not None:
            weights = weights * (self.count / weights.sum(where=self.counted))
        if self.group_codes is None and self.count == len(self.responses):
            return [Part(planes, weights, 0)]
        rows = np.flatnonzero(self.counted)
        codes = (
            np.zeros(len(rows), dtype=np.int16)
            if self.group_codes is None
            else self.group_codes[rows].astype(np.int16)
        )
        by_group = np.split(
            rows[codes.argsort(kind="stable")], np.bincount(codes, minlength=len(self.groups)).cumsum()[:-1]
        )
        return [
            Part(planes.take(own, axis=1), None if weights is None else weights[own], group)
            for group, own in enumerate(by_group)
        ]

    @cached_property
    def shares(self) -> Floats:
        """Of each group."""
        sizes = np.array([part.size for part in self.parts])
        return np.asarray(sizes / sizes.sum())

    def reweighted(self, weights: Floats) -> "Examinees":
        return replace(self, weights=weights)


def _id(responses: Responses, row: Any) -> str:
    return repr(responses.ids[[row]].tolist()[0])


def per_examinee(values: Any, responses: Responses, what: str) -> "pd.Series[Any]":
    """From a carried column's name, a Series (matched by id) or a sequence (by position)."""
    if isinstance(values, str):
        carried = pd.DataFrame() if responses.carried is None else responses.carried
        if values not in carried:
            raise DataError(
                f"The responses have no column {values!r} for the {what}s.{suggestion(values, carried)} If "
                f"they were read beforehand, read them with carry={values!r}."
            )
        values = carried[values]
    if np.ndim(values) != 1:
        raise DataError(f"Give the {what}s as a column's name, or as one value per examinee.")
    column = pd.Series(values, copy=False)
    labelled = isinstance(values, pd.Series) and not column.index.equals(pd.RangeIndex(len(column)))
    if (
        labelled
        and not column.index.equals(responses.ids)
        and not responses.ids.equals(pd.RangeIndex(len(column)))
    ):
        ids = column.index.astype(str)
        places = ids.get_indexer(responses.ids.astype(str)) if ids.is_unique else np.full(1, -1)
        if places.min(initial=0) < 0:
            raise DataError(
                f"The {what}s are labelled, but do not hold examinee {_id(responses, places.argmin())} "
                "once. Label them by id, or pass an array."
            )
        column = column.iloc[places]
    if len(column) != len(responses):
        raise DataError(
            f"There are {len(column):,} {what}s for {len(responses):,} examinees. Give one for each."
        )
    return column


def read_weights(values: Any, responses: Responses) -> Floats:
    column = per_examinee(values, responses, "weight")
    weights = np.array(pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan))
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights < 1e100)))):
        held = "no weight" if pd.isna(value := column.iloc[bad[:1]].tolist()[0]) else f"the weight {value!r}"
        raise DataError(f"Examinee {_id(responses, bad[0])} has {held}. Give everyone a number of 0 or more.")
    return weights
