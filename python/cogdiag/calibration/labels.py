"""Which state of a skill is called mastery. Without monotonicity the likelihood often cannot say."""

from dataclasses import replace

import numpy as np

from cogdiag.model import patterns
from cogdiag.model.distributions import LogLinear, Saturated
from cogdiag.model.model import Model
from cogdiag.model.specification import Specification


def inverted_skills(model: Model) -> list[int]:
    """The skills whose mastery lowers success, averaged over their items and patterns."""
    specification = model.specification
    effects = np.zeros(len(model.skills))
    loose = 0  # The skills that some unconstrained item needs; the rest are settled.
    for j, span in enumerate(() if all(specification.monotone) else specification.spans):
        effects[specification.q.positions(j)] += patterns.rises(model.success[span]).mean(axis=1)
        loose |= 0 if specification.monotone[j] else specification.q.needs[j]
    return [int(skill) for skill in np.flatnonzero(effects < -1e-9) if loose >> skill & 1]


def _swaps(specification: Specification, skill: int) -> dict[int, np.ndarray]:
    """For each item that needs a skill, its patterns with that skill reversed."""
    return {
        j: patterns.flipped(model.n_skills)[specification.q.positions(j).index(skill)]
        for j, model in enumerate(specification.item_models)
        if specification.q.needs[j] >> skill & 1
    }


def can_swap(specification: Specification, skill: int) -> bool:
    """Whether swapping a skill's labels leaves the model as it is. DINA, for one, would become DINO."""
    models = specification.item_models
    plain = not (specification.is_restricted or specification.prior) and isinstance(
        specification.distribution, Saturated | LogLinear
    )
    return plain and all(
        not specification.monotone[j]
        and j not in specification.anchored
        and (models[j].family == "saturated" or models[j].spans(models[j].design[swap]))
        for j, swap in _swaps(specification, skill).items()
    )


def held_upright(specification: Specification, skill: int) -> Specification:
    """With the items of a skill made monotone."""
    held = _swaps(specification, skill)
    return replace(
        specification, monotone=tuple(was or j in held for j, was in enumerate(specification.monotone))
    )


def swap_labels(model: Model, skill: int) -> Model:
    specification = model.specification
    success = model.success.copy()
    for j, swap in _swaps(specification, skill).items():
        success[specification.spans[j]] = success[specification.spans[j]][swap]
    partners = np.searchsorted(specification.profiles, specification.profiles ^ (1 << skill))
    by_group = None if model.by_group is None else model.by_group[:, partners]
    return replace(model, success=success, proportions=model.proportions[partners], by_group=by_group)
