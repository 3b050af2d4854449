"""What the evidence lets us say of each skill of each examinee."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats
from cogdiag.data.cells import Rows
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.model import patterns
from cogdiag.model.model import Model

View: TypeAlias = Literal["mastery", "relative"]
Statuses: TypeAlias = NDArray[np.uint8]
"""A row per skill and a column per examinee."""

SURE = 0.9
"""A decision this certain stands even if it rests on the examinee's other skills."""
_NO_EFFECT = 1e-9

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


def scored_statuses(model: Model, responses: Responses, scores: pd.DataFrame) -> Statuses:
    """The scores' own decisions. Where they make none, the skill was either tied or untouched."""
    statuses = np.empty((len(model.skills), len(scores)), np.uint8)
    for status, skill in zip(statuses, model.skills, strict=True):
        decisions = scores[skill].array
        status[:] = decisions.to_numpy(bool, na_value=False)
        if len(open_rows := np.flatnonzero(decisions.isna())):
            touched = _answered_any(responses, np.flatnonzero(model.q[skill]).tolist())[open_rows]
            status[open_rows] = np.where(touched, Status.UNCLEAR, Status.NOT_ASSESSED)
    return statuses


def mastery_statuses(
    model: Model,
    responses: Responses,
    chances: Sequence[Floats],
    scored: Statuses,
    thresholds: Sequence[float],
    band: float,
) -> Statuses:
    """Withhold the decisions that are within `band` of their threshold, or beyond the test's reach."""
    statuses = scored.copy()
    for k, (status, chance) in enumerate(zip(statuses, chances, strict=True)):
        if band:
            near = (chance >= thresholds[k] - band) & (chance <= thresholds[k] + band)
            status[near & (status < Status.UNCLEAR)] = Status.UNCLEAR
        telling = [item for item, effect in _effects(model, k) if effect.all()]
        if not (shown := _answered_any(responses, telling)).all():
            doubtful = np.flatnonzero(
                ~shown & (chance > 1 - SURE) & (chance < SURE) & (status < Status.UNCLEAR)
            )
            status[_hidden(model, responses, scored, k, doubtful)] = Status.UNCLEAR
    return statuses


def _effects(model: Model, skill: int) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Each item that needs the skill, and in which of its patterns the skill changes its success."""
    specification = model.specification
    for item, span in enumerate(specification.spans):
        if skill in (positions := specification.q.positions(item)):
            success = model.success[span]
            other = patterns.everything(len(positions)) ^ (1 << positions.index(skill))
            yield item, np.abs(success - success[other]) > _NO_EFFECT


def _hidden(model: Model, responses: Responses, scored: Statuses, skill: int, rows: Rows) -> Rows:
    """Those whose items would go just as well with the skill as without it, given their other skills.

    Under DINA, say, a wrong answer shows nothing of one skill if the other that it needs is lacking too.
    """
    specification = model.specification
    profiles = np.zeros(len(rows), np.uint32)
    for k, own in enumerate(scored):
        profiles |= (own[rows] == Status.STRONG).astype(np.uint32) << k
    left = np.arange(len(rows))
    if specification.is_restricted:
        left = left[np.isin(profiles ^ (1 << skill), specification.profiles)]
    for item, effect in _effects(model, skill):
        shows = effect[patterns.reduce(profiles[left], specification.q.positions(item))]
        left = left[~(shows & (responses.answers_to(item)[rows[left]] < NOT_GIVEN))]
        if not len(left):
            break
    return rows[left]


def _answered_any(responses: Responses, items: Iterable[int]) -> NDArray[np.bool_]:
    gaps = np.zeros(len(responses.planes), np.uint8)
    for item in items:
        gaps[item // 4] |= NOT_GIVEN << 2 * (item % 4)
    answered = np.zeros(len(responses), np.uint8)
    for plane in np.flatnonzero(gaps):
        answered |= ~responses.planes[plane] & gaps[plane]
    return np.asarray(answered > 0)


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
