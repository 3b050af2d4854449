"""Item parameters in each model's own terms, as functions of the success probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cogdiag.arrays import Floats
from cogdiag.model import patterns
from cogdiag.model.items import ItemModel
from cogdiag.model.links import LINKS

KINDS = ("own", "probabilities", "effects")


@dataclass(frozen=True)
class Terms:
    """Parameters that equal outer_inverse(matrix @ inner(probabilities) + shift), for two links."""

    names: Sequence[str]
    matrix: Floats
    inner: str = "identity"
    outer: str = "identity"
    shift: Floats | float = 0.0

    def values(self, success: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):  # A published 0 or 1 has no finite logit.
            return LINKS[self.outer].invert(self.matrix @ LINKS[self.inner].apply(success) + self.shift)

    def jacobian(self, success: Floats) -> Floats:
        return (
            LINKS[self.outer].slope(self.values(success))[:, None]
            * self.matrix
            / LINKS[self.inner].slope(success)
        )

    def probabilities(self, values: Floats, model: ItemModel) -> Floats:
        """The reverse of `values`."""
        with np.errstate(all="ignore"):
            linear = LINKS[self.outer].apply(values) - self.shift
            return LINKS[self.inner].invert(
                model.design @ np.linalg.solve(self.matrix @ model.design, linear)
            )


def terms_of(model: ItemModel, skills: Sequence[str], kind: str = "own") -> Terms:
    size = 1 << model.n_skills
    if kind == "probabilities" or (kind == "own" and model.name == "gdina" and model.link == "identity"):
        return Terms([f"P({pattern})" for pattern in patterns.pattern_names(model.n_skills)], np.eye(size))
    if kind == "own" and model.family in ("dina", "dino"):
        ends = np.zeros((2, size))
        ends[0, 0], ends[1, -1] = 1, -1
        return Terms(["guess", "slip"], ends, shift=np.array([0.0, 1.0]))
    if kind == "own" and model.name == "rrum":
        ratios = np.zeros((len(skills) + 1, size))
        ratios[:, -1] = [1] + [-1] * len(skills)
        ratios[np.arange(1, len(ratios)), size - 1 - (1 << np.arange(len(skills)))] = 1
        return Terms(["pi", *(f"r_{skill}" for skill in skills)], ratios, "log", "log")
    return Terms(
        _effect_names(model, skills), np.linalg.pinv(model.design).round(14).astype(float), model.link
    )


def _effect_names(model: ItemModel, skills: Sequence[str]) -> list[str]:
    if model.family == "custom":
        return [f"coefficient{column + 1}" for column in range(model.n_parameters)]
    if model.family == "saturated":
        together = patterns.pattern_bits(model.n_skills)[1:]
        return ["intercept", *(":".join(np.compress(row, skills)) for row in together)]
    return [
        "intercept",
        *{"additive": skills, "dina": [":".join(skills)], "dino": ["|".join(skills)]}[model.family],
    ]
