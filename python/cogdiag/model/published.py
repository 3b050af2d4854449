"""Checks a model's numbers when they come from outside: a publication, another program or a file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Profiles
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.model import patterns
from cogdiag.model.specification import Specification
from cogdiag.model.terms import item_terms

_ROUNDING = 0.02
"""How far printed figures may stray from their model, or their sum from 1."""


def _by_item(table: Any, items: Sequence[str]) -> list[Mapping[Any, Any]]:
    """From nested mappings, a Series by (item, name), or a table with item, parameter and estimate."""
    if isinstance(table, pd.DataFrame) and {"item", "parameter", "estimate"} <= set(table.columns):
        table = table.set_index(["item", "parameter"])["estimate"]
    nested: dict[str, Any] = {}
    if isinstance(table, pd.DataFrame):
        nested = {str(item): row.dropna().to_dict() for item, row in table.iterrows()}
    elif isinstance(table, Mapping | pd.Series):
        for key, value in table.items():
            if isinstance(key, tuple) and len(key) == 2:
                nested.setdefault(str(key[0]), {})[key[1]] = value
            else:
                nested[str(key)] = value
    if unknown := sorted(nested.keys() - set(items)):
        raise DataError(
            f"Item {unknown[0]!r} has parameters but is not in the Q-matrix.{suggestion(unknown[0], items)}"
        )
    if absent := [item for item in items if not isinstance(nested.get(item), Mapping | pd.Series)]:
        raise DataError(
            f"No parameters were found for item {listing(map(repr, absent))}. "
            "Give a mapping from name to value for each item."
        )
    return [dict(nested[item]) for item in items]


def _numbers(values: Mapping[Any, Any], names: Sequence[str], where: str) -> Floats:
    if values.keys() != set(names):
        raise DataError(
            f"{where} needs values for {listing(map(repr, names))}, but has {listing(map(repr, values))}."
        )
    try:
        return np.array([float(values[name]) for name in names])
    except (TypeError, ValueError) as error:
        raise DataError(f"{where} has a value that is not a number: {error}.") from None


def _check_range(values: Floats, names: Sequence[str], where: str) -> None:
    if len(strays := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise DataError(
            f"{where} gives {names[strays[0]]!r} a probability of {values[strays[0]]:g}; "
            "it must lie from 0 to 1."
        )


def read_proportions(proportions: Any, n_skills: int) -> tuple[Profiles, Floats]:
    """The listed profiles, which are the permitted ones, and their proportions."""
    where = "The list of profile proportions"
    if not isinstance(proportions, Mapping | pd.Series):
        raise DataError(
            f"{where} must map each profile, such as {'1'.ljust(n_skills, '0')!r}, to its proportion."
        )
    names = list(proportions.keys())
    profiles = patterns.parse(names, n_skills, where)
    values = _numbers(dict(proportions.items()), names, where)
    _check_range(values, names, where)
    if abs((total := values.sum()) - 1) > _ROUNDING:
        raise DataError(f"The profile proportions sum to {total:g}; they must sum to 1.")
    order = profiles.argsort()
    return profiles[order], values[order] if abs(total - 1) < 1e-9 else values[order] / total


def read_probabilities(probabilities: Any, specification: Specification) -> Floats:
    success = []
    for j, values in enumerate(_by_item(probabilities, specification.q.items)):
        model, where = specification.item_models[j], f"Item {specification.q.items[j]!r}"
        names = specification.pattern_names(j)
        unreachable = set(patterns.pattern_names(model.n_skills)).difference(names)
        given = _numbers(
            {name: value for name, value in values.items() if name not in unreachable}, names, where
        )
        _check_range(given, names, where)
        cells = specification.own_cells(j)
        own = cells.of_pattern[0][list(specification.reachable[j])]
        nearest = cells.core.maximise(np.concatenate([np.bincount(own, 1 - given), np.bincount(own, given)]))
        if (gap := np.abs(nearest[own] - given).max()) > _ROUNDING:
            raise DataError(
                f"{where} has probabilities up to {gap:.2f} away from any {model.name} item. "
                "Check them, or use model='gdina'."
            )
        success.append(specification.filled(j, given))
    return np.concatenate(success)


def read_parameters(parameters: Any, specification: Specification) -> Floats:
    success = []
    for j, values in enumerate(_by_item(parameters, specification.q.items)):
        model, where = specification.item_models[j], f"Item {specification.q.items[j]!r}"
        reachable = specification.reachable[j]
        kind = "effects" if "intercept" in values else "own"
        terms = item_terms(model, tuple(specification.q.skills_of(j)), reachable, kind)
        implied = terms.probabilities(_numbers(values, terms.names, where), model.design[list(reachable)])
        within = implied.clip(0, 1)
        unrounded = np.where(np.abs(implied - within) <= _ROUNDING, within, implied)
        _check_range(unrounded, specification.pattern_names(j), where)
        success.append(specification.filled(j, within))
    return np.concatenate(success)
