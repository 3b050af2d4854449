"""Which state of a skill is called mastery. Without monotonicity the likelihood often cannot say."""

from dataclasses import replace

import numpy as np

from cogdiag.model import patterns
from cogdiag.model.model import Model
from cogdiag.model.specification import Specification


def inverted_skills(model: Model) -> list[int]:
    """The skills whose mastery lowers success, averaged over their items and patterns."""
    specification = model.specification
    effects = np.zeros(len(model.skills))
    if not all(specification.monotone):
        for j, span in enumerate(specification.spans):
            effects[specification.q.positions(j)] += patterns.rises(model.success[span]).mean(axis=1)
    return [int(skill) for skill in np.flatnonzero(effects < -1e-9)]


def _swaps(specification: Specification, skill: int) -> dict[int, np.ndarray]:
    """For each item that needs a skill, its patterns with that skill reversed."""
    return {
        j: patterns.flipped(model.n_skills)[specification.q.positions(j).index(skill)]
        for j, model in enumerate(specification.item_models)
        if specification.q.needs[j] >> skill & 1
    }


def rigid_items(specification: Specification, skill: int) -> list[int]:
    """The items that would become another model if the skill's labels were swapped, as DINA items do."""
    models = specification.item_models
    return [
        j
        for j, swap in _swaps(specification, skill).items()
        if specification.monotone[j]
        or (models[j].core_design is not None and not models[j].spans(models[j].design[swap]))
    ]


def swap_labels(model: Model, skill: int) -> Model:
    specification = model.specification
    success = model.success.copy()
    for j, swap in _swaps(specification, skill).items():
        success[specification.spans[j]] = success[specification.spans[j]][swap]
    partners = np.searchsorted(specification.profiles, specification.profiles ^ (1 << skill))
    return replace(model, success=success, proportions=model.proportions[partners])
