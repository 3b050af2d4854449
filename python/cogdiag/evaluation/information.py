"""The covariance of the estimates, from the outer product of the examinees' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cogdiag.arrays import Floats, Indices
from cogdiag.errors import Unavailable
from cogdiag.evaluation.evidence import Evidence, Features, Stratum
from cogdiag.evaluation.parameters import MAX_PARAMETERS, block_columns, proportion_scores, success_jacobian
from cogdiag.evaluation.significance import small_algebra

METHODS = ("opg_complete", "opg_items", "opg_itemwise")
_NULL_EIGENVALUE = 1.49e-8


@dataclass(frozen=True, eq=False)
class Covariance:
    """Each estimate's error as a sum of independent standard normal sources, one per column."""

    success: Floats
    """A row per pattern of each item."""
    proportions: Floats | None
    """By group, then a row per profile; nothing if the method holds the proportions fixed."""
    blind: Floats | None = None
    """A row per pattern, and a column for each way of moving them that the data say nothing about."""
    design_effects: tuple[float, int] = (0.0, 0)
    """Their sum and their number."""
    df: int | None = None
    """If it comes from refits, one less than their number."""


def score_features(matrix: Floats, items: Sequence[int], success: Floats, extra: Floats) -> Features:
    """The scores of some cells' probabilities, and then the posterior means of the `extra` columns."""
    scales = np.hstack([[-1 / (1 - success), 1 / success, 0 * success], np.ones((3, extra.shape[1]))])
    return Features(np.hstack([matrix, extra]), [*items, *[0] * extra.shape[1]], scales, 0 * scales)


def root_of_inverse(information: Floats, spread: Floats | None) -> tuple[Floats, Floats, tuple[float, int]]:
    """A root of the covariance, the null directions and the design effect. `spread` makes it a sandwich."""
    values, vectors = np.linalg.eigh(information)
    kept = values > _NULL_EIGENVALUE * values.max(initial=0)
    root = vectors[:, kept] / np.sqrt(values[kept])
    if spread is None:
        return root, vectors[:, ~kept], (float(root.shape[1]), root.shape[1])
    effects, turned = np.linalg.eigh(root.T @ spread @ root)
    return root @ (turned * np.sqrt(effects.clip(0))), vectors[:, ~kept], (float(effects.sum()), len(effects))


@dataclass(frozen=True, eq=False)
class Information:
    evidence: Evidence
    with_proportions: bool

    @cached_property
    def _jacobian(self) -> Floats:
        return success_jacobian(self.evidence.model)

    @cached_property
    def _cells(self) -> tuple[Floats, list[int], Indices]:
        """Profiles by cells, as indicators; each cell's item; and the place of one of its patterns."""
        specification, columns, items, places = self.evidence.model.specification, [], [], []
        if len(specification.profiles) * len(self._jacobian) > 1e8:
            raise Unavailable(
                f"There are too many profiles ({len(specification.profiles):,}) for this. Use the bootstrap."
            )
        for block in specification.blocks:
            for j, cells in zip(block.items, block.cells.of_pattern, strict=True):
                own, firsts = np.unique(cells, return_index=True)
                columns.append(cells[specification.patterns_of(j)][:, None] == own)
                items += [j] * len(own)
                places.append(specification.spans[j].start + firsts)
        return np.hstack(columns).astype(float), items, np.concatenate(places)

    @cached_property
    def _scores(self) -> list[Floats]:
        n_profiles, count = len(self.evidence.model.proportions), self.evidence.cohort.count
        scores = [
            proportion_scores(model, count) if self.with_proportions else np.empty((n_profiles, 0))
            for model in self.evidence.group_models
        ]
        if (size := self._jacobian.shape[1] + sum(own.shape[1] for own in scores)) > MAX_PARAMETERS:
            raise Unavailable(
                f"The model has {size:,} parameters; the limit for this is {MAX_PARAMETERS:,}. "
                "Use the bootstrap."
            )
        return scores

    @cached_property
    def _ends(self) -> list[int]:
        """Of the item parameters, and then of each group's."""
        return list(np.cumsum([self._jacobian.shape[1], *(own.shape[1] for own in self._scores)]))

    def _matrix(self, power: int) -> Floats:
        matrix, items, places = self._cells
        success = self.evidence.model.success[places].clip(1e-12, 1 - 1e-12)

        jacobian, scores, ends = self._jacobian[places], self._scores, self._ends

        def of_stratum(stratum: Stratum) -> Floats:
            own = scores[stratum.group]
            chain = np.zeros((len(items) + own.shape[1], ends[-1]))
            chain[: len(items), : ends[0]] = jacobian
            np.fill_diagonal(chain[len(items) :, ends[stratum.group] :], 1)
            return np.asarray(
                chain.T @ stratum.products(score_features(matrix, items, success, own), power) @ chain
            )

        return self.evidence.total(of_stratum)

    def _moves(self, parameters: Floats) -> tuple[Floats, Floats]:
        """What moves of the parameters, one per column, do to success and to each group's proportions."""
        by_group = [
            (model.proportions[:, None] * scores) @ parameters[start:end]
            for model, scores, start, end in zip(
                self.evidence.group_models, self._scores, self._ends, self._ends[1:], strict=False
            )
        ]
        return self._jacobian @ parameters[: self._ends[0]], np.array(by_group)

    def covariance(self, itemwise: bool = False) -> Covariance:
        with small_algebra(self._ends[-1]):
            apart = np.full((self._ends[-1],) * 2, not itemwise)
            for _, columns in block_columns(self.evidence.model):
                apart[columns, columns] = True
            root, null, effect = root_of_inverse(
                self._matrix(1) * apart, self._matrix(2) * apart if self.evidence.is_weighted else None
            )
            success, proportions = self._moves(root)
            blind = self._jacobian @ null[: self._ends[0]]
            return Covariance(success, proportions if self.with_proportions else None, blind, effect)

    def newton_axes(self) -> list[tuple[Floats, Floats]]:
        """A root of the inverse of one examinee's information, as moves in success and in the proportions."""
        with small_algebra(self._ends[-1]):
            information = self._matrix(1)
            lengths = np.sqrt(information.diagonal().clip(1e-300))
            root = root_of_inverse(information / lengths / lengths[:, None], None)[0] / lengths[:, None]
            success, proportions = self._moves(root * np.sqrt(self.evidence.cohort.count))
        return list(zip(success.T.copy(), np.vstack(list(proportions)).T.copy(), strict=True))


def covariance_of(evidence: Evidence, method: str) -> Covariance:
    return Information(evidence, method == "opg_complete").covariance(method == "opg_itemwise")
