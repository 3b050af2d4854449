"""Screening panelists by their fit to a many-facet Rasch model, after Min and He (2022)."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cogdiag.errors import DataError, listing
from cogdiag.standards.display import Block, Printable
from cogdiag.standards.panel.feedback import categorise
from cogdiag.standards.rasch.fitting import many_facet
from cogdiag.standards.rasch.result import ManyFacet

if TYPE_CHECKING:
    from cogdiag.standards.panel.cuts import Panel


@dataclass(frozen=True, repr=False, eq=False)
class Screening(Printable):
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
    panel: "Panel"

    def remove(self) -> "Panel":
        """The panel without the flagged. Do this once: the others' mean squares rise after a removal."""
        return self.panel.without(self.flagged)

    def _blocks(self) -> list[Block]:
        above = f"infit or outfit above {self.limits[1]:g}"
        verdict: list[Block] = [
            f"Flagged for {above}: {listing(self.flagged, 20)}. The cuts before and after their removal:",
            self.cuts,
        ]
        return [
            f"Screening of round {self.panel.round} by many-facet Rasch, in rating steps of {self.step:g}.\n"
            "The measure is severity: a severe panelist gives low ratings and so sets low cuts.",
            self.panelists,
            *(verdict if self.flagged else [f"No panelist has {above}."]),
            *self.rasch.notes,
        ]


def screen(panel: "Panel", lower: float, upper: float) -> Screening:
    if not 0 <= lower < upper:
        raise DataError(
            f"The limits are {lower} and {upper}; give a lower and a higher mean square, such as 0.5 and 1.5."
        )
    ratings = panel.ratings
    categories, step = categorise(ratings)
    table = pd.DataFrame({"rating": categories.ravel()}, ratings.index("level", "panelist", "item")).dropna()
    if (count := table.index.get_level_values("panelist").nunique()) < 3:
        raise DataError(
            f"Screening compares each panelist with the others, so it needs 3 or more, not {count}."
        )
    rasch = many_facet(
        table,
        facets=["panelist", "item", "level"],
        # Items with different maxima cannot share thresholds.
        model="partial_credit" if np.ptp(ratings.scale) else "rating_scale",
        unused="keep",
    )
    panelists = rasch.facets["panelist"].drop(columns=["count", "total", "status"])
    fit = panelists[["infit", "outfit"]]
    erratic = fit.max(axis=1) > upper
    panelists["flag"] = np.select(
        [erratic, fit.min(axis=1) < lower, fit["infit"].isna()], ["erratic", "overfit", "extreme"], ""
    )
    if erratic.all():
        raise DataError(f"Every panelist has a mean square above {upper:g}; raise that limit.")
    flagged = panelists.index[erratic].tolist()
    stages = {"before": panel.cuts, "after": panel.cuts_without(flagged)}
    cuts = pd.DataFrame(
        {f"{name}_{stage}": stages[stage][name] for stage in stages for name in ("raw", "se", "cut")}
    )
    return Screening(panelists, flagged, cuts, rasch, step, (lower, upper), panel)
