"""`many_facet`: its options, turned into a design, scales and anchors."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.display import counted
from cogdiag.errors import ConvergenceWarning, DataError, listing, require_choice
from cogdiag.standards.rasch.design import Design, Scales, read_design
from cogdiag.standards.rasch.estimate import Estimate, estimate
from cogdiag.standards.rasch.result import ManyFacet
from cogdiag.standards.rasch.statistics import category_table, element_table
from cogdiag.standards.sheet import Sheet, Table, positions

RaschModel = Literal["rating_scale", "partial_credit", "binomial"]
Unused = Literal["renumber", "keep"]


def many_facet(
    ratings: Table,
    *,
    facets: Sequence[str],
    score: str = "rating",
    model: RaschModel = "rating_scale",
    thresholds_by: str | None = None,
    trials: int | None = None,
    score_range: Sequence[float] | None = None,
    measured: str | None = None,
    positive: Sequence[str] | None = None,
    anchors: Mapping[str, Any] | None = None,
    thresholds: Any = None,
    unused: Unused = "renumber",
    extreme_adjustment: float = 0.3,
    repeats: bool = False,
    encoding: str = "utf-8",
) -> ManyFacet:
    """Fit a many-facet Rasch model by joint maximum likelihood.

    Parameters
    ----------
    ratings
        A DataFrame or a file with a row per rating. A blank rating is skipped.
    facets, score
        The columns that name the elements, and the column of whole-number categories.
    model
        One set of thresholds, a set for each element of ``thresholds_by``, or successes in ``trials``.
    thresholds_by
        For partial credit; the default is ``"item"``.
    trials
        For binomial trials, the number behind every rating.
    score_range
        The lowest and highest category. A rating outside it is an error.
    measured
        The facet that floats while the others are centred on 0: ``"level"`` if there is one, else the first.
    positive
        The facets whose greater measures give higher ratings; the default is ``measured`` alone.
        For the others a greater measure (severity, difficulty) gives lower ratings.
    anchors
        Measures to hold fixed, as ``{facet: {element: measure}}``. An anchored facet is not centred.
    thresholds
        Thresholds to hold fixed, in the shape of an earlier result's ``thresholds``.
    unused
        A category that nobody used between two used ones: ``"renumber"`` closes the gap, as Facets does;
        ``"keep"`` leaves the others their spacing and gives it no chance.
    extreme_adjustment
        The score points by which a lowest or highest possible total is moved inward to get a measure.
    repeats
        Whether the same elements may meet in more than one rating.
    encoding
        Of a text file.

    Returns
    -------
    ManyFacet
        Each element's measure and fit, and the thresholds.
    """
    require_choice("model", model, get_args(RaschModel))
    require_choice("unused", unused, get_args(Unused))
    if thresholds_by is not None and model != "partial_credit":
        raise DataError(f"thresholds_by is {thresholds_by!r}, which needs model='partial_credit'.")
    if (model == "binomial") != (trials is not None) or (trials is not None and thresholds is not None):
        raise DataError("model='binomial' and trials go together, and without thresholds.")
    if trials is not None and (trials < 1 or trials % 1):
        raise DataError(f"trials is {trials}; give a whole number of 1 or more.")
    if not 0 < extreme_adjustment < 1:
        raise DataError(f"extreme_adjustment is {extreme_adjustment}; give score points between 0 and 1.")
    sheet = Sheet.read(ratings, "ratings", encoding)
    design = read_design(sheet, facets, score, score_range if trials is None else (0, trials), repeats)

    by = (thresholds_by or "item") if model == "partial_credit" else None
    measured = measured or next((facet for facet in facets if str(facet).casefold() == "level"), facets[0])
    positive = [measured] if positive is None else [positive] if isinstance(positive, str) else positive
    for facet in measured, *positive, *(anchors or ()), *([by] if by else []):
        require_choice("facet", facet, facets)
    signs = {facet: 1 if facet in positive else -1 for facet in facets}
    element_signs = np.array(list(signs.values()), float)[design.facet_numbers]
    anchored = _anchored_measures(design, anchors or {})
    scales, intercepts = _scales(
        design, by, _binomial_thresholds(int(trials)) if trials else thresholds, unused
    )
    fit = estimate(design, scales, element_signs * anchored, intercepts, measured, extreme_adjustment)

    elements = element_table(design, scales, fit, element_signs, ~np.isnan(anchored))
    categories = category_table(design, scales, fit)
    scale = categories.pop("scale")
    categories = categories.set_index([design.labels[by][scale], "category"] if by else "category")
    return ManyFacet(
        facets={
            facet: elements.iloc[span].set_axis(design.labels[facet]) for facet, span in design.spans.items()
        },
        categories=categories,
        model=model,
        signs=signs,
        centred=tuple(fit.centred),
        ratings=int(fit.rows.sum()),
        loglik=fit.optimum.loglik,
        n_parameters=fit.n_parameters,
        iterations=fit.optimum.iterations,
        converged=fit.optimum.converged,
        notes=tuple(_notes(design, scales, fit, by)),
    )


def _anchored_measures(design: Design, anchors: Mapping[str, Any]) -> Floats:
    measures = np.full(design.size, np.nan)
    for facet, given in anchors.items():
        values = pd.to_numeric(
            pd.Series(given["measure"] if isinstance(given, pd.DataFrame) else given), errors="coerce"
        )
        if not (finite := np.isfinite(values.to_numpy(float))).all():
            raise DataError(
                f"The anchor of {facet} {str(values.index[finite.argmin()])!r} is not a finite number."
            )
        measures[design.spans[facet]][positions(design.labels[facet], values.index, facet)] = values
    return measures


def _binomial_thresholds(trials: int) -> "pd.Series[float]":
    successes = np.arange(1, trials + 1)
    return pd.Series(np.log(successes / (trials - successes + 1)), index=successes)


def _scales(design: Design, by: str | None, thresholds: Any, unused: Unused) -> tuple[Scales, Floats]:
    """The scales, and their fixed intercepts by score, with NaN for those to estimate."""
    of_rating = design.codes(by) if by else np.zeros(len(design.scores), np.intp)
    given = {} if thresholds is None else _threshold_runs(pd.Series(thresholds, dtype=float), design, by)
    ends = [design.scores.min(), design.scores.max()]
    ends += [end for run in given.values() for end in (run.index[0] - 1, run.index[-1])]
    scores = np.arange(min(ends), max(ends) + 1)
    intercepts = np.full((of_rating.max() + 1, len(scores)), np.nan)
    for scale, run in given.items():
        first = run.index[0] - 1 - scores[0]
        intercepts[scale, first : first + len(run) + 1] = np.append(0, -run.cumsum())
    declared = ~np.isnan(intercepts)
    if (
        outside := np.asarray(declared.any(axis=1))[of_rating]
        & ~declared[of_rating, design.scores - scores[0]]
    ).any():
        row = outside.argmax()
        raise DataError(
            f"The rating {design.scores[row]} of {listing(map(design.name, design.elements[row]))} "
            "lies outside the categories of the fixed thresholds. Correct it, or add a threshold for it."
        )
    return Scales(of_rating, scores, declared, unused == "renumber"), intercepts


def _threshold_runs(
    thresholds: "pd.Series[float]", design: Design, by: str | None
) -> dict[int, "pd.Series[float]"]:
    shape = f"({by}, category)" if by else "category"
    advice = f"Index thresholds by {shape}, with a finite value for each category above the lowest, in order."
    if thresholds.index.nlevels != (2 if by else 1) or (
        isinstance(thresholds.index, pd.RangeIndex) and 0 in thresholds
    ):
        raise DataError(advice)
    runs = {label: run.droplevel(0) for label, run in thresholds.groupby(level=0)} if by else {0: thresholds}
    for run in runs.values():
        if run.index.dtype.kind != "i" or (np.diff(run.index) != 1).any() or not np.isfinite(run).all():
            raise DataError(f"There are fixed thresholds for categories {listing(run.index)}. {advice}")
    scales = positions(design.labels[by], runs, by).tolist() if by else [0]
    return dict(zip(scales, runs.values(), strict=True))


def _notes(design: Design, scales: Scales, fit: Estimate, by: str | None) -> list[str]:
    """What a reader should know about the fit. What may make it wrong is raised as a warning too."""
    notes = []
    if fit.optimum.drifting.any():
        movers = [design.name(element) for element in np.flatnonzero(fit.optimum.drifting[: design.size])]
        notes.append(
            f"There is no finite estimate for {listing(movers) or 'some thresholds'}, which the ratings set "
            "apart from the rest without exception. Add ratings, anchor them, or merge categories."
        )
    elif not fit.optimum.converged:
        notes.append(f"The measures had not settled after {fit.optimum.iterations} steps. Check any anchors.")
    if notes:
        warnings.warn(notes[0], ConvergenceWarning, stacklevel=3)
    scale, column = np.nonzero(fit.used)
    gaps = np.where(np.diff(scale) == 0, np.diff(column), 0)
    # Ratings in steps of 10 lose nothing by renumbering.
    if len(skips := np.flatnonzero(gaps > (np.gcd.reduce(gaps) if scales.renumber else 1))):
        low, high = scales.scores[column[skips[0] : skips[0] + 2]]
        where = f" on {by} {str(design.labels[by][scale[skips[0]]])!r}" if by else ""
        outcome = (
            "the others were renumbered; unused='keep' keeps their spacing"
            if scales.renumber
            else "the others keep their spacing"
        )
        notes.append(
            f"No category between {low} and {high} was used{where} ({counted(len(skips), 'gap')} in all): "
            f"{outcome}."
        )
        if scales.renumber:
            warnings.warn(notes[-1], stacklevel=3)
    if len(extreme := np.flatnonzero(fit.lowest | fit.highest)):
        notes.append(
            f"Only lowest or only highest ratings, so measured apart: {listing(map(design.name, extreme))}."
        )
    if len(unmeasured := np.flatnonzero(np.isnan(fit.effects))):
        notes.append(f"No informative rating, so no measure: {listing(map(design.name, unmeasured))}.")
    if design.blanks:
        notes.append(f"Skipped {counted(design.blanks, 'blank rating')}.")
    return notes
