"""Screening panelists by their fit to a many-facet Rasch model, after Min and He (2022)."""

import numpy as np
import pandas as pd

from cogdiag.errors import DataError
from cogdiag.standards.panel.feedback import categorise
from cogdiag.standards.panel.ratings import Ratings
from cogdiag.standards.rasch.fitting import many_facet
from cogdiag.standards.rasch.result import ManyFacet


def screen(ratings: Ratings, lower: float, upper: float) -> tuple[pd.DataFrame, ManyFacet, float]:
    """Each panelist's fit and flag in the last round, the model behind them, and its rating step."""
    if not 0 <= lower < upper:
        raise DataError(
            f"The limits are {lower} and {upper}; give a lower and a higher mean square, such as 0.5 and 1.5."
        )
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
    return panelists, rasch, step
