"""Scoring options, and the table of scores."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Profiles
from cogdiag.data.responses import Responses
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.model import patterns
from cogdiag.resources import require_memory

Rule: TypeAlias = Literal["eap", "map", "mle"]
Threshold: TypeAlias = float | Sequence[float] | Mapping[str, float]


def thresholds_for(skills: Sequence[str], rule: Rule, threshold: Threshold) -> list[float]:
    """Check a rule and its threshold, and give one threshold per skill."""
    require_choice("rule", rule, ("eap", "map", "mle"))
    if isinstance(threshold, float) and threshold == 0.5:  # Services pay for the checks below on every call.
        return [0.5] * len(skills)
    given: Any = threshold
    if isinstance(threshold, Mapping | pd.Series):
        for skill in dict(threshold):
            require_choice("threshold's skill", skill, skills)
        given = [threshold.get(skill, 0.5) for skill in skills]
    try:
        values = [float(value) for value in (given if np.ndim(given) else [given] * len(skills))]
    except (TypeError, ValueError):
        values = []
    if len(values) != len(skills) or not all(0 < value < 1 for value in values):
        raise DataError(
            f"threshold={threshold!r} must be one number between 0 and 1, or one for each of "
            f"{listing(skills)}."
        )
    if rule != "eap" and set(values) != {0.5}:
        raise DataError(f"A threshold applies to rule='eap' only, not to {rule!r}.")
    return values


def profile_columns(
    mastered: Profiles, decided: Profiles, answered: NDArray[np.int32], skills: Sequence[str]
) -> tuple[Any, dict[str, Any]]:
    """The profiles as text, and a nullable boolean column per skill."""
    codes, kinds = pd.factorize(decided.astype(np.int64) << 32 | mastered)
    names = pd.Index(patterns.spell(kinds & 0xFFFFFFFF, len(skills), kinds >> 32), dtype=str)
    codes[answered == 0] = -1
    decisions = {
        skill: pd.arrays.BooleanArray(mastered & (1 << k) != 0, decided & (1 << k) == 0)
        for k, skill in enumerate(skills)
    }
    return names.array.take(codes, allow_fill=True), decisions


def score_table(
    scorer: _core.Scorer,
    responses: Responses,
    skills: Sequence[str],
    rule: Rule,
    thresholds: list[float],
    threads: int,
) -> pd.DataFrame:
    require_memory(
        len(responses) * (11 * len(skills) + 80),
        f"Scoring {len(responses):,} examinees",
        "Score them in parts.",
    )
    mastery, mastered, decided, chance, answered, total = scorer.score(
        responses.planes, rule, thresholds, threads
    )
    if responses.steps:
        answered = responses.counts[0].copy()
    profile, decisions = profile_columns(mastered, decided, answered, skills)
    carried = () if responses.carried is None else responses.carried.items()
    columns: dict[str, Any] = {
        **{str(name): column.array.copy() for name, column in carried},
        "profile": profile,
        "profile_probability": chance,
    }
    for k, skill in enumerate(skills):
        columns[f"p_{skill}"] = mastery[k]
    return pd.DataFrame(
        columns | decisions | {"answered": answered, "total": total}, index=responses.ids, copy=False
    )
