"""Replicate weights that were read as columns of the responses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cogdiag.calibration.resampling import Replicates
from cogdiag.data.names import fold
from cogdiag.data.responses import Responses
from cogdiag.errors import DataError
from cogdiag.evaluation.examinees import read_weights

_RANGE = re.compile(r"(.*?)(\d{1,4})\.\.(?:\1)?(\d{1,4})")


def spelt_out(names: Iterable[str]) -> list[str]:
    """With each range, such as "rep1..rep80" or "rep01..80", as its names."""
    columns = []
    for name in names:
        if found := _RANGE.fullmatch(name):
            stem, first, last = found.groups()
            if int(last) < int(first):
                raise DataError(f"The range of columns {name!r} runs backwards. Put the lower number first.")
            columns += [f"{stem}{number:0{len(first)}}" for number in range(int(first), int(last) + 1)]
        else:
            columns.append(name)
    return columns


def carried_replicates(
    responses: Responses, names: Sequence[str], weights: str | None, **options: Any
) -> tuple[Replicates, Responses]:
    """Checked replicates from carried columns; and the responses without them, as they belong in no output.

    `weights` names the full weights, and `options` are those of `Replicates`.
    """
    if len({*map(fold, names)} - {fold(weights or "")}) < max(len(names), 2):
        raise DataError(
            "As the weights of the replicates, name two or more columns, each once, without the full weights."
        )
    table = {}
    for name in names:
        try:
            table[name] = read_weights(name, responses)
        except DataError as error:
            raise DataError(f"{error} It is in the replicate weights {name!r}.") from None
    rest = None if responses.carried is None else responses.carried.drop(columns=list(names))
    return Replicates(pd.DataFrame(table, copy=False), **options), replace(responses, carried=rest)
