"""Plots of proficiency levels and of the panel that set them. Each returns a matplotlib figure."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.data.weights import checked_weights
from cogdiag.feedback.agreement import LevelAgreement, level_agreement
from cogdiag.model.form import as_totals, checked_scores
from cogdiag.model.levels import Levels
from cogdiag.report.canvas import BLUE, GREY, ORANGE, PALE, canvas, label_rows, series
from cogdiag.standards.panel.cuts import Panel, Screening

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 200


def plot_mastery_by_level(scores: LevelAgreement | pd.DataFrame) -> "Figure":
    """Each skill's mean probability of mastery at each level.

    Parameters
    ----------
    scores
        The scores of a model with levels, or their `level_agreement`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    mastery = (scores if isinstance(scores, LevelAgreement) else level_agreement(scores)).mastery
    with canvas(max(3.4, 0.22 * mastery.shape[1])) as figure:
        axes = figure.subplots()
        places = range(len(mastery))
        lines = [axes.plot(places, mastery[skill], **series(n))[0] for n, skill in enumerate(mastery)]
        axes.set_xticks(places, mastery.index)
        axes.set(ylim=(-0.03, 1.03), xlabel="Level", ylabel="Mean probability of mastery")
        axes.grid(axis="y")
        figure.legend(lines, list(mastery.columns), loc="outside right center", handlelength=3)
    return figure


def plot_scores(
    totals: ArrayLike, levels: Levels | None = None, *, weights: ArrayLike | None = None
) -> "Figure":
    """The distribution of total scores, with the levels' cuts.

    Parameters
    ----------
    totals
        One per examinee, such as ``levels.totals(responses)``. Those that are missing are left out.
    levels
        Whose cuts and names are drawn.
    weights
        One per examinee.

    Returns
    -------
    matplotlib.figure.Figure
    """
    cells = as_totals(totals)
    scores = checked_scores(cells, *(levels.score_range if levels else (-1e300, 1e300)))
    weight = None if weights is None else checked_weights(weights, cells.index)
    known = ~np.isnan(scores)
    low, high = levels.score_range if levels else (scores[known].min(initial=0), scores[known].max(initial=1))
    whole = bool((scores[known] % 1 == 0).all()) and high - low <= _MOST_BARS
    edges = np.arange(low - 0.5, high + 1) if whole else np.linspace(low, high, 41)
    counts, _ = np.histogram(scores[known], edges, weights=None if weight is None else weight[known])
    with canvas(3.2) as figure:
        axes = figure.subplots()
        axes.stairs(counts / (counts.sum() or 1), edges, fill=True, facecolor=PALE)
        axes.vlines(edges, 0, 1, "white", linewidth=0.8, transform=axes.get_xaxis_transform())
        axes.set(xlabel="Total score", ylabel="Share of examinees", xlim=(edges[0], edges[-1]))
        axes.locator_params(axis="x", integer=True)
        if levels:
            # A score on a cut belongs to the upper level, so the line runs just below its bar.
            lines = np.ceil(levels.cuts) - 0.5 if whole else np.array(levels.cuts)
            for line in lines:
                axes.axvline(line, color=ORANGE, linestyle="--")
            starts = ["", *(f"from {cut:g}" for cut in levels.cuts)]
            for name, start, ends in zip(
                levels.names, starts, pairwise([edges[0], *lines, edges[-1]]), strict=True
            ):
                place: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "ha": "center"}
                axes.text(sum(ends) / 2, 1.02, f"{name}\n{start}", **place)
    return figure


def plot_panelist_fit(panel: Panel | Screening) -> "Figure":
    """Each panelist's infit and outfit against the limits of screening.

    Parameters
    ----------
    panel
        An Angoff panel, or its screening. If screening has removed members, the whole panel is shown.

    Returns
    -------
    matplotlib.figure.Figure
    """
    screening = (panel.screening or panel.screen()) if isinstance(panel, Panel) else panel
    table = screening.panelists
    with canvas(1.1 + 0.22 * len(table)) as figure:
        axes = figure.subplots()
        rows = range(len(table))
        axes.axvspan(*screening.limits, color=PALE, alpha=0.4, linewidth=0, label="within the limits")
        axes.axvline(1, color=GREY, linewidth=0.8)
        axes.plot(table["infit"], rows, "o", color=BLUE, label="infit")
        axes.plot(table["outfit"], rows, "D", color=ORANGE, markerfacecolor="none", label="outfit")
        label_rows(axes, [f"{who} ({flag})" if flag else who for who, flag in table["flag"].items()])
        axes.set(xlim=(0, max(2, 1.05 * table[["infit", "outfit"]].max().max())), xlabel="Mean square")
        figure.legend(loc="outside upper center", ncols=3)
    return figure
