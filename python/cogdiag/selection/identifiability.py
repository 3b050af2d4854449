"""What a Q-matrix can support, before any data are seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.display import counted, page, section
from cogdiag.errors import listing
from cogdiag.model import patterns
from cogdiag.model.skill_space import permitted_profiles
from cogdiag.model.specification import Specification

Marks = NDArray[np.bool_]


@dataclass(frozen=True, eq=False, repr=False)
class QCheck:
    """What `check_q` returns."""

    verdict: str
    """Whether the model is identified, in a sentence."""
    complete: bool
    """Whether every two permitted profiles differ on some item under this model."""
    conditions: "pd.Series[bool]"
    """Each known condition, and whether it is met."""
    skills: pd.DataFrame
    """By skill: the items that need it, and those that need it alone."""
    n_distinguishable: int
    """The number of profiles, with each set below counted once."""
    indistinguishable: list[list[str]]
    """Each set of profiles that no item tells apart."""

    def __repr__(self) -> str:
        conditions = [f"{'yes' if met else 'no '}  {name}" for name, met in self.conditions.items()]
        alike = f"Profiles that no item tells apart ({counted(len(self.indistinguishable), 'set')})"
        return page(
            section("Identifiability", [self.verdict, *conditions]),
            section("Skills", self.skills),
            section(alike, map(listing, self.indistinguishable[:10])),
        )


def _classes(specification: Specification) -> NDArray[np.intp]:
    codes = np.zeros(len(specification.profiles), dtype=np.intp)
    for j in range(len(specification.q.items)):
        cells = specification.own_cells(j)
        codes, distinct = pd.factorize(
            codes * cells.count + cells.of_pattern[0][specification.patterns_of(j)]
        )
        if len(distinct) == len(codes):
            break
    return codes


def _spare_items(marks: Marks, each: int) -> Marks | None:
    """What is left once each skill has this many items of its own, the narrowest first, if it can."""
    from scipy.optimize import linear_sum_assignment

    wanted = marks.repeat(each, axis=1)
    rows, columns = linear_sum_assignment(np.where(wanted, marks.sum(axis=1, keepdims=True), 1e6))
    return np.delete(marks, rows, axis=0) if wanted[rows, columns].sum() == wanted.shape[1] else None


def _dina_verdict(marks: Marks, alone: Marks) -> tuple[str, dict[str, bool]]:
    rest = np.delete(marks, alone.argmax(axis=0)[alone.any(axis=0)], axis=0)
    distinct = np.unique(rest, axis=1).shape == rest.shape
    conditions = {
        "each skill has an item that needs it alone": bool(alone.any(axis=0).all()),
        "each skill has three items": bool((marks.sum(axis=0) >= 3).all()),
        "beyond those single-skill items, no two skills have the same items": distinct,
    }
    state = "identified" if all(conditions.values()) else "not identified"
    return f"The model is {state}: these conditions are necessary and sufficient (Gu & Xu, 2019).", conditions


def _general_verdict(marks: Marks, alone: Marks) -> tuple[str, dict[str, bool]]:
    three = bool((marks.sum(axis=0) >= 3).all())
    spare = _spare_items(marks, 2)
    covered = _spare_items(marks, 1) is not None
    generic = (spare is not None and bool(spare.any(axis=0).all())) or _spare_items(marks, 3) is not None
    strict = bool((alone.sum(axis=0) >= 3).all())
    conditions = {
        "necessary: each skill has three items": three,
        "necessary: each skill can be given an item of its own": covered,
        "sufficient for almost all values: each can be given two, and the rest cover every skill": generic,
        "sufficient for all: each skill has three items that need it alone": strict,
    }
    if strict:
        return "The model is identified (Xu, 2017).", conditions
    if generic:
        return "The model is identified for almost all parameter values (Gu & Xu, 2021).", conditions
    if three and covered:
        return "The known conditions do not settle it.", conditions
    return "G-DINA is not identified on this Q-matrix (Gu & Xu, 2021).", conditions


def check_q(
    q: Any,
    model: Any = "gdina",
    *,
    hierarchy: Iterable[Sequence[str]] | None = None,
    profiles: Iterable[str] | None = None,
) -> QCheck:
    """Check a Q-matrix for completeness and against the known conditions for identifiability."""
    q = read_qmatrix(q)
    skills = q.skills
    specification = Specification.of(q, model, None, True, permitted_profiles(skills, hierarchy, profiles))
    marks = patterns.bits(q.masks, len(skills)).astype(bool)
    alone = marks & (marks.sum(axis=1, keepdims=True) == 1)
    judge = _dina_verdict if specification.name in ("dina", "dino") else _general_verdict
    verdict, conditions = judge(marks, alone)
    if specification.is_restricted:
        verdict = f"With all profiles permitted: {verdict} Fewer profiles ask less of the Q-matrix."
    codes = _classes(specification)
    merged = np.bincount(codes)[codes] > 1
    sets = (
        pd.Series(patterns.spell(specification.profiles[merged], len(skills)))
        .groupby(codes[merged])
        .agg(list)
    )
    table = pd.DataFrame(
        {"items": marks.sum(axis=0), "alone": alone.sum(axis=0)}, index=pd.Index(skills, name="skill")
    )
    return QCheck(
        verdict,
        not merged.any(),
        pd.Series(conditions, name="met"),
        table,
        int(codes.max()) + 1,
        sets.tolist(),
    )
