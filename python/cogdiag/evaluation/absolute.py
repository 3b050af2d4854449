"""The tables of absolute fit. A statistic that cannot be had is missing, with its reason."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from cogdiag.errors import Unavailable
from cogdiag.evaluation import m2
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.item_fit import item_rmsea, s_x2
from cogdiag.evaluation.pairs import Pairs
from cogdiag.evaluation.significance import normal_p, small_algebra
from cogdiag.resources import thread_count

_T = TypeVar("_T")
_PAIR_NAMES = ("srmsr", "madcor", "madres", "mx2", "mx2_max", "madq3")
_ITEM_NAMES = [
    "rmsea",
    "sx2",
    "sx2_df",
    "sx2_p",
    "sx2_p_holm",
    "observed",
    "expected",
    "proportion_z",
    "proportion_p_holm",
]


def attempt(compute: Callable[[], _T]) -> _T | str:
    """The result, or the reason that there is none."""
    try:
        return compute()
    except Unavailable as reason:
        return str(reason)


def absolute_fit(evidence: Evidence) -> "pd.Series[float]":
    parts: list[tuple[Sequence[str], Callable[[], dict[str, float]]]] = [
        (m2.NAMES, lambda: m2.m2(evidence)),
        (_PAIR_NAMES, small_algebra()(Pairs(evidence).summaries)),
    ]
    values: dict[str, float] = {}
    reasons: dict[str, str] = {}
    for names, compute in parts:
        if isinstance(result := attempt(compute), str):
            reasons |= dict.fromkeys(names, result)
            result = dict.fromkeys(names, np.nan)
        values |= result
    series = pd.Series(values, dtype=float, name="absolute fit")
    series.attrs["reasons"] = reasons
    return series


@small_algebra()
def item_fit(evidence: Evidence) -> pd.DataFrame:
    table = pd.DataFrame(
        np.nan, index=pd.Index(evidence.model.items, name="item"), columns=_ITEM_NAMES
    ).assign(note="")
    for compute in (
        lambda: s_x2(evidence),
        lambda: pd.DataFrame({"rmsea": item_rmsea(evidence)}),
        Pairs(evidence).proportions,
    ):
        if isinstance(result := attempt(compute), str):
            table["note"] = (table["note"] + " " + result).str.strip()
        else:
            table[result.columns] = result.set_axis(table.index)
    table.loc[evidence.answered == 0, "note"] = "Nobody answered it."
    return table


def person_fit(evidence: Evidence) -> pd.DataFrame:
    responses = evidence.examinees.responses
    lz = evidence.model.scorer.person_fit(responses.planes, thread_count(evidence.threads))
    tail = normal_p(lz) / 2
    return pd.DataFrame({"lz": lz, "p": np.where(lz < 0, tail, 1 - tail)}, index=responses.ids)
