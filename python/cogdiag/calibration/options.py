"""From the arguments of `fit` to a specification."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from cogdiag.arrays import frozen
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing
from cogdiag.model import patterns
from cogdiag.model.distributions import Fixed, is_fixed_by, named_distribution
from cogdiag.model.model import Model, load
from cogdiag.model.published import read_proportions
from cogdiag.model.specification import Specification

DEFAULT_PRIOR = (2.5, 1.5)


def with_distribution(specification: Specification, distribution: Any) -> Specification:
    """With a distribution of the skills. Fixed shares rule out the profiles that have none."""
    if not is_fixed_by(distribution):
        return replace(specification, distribution=named_distribution(distribution))
    listed, shares = read_proportions(distribution, n_skills := len(specification.q.skills))
    if len(forbidden := np.setdiff1d(listed[shares > 0], specification.profiles)):
        raise DataError(
            f"The distribution gives a share to {listing(patterns.spell(forbidden, n_skills))}, "
            "which is not permitted."
        )
    fixed = Fixed(shares=tuple(shares[shares > 0].tolist()))
    return replace(specification, profiles=frozen(listed[shares > 0]), distribution=fixed)


def prior_shapes(prior: Any) -> tuple[float, float] | None:
    if prior is None or isinstance(prior, bool):
        return DEFAULT_PRIOR if prior else None
    if np.shape(prior) != (2,) or not all(
        isinstance(shape, int | float) and 1 <= shape < 1e9 for shape in prior
    ):
        raise DataError(f"prior={prior!r} must be True, or the two shapes of a beta prior, each 1 or more.")
    return float(prior[0]), float(prior[1])


def with_anchors(specification: Specification, anchors: Model | FilePath | None) -> Specification:
    if anchors is None:
        return specification
    q, anchors = specification.q, load(anchors) if isinstance(anchors, str | PathLike) else anchors
    if not isinstance(anchors, Model):
        raise DataError("anchors must be a Model, or the path of one that was saved.")
    if anchors.skills != q.skills:
        raise DataError(
            f"The anchors' skills are {listing(anchors.skills, 20)}, but the Q-matrix has "
            f"{listing(q.skills, 20)}. They must be the same, in the same order."
        )
    old, places = anchors.specification, {item: j for j, item in enumerate(anchors.items)}
    for item, rows in q.chains.items():
        if len(was := old.q.chains.get(item, rows)) != len(rows):
            raise DataError(
                f"The anchor {item!r} has a top score of {len(was)}, but here of {len(rows)}. "
                "Correct that, or rename the item to calibrate it anew."
            )
    common = {j: places[item] for j, item in enumerate(q.items) if item in places}
    if not common:
        raise DataError(
            f"None of the anchors' items ({listing(anchors.items, 3)}) is in the Q-matrix, so nothing links "
            "the two."
        )
    for j, i in common.items():
        if q.needs[j] != old.q.needs[i]:
            raise DataError(
                f"The anchor {q.items[j]!r} needs {listing(old.q.skills_of(i))}, but in the Q-matrix "
                f"{listing(q.skills_of(j))}. Correct its row, or rename the item to calibrate it anew."
            )
        if not set(specification.reachable[j]) <= set(old.reachable[i]):
            raise DataError(
                f"The anchor {q.items[j]!r} was calibrated with fewer permitted profiles. "
                "Give the same hierarchy or profiles."
            )
    return replace(
        specification,
        item_models=tuple(
            old.item_models[common[j]] if j in common else own
            for j, own in enumerate(specification.item_models)
        ),
        monotone=tuple(
            old.monotone[common[j]] if j in common else own for j, own in enumerate(specification.monotone)
        ),
        anchored={
            j: specification.filled(j, anchors.success[old.spans[i]][list(specification.reachable[j])])
            for j, i in common.items()
        },
    )
