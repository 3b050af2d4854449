"""The permitted profiles."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from cogdiag.arrays import Profiles
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.model import patterns


def permitted_profiles(
    skills: Sequence[str], hierarchy: Iterable[Sequence[str]] | None, listed: Iterable[str] | None
) -> Profiles:
    """Those that are listed (by default all) and that have each skill's prerequisites."""
    profiles = (
        patterns.everything(len(skills))
        if listed is None
        else np.sort(patterns.parse(listed, len(skills), "The list of profiles"))
    )
    for before, after in _checked_pairs(skills, hierarchy):
        profiles = profiles[(profiles >> skills.index(before) & 1) >= (profiles >> skills.index(after) & 1)]
    if not len(profiles):
        raise DataError("No profile is permitted. List at least one that obeys the hierarchy.")
    return profiles


def _checked_pairs(skills: Sequence[str], hierarchy: Any) -> list[tuple[str, str]]:
    pairs, graph = [], TopologicalSorter[str]()
    for pair in () if hierarchy is None else hierarchy:
        if isinstance(pair, str) or np.shape(pair) != (2,):
            raise DataError(f"A hierarchy is a list of pairs (prerequisite, skill), and {pair!r} is not one.")
        for skill in pair:
            if skill not in skills:
                raise DataError(
                    f"The hierarchy names {skill!r}, but the skills are "
                    f"{listing(skills, 20)}.{suggestion(skill, skills)}"
                )
        pairs.append((pair[0], pair[1]))
        graph.add(pair[1], pair[0])
    try:
        graph.prepare()
    except CycleError as error:
        raise DataError(
            f"The hierarchy has a cycle: {' before '.join(error.args[1])}. Remove one of its pairs."
        ) from None
    return pairs
