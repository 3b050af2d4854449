"""Item models as the core sees them. Patterns that a design cannot tell apart share a cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from cogdiag import _core
from cogdiag.arrays import Floats, Indices, independent_columns
from cogdiag.model import patterns
from cogdiag.model.items import ItemModel
from cogdiag.model.links import LINKS

Reachable = tuple[int, ...]
"""The patterns of an item's skills that some permitted profile has."""


@dataclass(frozen=True, eq=False)
class Cells:
    """The probabilities of one item, or of several that share parameters."""

    of_pattern: tuple[Indices, ...]
    """For each of the items, the cell of each pattern."""
    count: int
    order: tuple[tuple[int, int], ...] = ()
    """Pairs of cells whose probabilities may not fall."""
    link: str = "identity"
    design: Floats | None = None
    """A row per cell, of full rank. Without one, the cells' probabilities are the parameters."""
    start: Floats | None = None
    """Linear predictors within the constraints."""
    fixed: Floats | None = None

    @property
    def n_parameters(self) -> int:
        if self.fixed is not None:
            return 0
        return self.count if self.design is None else int(self.design.shape[1])

    def jacobian(self, success: Floats) -> Floats:
        """Of the cells' probabilities in the parameters."""
        if self.design is None:
            return np.eye(self.count, self.n_parameters)
        return LINKS[self.link].slope(success)[:, None] * self.design

    @cached_property
    def core(self) -> _core.Block:
        if self.fixed is not None:
            return _core.Block.fixed(self.fixed.tolist())
        design = start = np.empty(0)
        if self.design is not None and self.start is not None and self.n_parameters < self.count:
            design = self.design / np.abs(self.design).max(axis=0)
            start = np.linalg.lstsq(design, self.start)[0]
        return _core.Block.create(self.count, self.order, self.link, design, start)


def stand_ins(n_skills: int, reachable: Reachable) -> Indices:
    """For each pattern, its place among the reachable ones; for another, that of the last one within it."""
    every, places = patterns.everything(n_skills), np.zeros(1 << n_skills, dtype=np.intp)
    if len(reachable) == len(every):
        return every.astype(np.intp)
    for place, pattern in enumerate(reachable):
        places[every & pattern == pattern] = place
    return places


def _steps_up(n_skills: int, reachable: Reachable) -> list[tuple[int, int]]:
    """Pairs of places among the reachable patterns: the second has more skills, and none lies between."""
    if len(reachable) == 1 << n_skills:
        return [(low, low | 1 << k) for low in reachable for k in range(n_skills) if not low >> k & 1]
    known = np.array(reachable)
    below = ((known[:, None] & known == known[:, None]) & (known[:, None] != known)).astype(np.float32)
    return [(low, high) for low, high in np.argwhere((below > 0) & (below @ below == 0)).tolist()]


def _pool(
    rows: Sequence[Floats], shapes: Sequence[tuple[int, Reachable, bool]], link: str, start: Floats
) -> Cells:
    """From each item's design over its reachable patterns; `start` has a predictor for each of their rows."""
    stacked = np.vstack(rows)
    numbers: dict[bytes, int] = {}
    cells = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in stacked + 0.0])  # No -0.0.
    firsts = np.unique(cells, return_index=True)[1]
    design = stacked[firsts]
    by_item = np.split(cells, np.cumsum([len(part) for part in rows])[:-1])
    order = {
        (int(own[low]), int(own[high]))
        for own, (n_skills, reachable, monotone) in zip(by_item, shapes, strict=True)
        for low, high in (_steps_up(n_skills, reachable) if monotone else ())
        if own[low] != own[high]
    }
    of_pattern = tuple(own[stand_ins(*shape[:2])] for own, shape in zip(by_item, shapes, strict=True))
    design = design[:, independent_columns(design)]
    return Cells(of_pattern, len(firsts), tuple(sorted(order)), link, design, start[firsts])


@lru_cache(maxsize=4096)
def item_cells(model: ItemModel, reachable: Reachable, monotone: bool) -> Cells:
    if model.family == "saturated":
        order = tuple(_steps_up(model.n_skills, reachable)) if monotone else ()
        return Cells((stand_ins(model.n_skills, reachable),), len(reachable), order)
    start = LINKS[model.link].apply(np.full(len(reachable), 0.5))
    cells = _pool([model.design[list(reachable)]], [(model.n_skills, reachable, monotone)], model.link, start)
    return replace(cells, design=None) if model.family in ("dina", "dino") else cells


def skill_design(positions: Sequence[int], n_skills: int) -> Floats:
    """An item's rows in a design with two columns per skill: one for lacking it, and one for having it."""
    mastered = patterns.pattern_bits(len(positions))
    design = np.zeros((len(mastered), n_skills, 2))
    design[:, positions] = np.stack([1 - mastered, mastered], axis=-1)
    return design.reshape(len(mastered), -1)


def skill_cells(
    positions: Sequence[Sequence[int]],
    reachable: Sequence[Reachable],
    monotone: bool,
    link: str,
    n_skills: int,
) -> Cells:
    """NIDA or NIDO items, given each one's skills."""
    rows = [skill_design(own, n_skills)[list(kept)] for own, kept in zip(positions, reachable, strict=True)]
    start = np.vstack(rows).sum(axis=1) * LINKS[link].apply(np.array(0.5))
    shapes = [(len(own), kept, monotone) for own, kept in zip(positions, reachable, strict=True)]
    return _pool(rows, shapes, link, start)
