"""What the evidence lets us say of each skill of each examinee."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.model.model import Model

View: TypeAlias = Literal["mastery", "relative"]
Statuses: TypeAlias = NDArray[np.uint8]
"""A row per skill and a column per examinee."""

LEAST_CONTRAST = 0.1
"""The relative view calls skills even unless two of their probabilities differ by this."""


class Status(IntEnum):
    WEAK = 0
    STRONG = 1
    UNCLEAR = 2
    NOT_ASSESSED = 3


NAMES = {
    "mastery": ("practise", "mastered", "undecided", "not_assessed"),
    "relative": ("weaker", "stronger", "middle", "not_assessed"),
}
"""Each view's name for each status. They are keys of the wording too."""


def mastery_statuses(
    model: Model, responses: Responses, scores: pd.DataFrame, thresholds: Sequence[float], band: float
) -> Statuses:
    """The scores' own decisions, less those within `band` of their threshold."""
    statuses = np.empty((len(model.skills), len(scores)), np.uint8)
    for status, skill, threshold in zip(statuses, model.skills, thresholds, strict=True):
        decisions = scores[skill].array
        status[:] = decisions.to_numpy(bool, na_value=False)
        if band:
            status[np.abs(scores[f"p_{skill}"].to_numpy() - threshold) <= band] = Status.UNCLEAR
        if len(open_rows := np.flatnonzero(decisions.isna())):
            touched = _touched(model, responses.take(open_rows), skill)
            status[open_rows] = np.where(touched, Status.UNCLEAR, Status.NOT_ASSESSED)
    return statuses


def _touched(model: Model, responses: Responses, skill: str) -> NDArray[np.bool_]:
    """Who answered an item that needs the skill."""
    touched = np.zeros(len(responses), bool)
    for item in np.flatnonzero(model.q[skill]):
        touched |= responses.answers_to(int(item)) < NOT_GIVEN
    return touched


def relative_statuses(chances: Sequence[Floats], statuses: Statuses) -> Statuses:
    """Each assessed skill against the midpoint of the same examinee's highest and lowest."""
    relative = np.empty_like(statuses)
    for first in range(0, statuses.shape[1], step := 1 << 14):  # Blocks that stay in the cache.
        rows = slice(first, first + step)
        absent = statuses[:, rows] == Status.NOT_ASSESSED
        margins = _margins(np.array([chance[rows] for chance in chances]), absent)
        unclear = np.abs(margins) < LEAST_CONTRAST / 2
        relative[:, rows] = ((margins > 0) & ~unclear) | unclear.view(np.uint8) << 1 | absent * np.uint8(3)
    return relative


def relative_shares(chances: Floats, relative: Statuses) -> Floats:
    """Each assessed skill's probability over their sum; equal where the skills are even.

    Without that exception, probabilities of 0.01 and 0.001 would look like a marked strength.
    """
    sizes = np.where((relative == Status.STRONG).any(axis=0), chances, 1.0)
    sizes[relative == Status.NOT_ASSESSED] = np.nan
    with np.errstate(invalid="ignore"):
        return np.asarray(sizes / np.nansum(sizes, axis=0))


def _margins(chances: Floats, absent: NDArray[np.bool_]) -> Floats:
    chances[absent] = np.nan
    return np.asarray(chances - (np.fmax.reduce(chances) + np.fmin.reduce(chances)) / 2)
