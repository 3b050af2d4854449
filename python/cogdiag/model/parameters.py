"""A model's numbers, and the labelled tables of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, frozen
from cogdiag.errors import DataError, Unavailable, listing
from cogdiag.model import patterns
from cogdiag.model.levels import Levels
from cogdiag.model.specification import Specification
from cogdiag.model.terms import all_terms
from cogdiag.resources import require_memory


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """What a `Model` holds. `Model` adds the ways to make, use and keep one."""

    specification: Specification
    success: Floats
    """By pattern, item after item; `item_probabilities` has the same with labels."""
    proportions: Floats
    levels: Levels | None = None
    by_group: Floats | None = None
    """A row of proportions for each group; `proportions` is then their weighted mean."""

    def __post_init__(self) -> None:
        for numbers in (self.success, self.proportions, self.group_rows):
            frozen(numbers)
        frozen(self.specification.profiles)  # A pickle thaws them.
        if not isinstance(self.levels, Levels | None):
            raise DataError(f"Give Levels, such as panel.levels, not a {type(self.levels).__name__}.")
        if self.levels:
            self.levels.check_form(self.specification.q.chains)
            self.levels.check_tops(self.specification.q.partial_credit)

    @property
    def items(self) -> tuple[str, ...]:
        """A partial-credit item stands here, and in tables by item, as its steps, such as "P1 step 1"."""
        return self.specification.q.items

    @property
    def top_scores(self) -> "pd.Series[int]":
        """By column of the responses: 1 for a right/wrong item, and more for partial credit."""
        q = self.specification.q
        return pd.Series(q.tops, index=pd.Index(list(q.chains), name="item"), name="top_score")

    @property
    def skills(self) -> tuple[str, ...]:
        """In the order of a profile's digits."""
        return self.specification.q.skills

    @property
    def q(self) -> pd.DataFrame:
        """The Q-matrix."""
        return self.specification.q.to_frame()

    @property
    def item_models(self) -> "pd.Series[str]":
        """The name of each item's model."""
        names = [model.name for model in self.specification.item_models]
        return pd.Series(names, index=pd.Index(self.items, name="item"), name="model")

    @property
    def profile_index(self) -> "pd.Index[str]":
        """The permitted profiles, such as "101", first skill first."""
        return pd.Index(patterns.spell(self.specification.profiles, len(self.skills)), name="profile")

    @property
    def item_probabilities(self) -> "pd.Series[float]":
        """The chance of a right answer, by item and by pattern of the item's skills."""
        specification, every = self.specification, range(len(self.items))
        labels = [(self.items[j], name) for j in every for name in specification.pattern_names(j)]
        index = pd.MultiIndex.from_tuples(labels, names=["item", "pattern"])
        return pd.Series(self.success[specification.places(*every)], index=index, name="probability")

    @property
    def profile_proportions(self) -> "pd.Series[float]":
        """The share of examinees who have each permitted profile."""
        return pd.Series(self.proportions, index=self.profile_index, name="proportion", copy=True)

    @property
    def group_rows(self) -> Floats:
        """A row of proportions per group, or one in all."""
        return self.proportions[None] if self.by_group is None else self.by_group

    @property
    def group_proportions(self) -> pd.DataFrame:
        """A row per profile and a column per group."""
        groups = pd.Index(self.specification.groups or ["all"], name="group")
        return pd.DataFrame(self.group_rows.T, index=self.profile_index, columns=groups, copy=True)

    @property
    def prevalence(self) -> "pd.Series[float]":
        """The share of examinees who have mastered each skill."""
        shares = self.proportions @ patterns.bits(self.specification.profiles, len(self.skills))
        return pd.Series(shares, index=pd.Index(self.skills, name="skill"), name="prevalence")

    def success_table(self) -> Floats:
        """`success_by_profile` without labels."""
        specification = self.specification
        require_memory(
            16 * len(self.items) * len(self.proportions), "A table of items by profiles", "Use fewer skills."
        )
        return np.array(
            [self.success[span][specification.patterns_of(j)] for j, span in enumerate(specification.spans)]
        )

    def success_by_profile(self) -> pd.DataFrame:
        """The chance of a right answer, with a row per item and a column per profile."""
        if partial := self.specification.q.partial_credit:
            raise Unavailable(
                f"This needs each item's chance of a right answer, and {listing(partial, 3)} can earn "
                "partial "
                "credit. Model.score_probabilities gives the chance of each score."
            )
        return pd.DataFrame(
            self.success_table(), index=pd.Index(self.items, name="item"), columns=self.profile_index
        )

    def score_probabilities(self) -> pd.DataFrame:
        """The chance of each score, with a row per item and score, and a column per profile."""
        success, chains = self.success_table(), self.specification.q.chains
        chances = [
            -np.diff(success[rows].cumprod(axis=0), axis=0, prepend=1, append=0) for rows in chains.values()
        ]
        labels = [(item, score) for item, rows in chains.items() for score in range(len(rows) + 1)]
        index = pd.MultiIndex.from_tuples(labels, names=["item", "score"])
        return pd.DataFrame(np.vstack(chances), index=index, columns=self.profile_index)

    def item_parameters(self, kind: str = "own") -> pd.DataFrame:
        """A table of item, parameter and estimate.

        Parameters
        ----------
        kind
            "own" for each model's usual terms, "probabilities", or "effects" on the scale of the link.
        """
        rows = [
            (item, name, value)
            for item, places, terms in all_terms(self.specification, kind)
            for name, value in zip(terms.names, terms.values(self.success[places]), strict=True)
        ]
        return pd.DataFrame(rows, columns=["item", "parameter", "estimate"])
