"""What a panel sees between rounds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.display import page, section
from cogdiag.standards.panel.ratings import Ratings

_FINEST_GRID = 20  # steps


@dataclass(frozen=True, repr=False, eq=False)
class RoundFeedback:
    """The tables to discuss after a round.

    Attributes
    ----------
    cuts
        The panel's cuts, by level.
    panelists
        Each panelist's own cut, with a column per level.
    items
        By level and item: the mean, median, sd, min, max and range of the ratings, and the item's p_value.
    frequencies
        By level and item: how many panelists gave each rating.
    impact
        The share of examinees at each level, if their scores were given.
    """

    round: int
    cuts: pd.DataFrame
    panelists: pd.DataFrame
    items: pd.DataFrame
    frequencies: pd.DataFrame
    impact: pd.DataFrame | None

    def __repr__(self) -> str:
        items = self.items.drop(columns="range").join(self.frequencies)
        return page(
            section(f"Cuts after round {self.round}", self.cuts),
            section("Each panelist's cut", self.panelists, len(self.panelists)),
            *(
                section(f"Ratings for level {level}, and how many gave each", items.loc[level], len(items))
                for level in self.cuts.index
            ),
            "" if self.impact is None else section("Examinees at each level", self.impact),
        )


def item_table(ratings: Ratings, p_values: Floats | None) -> pd.DataFrame:
    """The spread of the last round's ratings, by level and item."""
    given = pd.Series(ratings.given[-1].ravel(), ratings.index("level", "panelist", "item"))
    by_item = given.groupby(level=["level", "item"], sort=False)
    table = by_item.agg(["mean", "median", "std", "min", "max"]).rename(columns={"std": "sd"})
    table["range"] = table["max"] - table["min"]
    if p_values is not None:
        table["p_value"] = np.tile(p_values, len(ratings.axes["level"]))
    return table


def frequency_table(ratings: Ratings) -> pd.DataFrame:
    """Counts of the last round's ratings, by level and item, in the categories of `categorise`."""
    categories, step = categorise(ratings)
    steps = np.arange(np.nanmin(categories), np.nanmax(categories) + 1)
    counts = (categories[..., None] == steps).sum(axis=1).reshape(-1, len(steps))
    labels = pd.Index([f"{value:.4g}" for value in steps * step], name="rating")
    return pd.DataFrame(counts, ratings.index("level", "item"), labels)


def categorise(ratings: Ratings) -> tuple[Floats, float]:
    """The last round's given ratings as whole-number categories, and the width of a category.

    Ratings on a grid of at most 21 points keep their own steps; finer ones are rounded to tenths.
    """
    given, top = ratings.given[-1], float(ratings.scale.max())
    shares = np.unique(given[~np.isnan(given)]) / top
    on_grid = (n for n in range(1, _FINEST_GRID + 1) if np.abs(shares * n - np.rint(shares * n)).max() < 1e-6)
    step = top / next(on_grid, 10)
    return np.floor((given / step).round(6) + 0.5), step
