"""Item parameters in each model's own terms, as functions of the success probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cogdiag.arrays import Floats, Indices, independent_columns
from cogdiag.errors import require_choice
from cogdiag.model import patterns
from cogdiag.model.cells import Reachable, skill_design
from cogdiag.model.items import ItemModel
from cogdiag.model.links import LINKS
from cogdiag.model.specification import Specification


@dataclass(frozen=True)
class Terms:
    """Parameters whose `outer` link is a matrix times the `inner` link of the probabilities."""

    names: Sequence[str]
    matrix: Floats
    inner: str = "identity"
    outer: str = "identity"
    slips: Sequence[bool] = (False,)
    """Marks those that are one minus such a parameter."""

    def _plain(self, success: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):  # A published 0 or 1 has no finite logit.
            return LINKS[self.outer].invert(self.matrix @ LINKS[self.inner].apply(success))

    def values(self, success: Floats) -> Floats:
        plain = self._plain(success)
        return np.where(self.slips, 1 - plain, plain)

    def jacobian(self, success: Floats) -> Floats:
        outer = LINKS[self.outer].slope(self._plain(success)) * np.where(self.slips, -1, 1)
        return np.asarray(outer[:, None] * self.matrix / LINKS[self.inner].slope(success))

    def probabilities(self, values: Floats, design: Floats) -> Floats:
        """The reverse of `values`."""
        with np.errstate(all="ignore"):
            linear = LINKS[self.outer].apply(np.where(self.slips, 1 - values, values))
            return LINKS[self.inner].invert(design @ np.linalg.pinv(self.matrix @ design) @ linear)


def _coefficients(design: Floats, names: Sequence[str]) -> tuple[list[str], Floats]:
    """The coefficients that the patterns can tell apart, and the matrix that gives them."""
    kept = independent_columns(design)
    return [names[column] for column in kept], np.linalg.pinv(design[:, kept]).round(12).astype(float)


def _effect_names(model: ItemModel, skills: Sequence[str]) -> list[str]:
    if model.family == "custom":
        return [f"coefficient{column + 1}" for column in range(model.design.shape[1])]
    if model.family == "saturated":
        together = patterns.pattern_bits(model.n_skills)[1:]
        return ["intercept", *(":".join(np.compress(row, skills)) for row in together)]
    return ["intercept", *{"dina": [":".join(skills)], "dino": ["|".join(skills)]}.get(model.family, skills)]


@lru_cache(maxsize=1024)
def item_terms(model: ItemModel, skills: tuple[str, ...], reachable: Reachable, kind: str) -> Terms:
    """Over the item's reachable patterns."""
    if kind == "probabilities" or (kind == "own" and model.name == "gdina" and model.link == "identity"):
        names = patterns.pattern_names(model.n_skills)
        return Terms([f"P({names[pattern]})" for pattern in reachable], np.eye(len(reachable)))
    if kind == "own" and model.family in ("dina", "dino"):
        ends = np.zeros((2, len(reachable)))
        ends[0, 0] = ends[1, -1] = 1
        return Terms(["guess", "slip"], ends, slips=(False, True))
    kept, matrix = _coefficients(model.design[list(reachable)], _effect_names(model, skills))
    if kind == "own" and model.name == "rrum":
        names = ("pi", *(f"r_{skill}" for skill in kept[1:]))
        return Terms(names, np.vstack([matrix.sum(axis=0), -matrix[1:]]), "log", "log")
    return Terms(kept, matrix, model.link)


def _skill_terms(specification: Specification, items: Sequence[int]) -> Terms:
    q, link = specification.q, specification.item_models[items[0]].link
    design = np.vstack(
        [skill_design(q.positions(j), len(q.skills))[list(specification.reachable[j])] for j in items]
    )
    if link == "log":
        names, matrix = _coefficients(design, [f"{word}_{s}" for s in q.skills for word in ("guess", "slip")])
        return Terms(names, matrix, link, link, [name.startswith("slip") for name in names])
    design[:, ::2] += design[:, 1::2]  # An intercept counts whether or not its skill is mastered.
    names, matrix = _coefficients(
        design, [f"{word}_{s}" for s in q.skills for word in ("intercept", "effect")]
    )
    return Terms(names, matrix, link)


def all_terms(specification: Specification, kind: str) -> Iterator[tuple[str, Indices, Terms]]:
    """Each item's name, the places of its probabilities, and its terms. NIDA and NIDO have one in all."""
    require_choice("kind", kind, ("own", "probabilities", "effects"))
    q, common = specification.q, set[int]()
    for items, cells in specification.blocks:
        if kind == "own" and specification.item_models[items[0]].family == "by_skill" and cells.fixed is None:
            common.update(items)
            yield "all items", specification.places(*items), _skill_terms(specification, items)
    for j, model in enumerate(specification.item_models):
        if j not in common:
            yield (
                q.items[j],
                specification.places(j),
                item_terms(model, tuple(q.skills_of(j)), specification.reachable[j], kind),
            )
