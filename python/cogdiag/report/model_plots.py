"""Plots of a calibrated model. Each returns a matplotlib figure."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cogdiag.calibration.result import Errors, Fit
from cogdiag.errors import listing, require_choice
from cogdiag.feedback.agreement import by_number_of_skills
from cogdiag.model.model import Model
from cogdiag.report.canvas import BLUE, GREY, ORANGE, PALE, canvas, label_rows, series
from cogdiag.report.printing import model_label
from cogdiag.selection.comparison import Comparison
from cogdiag.selection.validation import QValidation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LABELS = 60
_Z_95 = 1.96


def _model_of(source: Fit | Model) -> Model:
    return source.model if isinstance(source, Fit) else source


def plot_item_success(model: Fit | Model, items: str | Sequence[str] | None = None) -> "Figure":
    """The chance of a right answer for each pattern of an item's skills.

    Parameters
    ----------
    model
        A fit or a model.
    items
        A list gives each item a row; by default, the first 60. One name gives a bar for each of its patterns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    model = _model_of(model)
    by_item = model.item_probabilities.groupby(level=0, sort=False)
    chances = {str(item): own.droplevel(0) for item, own in by_item}
    known = list(chances)
    names = known[:_MOST_LABELS] if items is None else [items] if isinstance(items, str) else list(items)
    for name in names:
        require_choice("item", name, known)
    if isinstance(items, str):
        skills = model.specification.q.skills_of(model.items.index(items))
        return _one_item(items, chances[items], listing(skills, 20))
    rows = [chances[name] for name in names]
    with canvas(1.1 + 0.24 * len(rows)) as figure:
        axes = figure.subplots()
        places = np.arange(len(rows))
        axes.hlines(places, [row.min() for row in rows], [row.max() for row in rows], PALE, linewidth=3)
        some = np.array([(chance, y) for y, row in enumerate(rows) for chance in row.iloc[1:-1]])
        none, every = ([row.iloc[end] for row in rows] for end in (0, -1))
        axes.plot(none, places, "o", color=ORANGE, markerfacecolor="white", label="none of the item's skills")
        if len(some):
            axes.plot(*some.T, "|", color=GREY, markersize=10, markeredgewidth=1.5, label="some of them")
        axes.plot(every, places, "o", color=BLUE, label="all of them")
        label_rows(axes, names)
        axes.set(xlim=(-0.02, 1.02), xlabel="Chance of a right answer")
        figure.legend(loc="outside upper center", ncols=3)
    return figure


def _one_item(item: str, chances: "pd.Series[float]", skills: str) -> "Figure":
    chances = chances.loc[sorted(chances.index, key=by_number_of_skills)]
    with canvas(3) as figure:
        axes = figure.subplots()
        axes.bar_label(axes.bar(chances.index, chances, 0.6, color=BLUE), fmt="%.2f")
        axes.set(ylim=(0, 1.05), ylabel="Chance of a right answer", xlabel=f"Pattern of {skills}", title=item)
    return figure


def plot_profiles(source: Comparison | Fit | Model, *, most: int = 32) -> "Figure":
    """The proportions of the commonest profiles.

    Parameters
    ----------
    source
        A comparison, for a marker under each of its models; or a fit or a model.
    most
        How many profiles to show.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if isinstance(source, Comparison):
        models = {name: fit.model for name, fit in source.fits.items()}
    else:
        models = {_model_of(source).specification.name: _model_of(source)}
    table = pd.DataFrame({name: model.profile_proportions for name, model in models.items()}).fillna(0)
    shown = table.loc[sorted(table.max(axis=1).nlargest(most).index, key=by_number_of_skills)]
    with canvas(1.2 + 0.25 * len(shown)) as figure:
        axes = figure.subplots()
        offsets = np.linspace(-0.3, 0.3, len(models) + 2)[1:-1]
        marks = [
            axes.plot(shown[name], np.arange(len(shown)) + offsets[n], **series(n))[0]
            for n, name in enumerate(shown)
        ]
        for mark in marks:
            mark.set(linestyle="", markerfacecolor="none", markersize=5.5, markeredgewidth=1.2)
        label_rows(axes, list(shown.index))
        axes.grid(axis="y")
        skills = listing(next(iter(models.values())).skills, 5)
        axes.set(
            xlim=(-0.02 * shown.max().max(), None), xlabel=f"Proportion of examinees (profiles list {skills})"
        )
        figure.legend(
            marks, [*map(model_label, models)], loc="outside upper center", ncols=min(len(models), 7)
        )
    return figure


def plot_prevalence(source: Fit | Model, *, se: Errors = "opg_complete") -> "Figure":
    """The share of examinees who have mastered each skill.

    Parameters
    ----------
    source
        A model, or a fit, which adds 95% intervals.
    se
        As for `Fit.skills`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = (
        source.skills(se=se) if isinstance(source, Fit) else source.prevalence.to_frame().assign(se=np.nan)
    )
    with canvas(0.7 + 0.32 * len(table)) as figure:
        axes = figure.subplots()
        errors = _Z_95 * table["se"]
        axes.barh(range(len(table)), table["prevalence"], 0.6, color=PALE, edgecolor=BLUE)
        if errors.notna().any():
            axes.errorbar(
                table["prevalence"], range(len(table)), xerr=errors, fmt="none", color="k", capsize=3
            )
        for row, share in enumerate(table["prevalence"]):
            axes.text(0.01, row, f"{share:.0%}", verticalalignment="center")
        label_rows(axes, list(table.index))
        axes.set(xlim=(0, 1), xlabel="Share of examinees who have mastered the skill")
    return figure


def residual_tests(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair's z and adjusted p. A perfect correlation has none, so its log odds ratio's stand in."""
    return pd.DataFrame(
        {
            name: pairs[f"correlation_{column}"].fillna(pairs[f"log_odds_{column}"])
            for name, column in (("z", "z"), ("p", "p_holm"))
        }
    )


def plot_residuals(fit: Fit) -> "Figure":
    """A heat map of how far each pair of items' correlation lies from the model's, as |z|.

    Pairs that stay significant after Holm's adjustment are marked: + above the model's, and - below.

    Parameters
    ----------
    fit
        From `fit` or `evaluate`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return residual_map(residual_tests(fit.pair_residuals()))


def residual_map(pairs: pd.DataFrame) -> "Figure":
    items = pd.Index(pairs.index.get_level_values(0).append(pairs.index.get_level_values(1)).unique())
    rows, columns = (items.get_indexer(pairs.index.get_level_values(level)) for level in (1, 0))
    z = pairs["z"].to_numpy()
    grid = np.full((len(items), len(items)), np.nan)
    grid[rows, columns] = grid[columns, rows] = np.abs(z)
    with canvas(6.2) as figure:
        axes = figure.subplots()
        image = axes.imshow(grid, cmap="Blues", vmin=0, vmax=5, interpolation="none")
        for marker, side in ("+", z > 0), ("_", z < 0):
            marked = side & (pairs["p"].to_numpy() < 0.05)
            x, y = np.r_[rows[marked], columns[marked]], np.r_[columns[marked], rows[marked]]
            axes.plot(x, y, marker, color="white", markersize=min(8, 250 / len(items)), markeredgewidth=1.5)
        ticks = range(0, len(items), math.ceil(len(items) / 40))
        axes.set_xticks(ticks, items[ticks], rotation=90)
        axes.set_yticks(ticks, items[ticks])
        axes.tick_params(length=0, labelsize=8)
        figure.colorbar(image, label="|z| of the residual correlation", shrink=0.6, extend="max")
    return figure


def plot_mesa(validation: QValidation, items: str | Sequence[str] | None = None) -> "Figure":
    """For each item, the PVAF of its best row of the Q-matrix with one skill, with two, and so on.

    The row to choose is the first on the plateau.

    Parameters
    ----------
    validation
        From `validate_q`.
    items
        By default the six with the lowest PVAF, among those with a suggested change if there are any.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = validation.table
    if items is None:
        doubtful = table[table["changed"]] if table["changed"].any() else table
        items = list(doubtful.sort_values("pvaf_given").index[:6])
    names = [items] if isinstance(items, str) else list(items)
    for name in names or [""]:
        require_choice("item", name, table.index)
    n_columns = min(len(names), 3)
    n_rows = math.ceil(len(names) / n_columns)
    with canvas(0.4 + 2.3 * n_rows) as figure:
        for number, name in enumerate(names):
            axes = figure.add_subplot(n_rows, n_columns, number + 1)
            pvaf, given = validation.pvaf.T[name].fillna(0), table["given"][name]
            best = pvaf.groupby(pvaf.index.str.count("1")).idxmax()
            steps = pvaf[list(dict.fromkeys([*best, given]))].sort_values(kind="stable")
            steps = pd.concat([pd.Series({"0" * len(given): 0.0}), steps])
            marks = [
                axes.plot(steps.index, steps, "o-", color=BLUE, markersize=4)[0],
                axes.plot(given, steps[given], "s", color=ORANGE, markerfacecolor="none", markersize=11)[0],
                axes.axhline(validation.threshold, color=GREY, linestyle="--", linewidth=0.8),
            ]
            axes.set(
                ylim=(-0.04, 1.1),
                yticks=[0, 0.5, 1],
                ylabel="" if number % n_columns else "PVAF",
                xmargin=0.1,
            )
            axes.set_title(name, y=1)
            axes.tick_params(axis="x", labelsize=8, rotation=0 if len(given) <= 4 else 90)
        labels = ["candidate rows", "the Q-matrix's row", f"PVAF {validation.threshold:g}"]
        figure.legend(marks, labels, loc="outside upper center", ncols=3)
    return figure
