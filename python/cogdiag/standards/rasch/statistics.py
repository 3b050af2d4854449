"""Standard errors, fit and separation, from the moments of the fitted ratings."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cogdiag.arrays import Floats, ratio
from cogdiag.standards.rasch.design import Design, Scales
from cogdiag.standards.rasch.estimate import Estimate
from cogdiag.standards.rasch.likelihood import chances, moments
from cogdiag.standards.sheet import Mask


def element_table(
    design: Design, scales: Scales, fit: Estimate, signs: Floats, anchored: Mask
) -> pd.DataFrame:
    """A row for each element of every facet."""
    rows = fit.rows
    expected, variance, fourth = moments(_logits(design, fit), fit.intercepts, scales.of_rating[rows])
    variance = variance.clip(1e-100)
    squares = (fit.categories[rows] - expected) ** 2
    count = design.total(rows)
    count = np.where(count > 0, count, np.nan)
    information = np.where(count > 0, design.total(rows, variance), fit.extreme_information)
    unbounded = fit.optimum.drifting[: design.size]
    columns = {
        "measure": np.where(unbounded, np.nan, signs * fit.effects + 0.0),
        "se": np.where(unbounded, np.nan, information**-0.5),
    }
    mean_squares = {
        "infit": (
            design.total(rows, squares) / information,
            design.total(rows, fourth - variance**2) / information**2,
        ),
        "outfit": (
            design.total(rows, squares / variance) / count,
            design.total(rows, fourth / variance**2 - 1) / count**2,
        ),
    }
    for name, (mean_square, its_variance) in mean_squares.items():
        # Wilson and Hilferty's cube root makes a mean square nearly normal.
        q = np.sqrt(np.where(its_variance > 1e-12, its_variance, np.nan))
        columns[name] = np.where(count > 0, mean_square, np.nan)
        columns[f"{name}_z"] = (np.cbrt(columns[name]) - 1) * 3 / q + q / 3
    everything = np.ones_like(rows)
    status = np.select(
        [anchored, fit.lowest, fit.highest, unbounded, np.isnan(fit.effects)],
        ["anchored", "minimum", "maximum", "unbounded", "unmeasured"],
        "",
    )
    totals = design.total(everything, design.scores).astype(int)
    return pd.DataFrame(
        {**columns, "count": design.total(everything).astype(int), "total": totals, "status": status}
    )


def separation(elements: pd.DataFrame, ddof: int) -> dict[str, float]:
    """How well one facet's elements, extreme ones aside, are told apart."""
    fitted = elements.dropna(subset=["measure", "infit"])
    if fitted.empty:
        return {"elements": 0}
    measures, precision = fitted["measure"], fitted["se"] ** -2
    error = (1 / precision).mean()
    true = np.maximum(measures.var(ddof=ddof) - error, 0)
    ratio, df = np.sqrt(true / error), len(fitted) - 1
    chi2 = (precision * (measures - np.average(measures, weights=precision)) ** 2).sum()
    return {
        "elements": len(fitted),
        "rmse": np.sqrt(error),
        "true_sd": np.sqrt(true),
        "separation": ratio,
        "strata": (4 * ratio + 1) / 3,
        "reliability": true / (true + error),
        "fixed_chi2": chi2,
        "df": df,
        "p": float(chdtrc(df, chi2)) if df else np.nan,
    }


def category_table(design: Design, scales: Scales, fit: Estimate) -> pd.DataFrame:
    """A row for each open category of every scale, with the threshold that leads into it."""
    logits, scale_of = _logits(design, fit), scales.of_rating[fit.rows]
    n_scales, width = fit.intercepts.shape
    information = np.zeros((width, n_scales))
    for block, table, _ in chances(logits, fit.intercepts, scale_of):
        at_least = np.zeros(table.shape[1])
        for k in range(width - 1, 0, -1):
            at_least += table[k]
            information[k] += np.bincount(scale_of[block], at_least * (1 - at_least), n_scales)

    scale, column = np.nonzero(fit.used)
    number = fit.numbers[scale, column]
    cell, cells = scale * width + number, scale_of * width + fit.categories[fit.rows]
    count, total = (np.bincount(cells, values, n_scales * width)[cell] for values in (None, logits))
    # Across a closed category, the threshold is where the two open neighbours are equally likely.
    rise = np.where(number > 0, np.diff(number, prepend=0), np.nan)
    threshold = -np.diff(fit.intercepts[scale, number], prepend=0) / rise + 0.0
    precision = information[number, scale]
    return pd.DataFrame(
        {
            "scale": scale,
            "category": scales.scores[column],
            "count": count,
            "mean_logit": ratio(total, count),
            "threshold": threshold,
            "se": np.where(precision > 0, precision, np.nan) ** -0.5,
        }
    )


def _logits(design: Design, fit: Estimate) -> Floats:
    return design.gather(fit.effects)[fit.rows]
