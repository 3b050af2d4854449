"""`angoff`, the `Panel` that it returns, and that panel's `Screening`."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.arrays import Floats
from cogdiag.display import counted, page, section
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.model.form import Blanks, ItemScores
from cogdiag.model.levels import Levels
from cogdiag.standards.classification.scores import Sample, Scores, read_sample
from cogdiag.standards.panel import agreement, feedback
from cogdiag.standards.panel.ratings import AXES, Method, Missing, PerItem, Ratings, per_item, read_ratings
from cogdiag.standards.panel.screening import screen
from cogdiag.standards.policy import (
    Policy,
    Rounding,
    Statistic,
    chosen_round,
    levels_from,
    only_level,
    order_levels,
)
from cogdiag.standards.rasch.result import ManyFacet
from cogdiag.standards.sheet import Sheet, Table
from cogdiag.standards.standard import Standard


def angoff(
    ratings: Table,
    *,
    scale: float | PerItem | None = None,
    method: Method = "modified",
    round: int | None = None,
    levels: Sequence[Hashable] | None = None,
    statistic: Statistic = "mean",
    rounding: Rounding = "nearest",
    shift: float = 0,
    shift_se: float = 0,
    item_weights: PerItem | None = None,
    p_values: PerItem | None = None,
    drop: Iterable[Hashable] = (),
    missing: Missing = "error",
    encoding: str = "utf-8",
) -> "Panel":
    """Cut scores from an Angoff panel's ratings.

    Parameters
    ----------
    ratings
        A DataFrame or a file. Long: columns ``panelist``, ``item`` and ``rating``. Wide: ``panelist`` and a
        column per item, or ``item`` and a column per panelist. Both may have ``level`` and ``round``.
    scale
        The highest possible rating: 100 for percentages, 1 for proportions. For the extended method it is the
        items' highest score, or a mapping from item to its own. The yes/no method needs none.
    method
        What a rating says of a just-qualified examinee: their chance of success (``"modified"``), whether
        they succeed (``"yes_no"``), or their expected score (``"extended"``).
    round
        The round that gives the cuts; the last by default. Later rounds are not read.
    levels
        The names from low to high, starting with the lowest level, which has no ratings. By default the rated
        levels are ordered by their cuts, and the lowest is called "below" the first.
    statistic, shift, shift_se, rounding
        The policy: pool the panelists' cuts, add ``shift`` score points (such as a multiple of the standard
        error of measurement) and ``shift_se`` standard errors of the panel, and then round.
    item_weights
        Each item's weight in the total score.
    p_values
        Each item's proportion correct (or mean score as a share of its maximum), to compare with the ratings.
    drop
        Panelists to leave out.
    missing
        A missing rating is an error. ``"impute"`` fills in the item's mean rating plus the panelist's mean
        distance from the panel. Someone with no rating in a round is left out of that round either way.
    encoding
        Of a text file.

    Returns
    -------
    Panel
        The cuts and the levels, with the evidence on them.
    """
    require_choice("method", method, get_args(Method))
    require_choice("missing", missing, get_args(Missing))
    policy = Policy(statistic, rounding, shift, shift_se)
    everyone = read_ratings(
        Sheet.read(ratings, "ratings", encoding), method, scale, item_weights, round, only_level(levels)
    )
    complete = everyone.without(drop).completed(missing)
    heights = policy.pool(_own_cuts(complete))["raw"].to_numpy()[-len(complete.axes["level"]) :]
    order, lowest = order_levels(complete.axes["level"], heights, levels)
    dropped = tuple(everyone.axes["panelist"].difference(complete.axes["panelist"], sort=False))
    return Panel(complete.take("level", order), policy, lowest, _checked_p(p_values, complete), dropped)


def _checked_p(p_values: PerItem | None, ratings: Ratings) -> Floats | None:
    if p_values is None:
        return None
    values = per_item(p_values, ratings.axes["item"], "p_values")
    if len(bad := values[~values.between(0, 1)]):
        raise DataError(
            f"p_values is {bad.iloc[0]:g} for item {str(bad.index[0])!r}; give proportions from 0 to 1."
        )
    return np.asarray(values, float)


def _own_cuts(ratings: Ratings) -> "pd.Series[float]":
    return pd.Series(ratings.own_cuts.ravel(), ratings.index("round", "level", "panelist"))


@dataclass(frozen=True, repr=False, eq=False)
class Panel(Standard):
    """An Angoff panel's cuts, with the evidence on how far to trust them. `angoff` returns it."""

    TABLES = ("cuts", "rounds", "panelists", "agreement", "reversals")

    ratings: Ratings
    policy: Policy
    lowest: str
    p_values: Floats | None
    dropped: tuple[Hashable, ...]
    """The panelists who were left out."""
    screening: "Screening | None" = None
    """The screening of the whole panel, if this is what its `remove` left."""

    def __post_init__(self) -> None:
        _ = self.levels  # cuts that make no levels are refused at once

    @property
    def round(self) -> int:
        """The round that gives the cuts."""
        return int(self.ratings.axes["round"][-1])

    @property
    def rounds(self) -> pd.DataFrame:
        """By round and level: raw (unrounded), se, cut, and the mean, median and sd over panelists."""
        return self._rounds(self.ratings)

    def _rounds(self, ratings: Ratings) -> pd.DataFrame:
        return self.policy.with_cuts(self.policy.pool(_own_cuts(ratings)))

    @property
    def cuts(self) -> pd.DataFrame:
        """The chosen round of `rounds`, by level from low to high."""
        return self.cuts_without(())

    def cuts_without(self, panelists: Iterable[Hashable]) -> pd.DataFrame:
        return pd.DataFrame(self._rounds(self.ratings.without(panelists).completed("impute")).loc[self.round])

    @cached_property
    def levels(self) -> Levels:
        """The levels that the cuts mark on the rated form."""
        return levels_from(self.cuts, self.lowest, self.ratings.form)

    @property
    def panelists(self) -> pd.DataFrame:
        """By round, level and panelist: cut, r_with_rest, r_with_p, r_between_rounds and mean_abs_change."""
        return agreement.panelist_table(self.ratings, self.p_values)

    @property
    def agreement(self) -> pd.DataFrame:
        """By round and level: four intraclass correlations, and the trends of the mean ratings."""
        return agreement.agreement_table(self.ratings, self.p_values)

    @property
    def reversals(self) -> pd.DataFrame:
        """The ratings that fall as the level rises."""
        return agreement.reversal_table(self.ratings)

    @property
    def imputed(self) -> "pd.Series[float]":
        """The values that stand in for missing ratings."""
        values = pd.Series(self.ratings.values.ravel(), self.ratings.index(*AXES), name="rating")
        return values[self.ratings.imputed.ravel()]

    def without(self, panelists: Iterable[Hashable]) -> "Panel":
        """The same panel with some panelists left out of every round.

        Parameters
        ----------
        panelists
            Their names.
        """
        rest = self.ratings.without(panelists).completed("impute")
        gone = self.ratings.axes["panelist"].difference(rest.axes["panelist"], sort=False)
        return replace(self, ratings=rest, dropped=(*self.dropped, *gone), screening=None)

    def screen(self, *, upper: float = 1.5, lower: float = 0.5) -> "Screening":
        """Flag erratic panelists by their fit to a many-facet Rasch model, as Min and He (2022) did.

        Parameters
        ----------
        upper, lower
            An infit or outfit above `upper` is erratic, and one below `lower` is overfit.

        Returns
        -------
        Screening
            Nobody is removed until its `remove` is called.
        """
        panelists, rasch, step = screen(self.ratings, lower, upper)
        flagged = panelists.index[panelists["flag"] == "erratic"].tolist()
        stages = {"before": self.cuts, "after": self.cuts_without(flagged)}
        cuts = {f"{name}_{stage}": stages[stage][name] for stage in stages for name in ("raw", "se", "cut")}
        return Screening(panelists, flagged, pd.DataFrame(cuts), rasch, step, (lower, upper), self)

    def with_difficulty(
        self, responses: ItemScores, *, weights: ArrayLike | None = None, blanks: Blanks | None = None
    ) -> "Panel":
        """The same panel with the items' proportions correct, unless it has ``p_values`` already.

        Parameters
        ----------
        responses, weights, blanks
            As for `livingston_lewis`. The proportions are among those who have a total.
        """
        return self._informed_by(read_sample(responses, self.levels, weights, blanks))

    def _informed_by(self, sample: Sample) -> "Panel":
        if self.p_values is not None or sample.marked is None:
            return self
        return replace(self, p_values=sample.marked.p_values(sample.weights))

    def feedback(
        self,
        scores: Scores | None = None,
        *,
        round: int | None = None,
        weights: ArrayLike | None = None,
        blanks: Blanks | None = None,
    ) -> feedback.RoundFeedback:
        """The tables to show the panel after a round.

        Parameters
        ----------
        scores, weights, blanks
            As for `livingston_lewis`. Totals add the share of examinees at each level, and item scores each
            item's difficulty too.
        round
            By default, the one that gives the cuts.

        Returns
        -------
        RoundFeedback
            It prints as a handout.
        """
        sample = None if scores is None else read_sample(scores, self.levels, weights, blanks)
        rounds = self.ratings.axes["round"].to_numpy()
        ratings = self.ratings.take("round", np.flatnonzero(rounds == chosen_round(rounds, round)))
        number = int(ratings.axes["round"][0])
        return feedback.RoundFeedback(
            round=number,
            cuts=pd.DataFrame(self.rounds.loc[number]),
            panelists=pd.DataFrame(
                ratings.own_cuts[0].T, ratings.axes["panelist"], ratings.axes["level"]
            ).dropna(how="all"),
            items=feedback.item_table(ratings, (self._informed_by(sample) if sample else self).p_values),
            frequencies=feedback.frequency_table(ratings),
            impact=None
            if sample is None
            else replace(self, ratings=ratings).levels.shares(sample.totals, weights=sample.weights),
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the cuts should know."""
        absent = self.ratings.axes["panelist"][np.isnan(self.ratings.own_cuts[-1]).any(axis=0)]
        falling = (self.reversals.index.get_level_values("round") == self.round).sum()
        notes = {
            f"Dropped: {listing(self.dropped, 20)}.": len(self.dropped),
            f"Left out where they gave no ratings in round {self.round}: {listing(absent, 20)}.": len(absent),
            f"Imputed: {counted(len(self.imputed), 'missing rating')}.": len(self.imputed),
            f"Lower than for the level beneath: {counted(falling, 'rating')} in round {self.round}.": falling,
        }
        return tuple(note for note, holds in notes.items() if holds)

    @property
    def description(self) -> str:
        """The method and the policy, in words."""
        sizes = ", ".join(counted(len(self.ratings.axes[axis]), axis) for axis in ("panelist", "item"))
        method = self.ratings.method.replace("_", "/").capitalize()
        return (
            f"{method} Angoff, round {self.round}: {sizes}, top score {self.levels.score_range[1]:g}.\n"
            f"Each cut is {self.policy}."
        )

    def _evidence(self) -> str:
        table = pd.DataFrame(self.agreement.loc[self.round])
        return section("Agreement", table.drop(columns=["consistency_single", "consistency_mean"]))


@dataclass(frozen=True, repr=False, eq=False)
class Screening:
    """Which panelists rate erratically, and what removing them would do to the cuts.

    Attributes
    ----------
    panelists
        Each one's measure, fit and flag: ``erratic`` above the upper limit, ``overfit`` below the lower one.
        The measure is severity: a severe panelist gives *low* ratings and so sets *low* cuts.
    flagged
        The erratic panelists. Overfit alone is no reason to remove anyone.
    cuts
        By level: raw, se and cut, before and after removing the flagged.
    rasch
        The model behind it, on the ratings divided by ``step``.
    panel
        The panel as it was screened, with everyone still in it.
    """

    panelists: pd.DataFrame
    flagged: list[Hashable]
    cuts: pd.DataFrame
    rasch: ManyFacet
    step: float
    limits: tuple[float, float]
    panel: Panel

    def remove(self) -> Panel:
        """The panel without the flagged. Do this once: the others' mean squares rise after a removal."""
        return replace(self.panel.without(self.flagged), screening=self)

    def __repr__(self) -> str:
        above = f"infit or outfit above {self.limits[1]:g}"
        return page(
            f"Screening of round {self.panel.round} by many-facet Rasch, in rating steps of {self.step:g}.\n"
            "The measure is severity: a severe panelist gives low ratings and so sets low cuts.",
            section("Panelists", self.panelists, len(self.panelists)),
            section(f"Cuts with and without {listing(self.flagged, 20)}, flagged for {above}", self.cuts)
            if self.flagged
            else f"No panelist has {above}.",
            section("Notes", self.rasch.notes),
        )
