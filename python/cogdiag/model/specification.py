"""A model without its numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from cogdiag import _core
from cogdiag.arrays import Floats, Indices, Profiles, frozen
from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.model import patterns
from cogdiag.model.cells import Cells, Reachable, item_cells, skill_cells, stand_ins
from cogdiag.model.distributions import Distribution, Saturated
from cogdiag.model.items import ItemModel, item_models


class Block(NamedTuple):
    """Items that share parameters; mostly just one."""

    items: tuple[int, ...]
    cells: Cells


@dataclass(frozen=True, eq=False)
class Specification:
    q: QMatrix
    item_models: tuple[ItemModel, ...]
    monotone: tuple[bool, ...]
    """For each item."""
    profiles: Profiles
    """The permitted ones, in rising order."""
    distribution: Distribution = field(default_factory=Saturated)
    groups: tuple[str, ...] = ()
    """Each has its own proportions."""
    anchored: Mapping[int, Floats] = field(default_factory=dict)
    """The items whose probabilities are fixed."""
    interchangeable: tuple[tuple[int, ...], ...] = ()
    prior: tuple[float, float] | None = None
    """The shapes of a beta prior on the probability of an examinee with all of an item's skills."""

    @classmethod
    def of(
        cls, q: QMatrix, model: Any, link: str | None, monotone: bool, profiles: Profiles | None = None
    ) -> "Specification":
        profiles = patterns.everything(len(q.skills)) if profiles is None else profiles
        return cls(q, item_models(q, model, link), (bool(monotone),) * len(q.items), frozen(profiles))

    def sharing(self, interchangeable: Iterable[Iterable[str]]) -> "Specification":
        """With the items of each of these lists given one set of parameters."""
        sets: list[tuple[int, ...]] = []
        for names in interchangeable:
            if isinstance(names, str):
                raise DataError(f"interchangeable is a list of lists of items, such as [[{names!r}, ...]].")
            for name in (names := [str(name) for name in names]):
                if not self.q.rows_named(name):
                    raise DataError(
                        f"Item {name!r} is declared interchangeable, but is not in the "
                        f"Q-matrix.{suggestion(name, self.q.items)}"
                    )
            chains = [self.q.rows_named(name) for name in names]
            items = {j for rows in chains for j in rows}
            if (
                len({tuple((self.q.needs[j], self.item_models[j]) for j in rows) for rows in chains}) > 1
                or self.anchored.keys() & items
            ):
                raise DataError(
                    f"Items {listing(names)} can be interchangeable only with the same steps, skills and "
                    "model, "
                    "and not as anchors."
                )
            if any(items & set(earlier) for earlier in sets):
                raise DataError(
                    f"One of {listing(names)} is in two lists of interchangeable items. Join those lists."
                )
            sets += (tuple(sorted(together)) for together in zip(*chains, strict=True))
        return replace(self, interchangeable=tuple(sets)) if sets else self

    def __reduce__(self) -> tuple[Any, ...]:
        return Specification, tuple(getattr(self, own.name) for own in fields(self))

    @property
    def name(self) -> str:
        names = {model.name for model in self.item_models}
        return names.pop() if len(names) == 1 else "mixed"

    @property
    def is_restricted(self) -> bool:
        return len(self.profiles) < 1 << len(self.q.skills)

    @property
    def n_groups(self) -> int:
        return len(self.groups) or 1

    @cached_property
    def spans(self) -> tuple[slice, ...]:
        """Where each item's patterns lie in a list of all items' patterns."""
        ends = accumulate((1 << model.n_skills for model in self.item_models), initial=0)
        return tuple(slice(start, end) for start, end in pairwise(ends))

    @cached_property
    def heads(self) -> Indices:
        """For each step of a partial-credit item, the item's first step; for another item, itself."""
        return self.q.heads

    def patterns_of(self, item: int) -> Profiles:
        """The pattern that each profile has on an item's skills."""
        return patterns.reduce(self.profiles, self.q.positions(item))

    @cached_property
    def reachable(self) -> tuple[Reachable, ...]:
        """For each item. The other patterns have no probability of their own, and users never see them."""
        if not self.is_restricted:
            return tuple(tuple(range(1 << model.n_skills)) for model in self.item_models)
        return tuple(tuple(np.unique(self.patterns_of(j)).tolist()) for j in range(len(self.item_models)))

    def pattern_names(self, item: int) -> list[str]:
        names = patterns.pattern_names(self.item_models[item].n_skills)
        return [names[pattern] for pattern in self.reachable[item]]

    def places(self, *items: int) -> Indices:
        """Where some items' reachable patterns lie in the list of all patterns."""
        return np.array([self.spans[j].start + pattern for j in items for pattern in self.reachable[j]])

    def filled(self, item: int, by_reachable: Floats) -> Floats:
        """A value for every pattern, from those of the reachable ones."""
        return by_reachable[stand_ins(self.item_models[item].n_skills, self.reachable[item])]

    def own_cells(self, item: int, monotone: bool = False) -> Cells:
        """An item's cells, were it to share nothing."""
        return item_cells(self.item_models[item], self.reachable[item], monotone)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        leader = {j: together[0] for together in self.interchangeable for j in together}
        members: dict[int | str, list[int]] = {}
        for j, model in enumerate(self.item_models):
            by_skill = model.family == "by_skill" and j not in self.anchored
            members.setdefault(model.link if by_skill else leader.get(j, j), []).append(j)
        return tuple(Block(tuple(items), self._cells(key, items)) for key, items in members.items())

    def _cells(self, key: int | str, items: list[int]) -> Cells:
        monotone = any(self.monotone[j] for j in items)
        if isinstance(key, str):
            return skill_cells(
                [self.q.positions(j) for j in items],
                [self.reachable[j] for j in items],
                monotone,
                key,
                len(self.q.skills),
            )
        if key in self.anchored:
            fixed, of_pattern = np.unique(self.anchored[key], return_inverse=True)
            return Cells((of_pattern,) * len(items), len(fixed), fixed=fixed)
        cells = self.own_cells(key, monotone)
        return cells if len(items) == 1 else replace(cells, of_pattern=cells.of_pattern * len(items))

    @property
    def n_item_parameters(self) -> int:
        return sum(block.cells.n_parameters for block in self.blocks)

    @cached_property
    def n_parameters(self) -> int:
        free = isinstance(self.distribution, Saturated)
        per_group = (
            len(self.profiles) - 1 if free else len(self.distribution.names(self.profiles, self.q.skills))
        )
        return self.n_item_parameters + self.n_groups * per_group

    def _pseudo_counts(self, block: Block, shapes: tuple[float, float]) -> Floats:
        """The prior is mirrored for an examinee with none of the skills, and runs evenly between."""
        cells = np.concatenate(
            [own[list(self.reachable[j])] for j, own in zip(block.items, block.cells.of_pattern, strict=True)]
        )
        share = np.concatenate(
            [
                patterns.pattern_bits(self.item_models[j].n_skills)[list(self.reachable[j])].mean(axis=1)
                for j in block.items
            ]
        )
        lowest, highest = np.ones(block.cells.count), np.zeros(block.cells.count)
        np.minimum.at(lowest, cells, share)
        np.maximum.at(highest, cells, share)
        mastery = np.where(highest == 1, 1, np.where(lowest == 0, 0, (lowest + highest) / 2))
        right = mastery * (shapes[0] - 1) + (1 - mastery) * (shapes[1] - 1)
        return np.concatenate([sum(shapes) - 2 - right, right]).clip(0)

    @cached_property
    def core_structure(self) -> _core.Structure:
        rows = {
            j: (self.q.needs[j], number, cells.tolist())
            for number, block in enumerate(self.blocks)
            for j, cells in zip(block.items, block.cells.of_pattern, strict=True)
        }
        prior = (
            [self._pseudo_counts(block, self.prior) for block in self.blocks] if self.prior else [np.empty(0)]
        )
        return _core.Structure.create(
            [rows[j] for j in range(len(rows))],
            [block.cells.core for block in self.blocks],
            self.profiles,
            self.n_groups,
            self.distribution.core(self.profiles),
            np.concatenate(prior),
        )
