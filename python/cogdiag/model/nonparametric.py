"""Classification with no fitted model, for a single classroom."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices, Profiles, ratio
from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.data.responses import NOT_GIVEN, Codes, read_responses
from cogdiag.errors import require_choice
from cogdiag.model.scoring import profile_columns
from cogdiag.model.skill_space import permitted_profiles
from cogdiag.resources import require_memory

_MOST_ROUNDS = 1000
_TIE = 1e-9


def _distances(marks: Floats, ideal: Floats) -> Floats:
    """Examinees by profiles: the squared distance from the ideal answers. `marks` is right, then given."""
    return np.asarray(marks @ np.vstack([1 - 2 * ideal, ideal**2]))


def _nearest(marks: Floats, ideal: Floats) -> Indices:
    """The first of any ties. A block's distances stay in the cache."""
    blocks = np.array_split(marks, 1 + len(marks) * ideal.shape[1] // max(2**16, 8 * ideal.size))
    distances = (_distances(block, ideal) for block in blocks)
    return np.concatenate(
        [(own <= own.min(axis=1, keepdims=True) + _TIE).argmax(axis=1) for own in distances]
    )


def _learnt(marks: Floats, ideal: Floats, held: Profiles, needs: Profiles) -> Floats:
    """GNPC's ideal answers: with only some of an item's skills, the mean answer of those placed there."""
    partly = (held > 0) & (held != needs)
    labels = held * np.int64(len(held)) + np.arange(len(held))[:, None]
    cells = np.unique(labels, return_inverse=True)[1].reshape(held.shape)
    places, sums = np.full(len(marks), -1), np.zeros((marks.shape[1], held.shape[1]))
    profiles = np.arange(held.shape[1])
    for _ in range(_MOST_ROUNDS):
        before, places = places, _nearest(marks, ideal)
        if not (moved := before != places).any():
            break
        sums += marks[moved].T @ (1.0 * (places[moved, None] == profiles) - (before[moved, None] == profiles))
        rates = ratio(*(np.bincount(cells.ravel(), half.ravel()) for half in np.split(sums, 2)))[cells]
        ideal = np.where(partly & ~np.isnan(rates), rates, ideal)
    return ideal


def classify(
    responses: Any,
    q: Any,
    *,
    method: str = "gnpc",
    gate: str = "and",
    hierarchy: Iterable[Sequence[str]] | None = None,
    profiles: Iterable[str] | None = None,
    missing: Codes = None,
) -> pd.DataFrame:
    """Give each examinee the profile whose ideal answers are nearest to theirs.

    Parameters
    ----------
    method
        "npc" (Chiu & Douglas, 2013) takes the ideal answers of `gate`. "gnpc" (Chiu, Sun & Bian, 2018)
        starts there, and learns from the examinees what having only some of an item's skills is worth.
    gate
        "and" if an item needs all its skills, "or" if any will do.
    hierarchy, profiles, missing
        As for `fit`.

    Returns
    -------
    A row per examinee: `profile`, a nullable boolean per skill, `distance`, `answered` and `total`.
    A skill on which the nearest profiles differ is NA, and "?" in `profile`.
    """
    require_choice("method", method, ("gnpc", "npc"))
    require_choice("gate", gate, ("and", "or"))
    q = read_qmatrix(q)
    checked = read_responses(responses, q, missing=missing)
    permitted = permitted_profiles(q.skills, hierarchy, profiles)
    require_memory(
        32 * (len(checked) + len(q.items)) * (len(permitted) + len(q.items)),
        "Nonparametric classification",
        "With so many examinees, fit a model.",
    )
    answers = checked.to_array()
    given = answers != NOT_GIVEN
    marks = np.hstack([answers == 1, given]).astype(float, order="C")
    needs = q.masks[:, None]
    held = needs & permitted
    ideal = (held == needs if gate == "and" else held > 0).astype(float)
    distances = _distances(marks, _learnt(marks, ideal, held, needs) if method == "gnpc" else ideal)
    least = distances.min(axis=1, keepdims=True)
    tied = distances <= least + _TIE
    # The skills that some of the nearest profiles have, and those that every one has.
    some = np.bitwise_or.reduce(np.where(tied, permitted, 0), axis=1)
    every = np.bitwise_and.reduce(np.where(tied, permitted, some[:, None]), axis=1)
    decided = ~(some ^ every) & np.bitwise_or.reduce(np.where(given, q.masks, 0), axis=1)
    answered, total = checked.counts
    profile, skills = profile_columns(every & decided, decided, answered, q.skills)
    return pd.DataFrame(
        {"profile": profile, **skills, "distance": least[:, 0], "answered": answered, "total": total},
        index=checked.ids,
    )
