"""A model without its numbers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from cogdiag import _core
from cogdiag.arrays import Profiles, frozen
from cogdiag.data.qmatrix import QMatrix
from cogdiag.model import patterns
from cogdiag.model.items import ItemModel, item_models


@dataclass(frozen=True, eq=False)
class Specification:
    q: QMatrix
    item_models: tuple[ItemModel, ...]
    monotone: tuple[bool, ...]
    """For each item."""
    profiles: Profiles
    """The permitted ones, in rising order."""

    @classmethod
    def of(
        cls, q: QMatrix, model: Any, link: str | None, monotone: bool, profiles: Profiles | None = None
    ) -> "Specification":
        profiles = patterns.everything(len(q.skills)) if profiles is None else profiles
        return cls(q, item_models(q, model, link), (bool(monotone),) * len(q.items), frozen(profiles))

    @property
    def name(self) -> str:
        names = {model.name for model in self.item_models}
        return names.pop() if len(names) == 1 else "mixed"

    @cached_property
    def spans(self) -> tuple[slice, ...]:
        """Where each item's patterns lie in a list of all items' patterns."""
        ends = accumulate((1 << model.n_skills for model in self.item_models), initial=0)
        return tuple(slice(start, end) for start, end in pairwise(ends))

    @property
    def n_item_parameters(self) -> int:
        return sum(model.n_parameters for model in self.item_models)

    @property
    def n_parameters(self) -> int:
        return self.n_item_parameters + len(self.profiles) - 1

    def patterns_of(self, item: int) -> Profiles:
        """The pattern that each profile has on an item's skills."""
        return patterns.reduce(self.profiles, self.q.positions(item))

    def core_item(self, item: int) -> _core.Item:
        model = self.item_models[item]
        return _core.Item(self.q.needs[item], model.core_design, model.link, self.monotone[item])

    def core_structure(self) -> _core.Structure:
        return _core.Structure([self.core_item(item) for item in range(len(self.item_models))], self.profiles)
