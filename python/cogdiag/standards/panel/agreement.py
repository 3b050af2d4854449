"""How far panelists agree with each other, with themselves and with the items' difficulty."""

from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.standards.panel.ratings import Ratings


def panelist_table(ratings: Ratings, p_values: Floats | None) -> pd.DataFrame:
    """By round, level and panelist: their own cut and their correlations."""
    shares = ratings.values / ratings.scale
    present = (~np.isnan(shares)).sum(axis=2, keepdims=True)
    rest = _ratio(np.nansum(shares, axis=2, keepdims=True) - shares, present - 1)
    columns = {
        "cut": ratings.own_cuts,
        "r_with_rest": _correlation(shares, rest),
        **_trends(shares, p_values),
    }
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    return table.set_axis(ratings.index("round", "level", "panelist")).dropna(subset="cut")


def agreement_table(ratings: Ratings, p_values: Floats | None) -> pd.DataFrame:
    """By round and level: intraclass correlations, and the trends of the panel's mean ratings."""
    shares = ratings.values / ratings.scale
    rows = [_intraclass(grid[~np.isnan(grid[:, 0])]) for grid in shares.reshape(-1, *shares.shape[2:])]
    trends = {name: values.ravel() for name, values in _trends(np.nanmean(shares, axis=2), p_values).items()}
    return pd.DataFrame(rows, index=ratings.index("round", "level")).assign(**trends)


def reversal_table(ratings: Ratings) -> pd.DataFrame:
    """The ratings that are below the same panelist's rating of that item for the level beneath."""
    given = ratings.given
    beneath = np.concatenate([np.full_like(given[:, :1], np.nan), given[:, :-1]], axis=1)
    table = pd.DataFrame({"rating": given.ravel(), "level_beneath": beneath.ravel()})
    return table.set_axis(ratings.index("round", "level", "panelist", "item"))[(given < beneath).ravel()]


def _trends(shares: Floats, p_values: Floats | None) -> dict[str, Floats]:
    """Comparisons over items (the last axis) with difficulty and with the round before (the first axis)."""
    trends = {} if p_values is None else {"r_with_p": _correlation(shares, p_values)}
    if len(shares) > 1:
        before = np.concatenate([np.full_like(shares[:1], np.nan), shares[:-1]])
        trends["r_between_rounds"] = _correlation(shares, before)
        trends["mean_abs_change"] = np.abs(shares - before).mean(axis=-1)
    return trends


def _intraclass(grid: Floats) -> dict[str, float]:
    """Shrout and Fleiss's two-way coefficients for a grid of panelists by items."""
    panelists, items = grid.shape
    grid = grid - grid.mean()
    by_panelist, by_item = grid.mean(axis=1, keepdims=True), grid.mean(axis=0)
    ms_items = _ratio(panelists * (by_item**2).sum(), items - 1)
    ms_panelists = _ratio(items * (by_panelist**2).sum(), panelists - 1)
    ms_error = _ratio(((grid - by_panelist - by_item) ** 2).sum(), (items - 1) * (panelists - 1))
    severity = (ms_panelists - ms_error) / items
    denominators = {
        "agreement_single": ms_items + (panelists - 1) * ms_error + panelists * severity,
        "agreement_mean": ms_items + severity,
        "consistency_single": ms_items + (panelists - 1) * ms_error,
        "consistency_mean": ms_items,
    }
    return {name: float(_ratio(ms_items - ms_error, total)) for name, total in denominators.items()}


def _correlation(first: Floats, second: Floats) -> Floats:
    first, second = (values - values.mean(axis=-1, keepdims=True) for values in (first, second))
    squares = (first**2).sum(axis=-1) * (second**2).sum(axis=-1)
    return np.asarray(_ratio((first * second).sum(axis=-1), np.sqrt(squares))).clip(-1, 1)


def _ratio(part: Any, whole: Any) -> Any:
    """NaN where the denominator is 0 but for rounding, as when someone gives every item the same rating."""
    return part / np.where(whole > 1e-13, whole, np.nan)
