"""Weights, and other values that come one for each examinee."""

from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.data.cells import numbers
from cogdiag.data.ids import label_of
from cogdiag.errors import DataError


def per_examinee(values: Any, ids: "pd.Index[Any]", what: str) -> "pd.Series[Any]":
    """From a Series (matched by id) or a sequence (by position)."""
    if np.ndim(values) != 1:
        raise DataError(f"Give the {what}s as a column's name, or as one value per examinee.")
    column = pd.Series(values, copy=False)
    labelled = isinstance(values, pd.Series) and not column.index.equals(pd.RangeIndex(len(column)))
    if labelled and not column.index.equals(ids) and not ids.equals(pd.RangeIndex(len(column))):
        labels = column.index.astype(str)
        places = labels.get_indexer(ids.astype(str)) if labels.is_unique else np.full(1, -1)
        if places.min(initial=0) < 0:
            raise DataError(
                f"The {what}s are labelled, but do not hold examinee {label_of(ids, int(places.argmin()))!r} "
                "once. Label them by id, or pass an array."
            )
        column = column.iloc[places]
    if len(column) != len(ids):
        raise DataError(f"There are {len(column):,} {what}s for {len(ids):,} examinees. Give one for each.")
    return column


def checked_weights(values: Any, ids: "pd.Index[Any]") -> Floats:
    """A number of 0 or more for each id, matched as by `per_examinee`. It may be a view of `values`."""
    column = per_examinee(values, ids, "weight")
    weights = numbers(column)
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < 1e100):
        row = int(((weights >= 0) & (weights < 1e100)).argmin())
        held = "no weight" if pd.isna(value := column.iloc[[row]].tolist()[0]) else f"the weight {value!r}"
        raise DataError(f"Examinee {label_of(ids, row)!r} has {held}. Give everyone a number of 0 or more.")
    return weights
