"""From a design to its measures: fix the origins, maximise, then place the extreme elements."""

from dataclasses import dataclass

import numpy as np

from cogdiag.arrays import Floats, Indices
from cogdiag.standards.rasch.design import Design, Extremes, Scales, set_aside
from cogdiag.standards.rasch.likelihood import Likelihood, moments
from cogdiag.standards.rasch.links import check_connected
from cogdiag.standards.rasch.newton import Optimum, maximize
from cogdiag.standards.sheet import Mask


@dataclass(frozen=True)
class Estimate:
    """A fitted model. An effect is a measure, signed so that a greater effect gives higher ratings."""

    effects: Floats  # NaN where nothing can be measured
    intercepts: Floats  # scales by category numbers
    used: Mask  # scales by scores
    numbers: Indices  # scales by scores
    categories: Indices  # of each rating
    rows: Mask  # the ratings that were fitted
    lowest: Mask
    highest: Mask
    extreme_information: Floats
    centred: list[str]
    n_parameters: int
    optimum: Optimum


def estimate(
    design: Design,
    scales: Scales,
    anchors: Floats,
    fixed_intercepts: Floats,
    floating: str,
    adjustment: float,
) -> Estimate:
    """Joint maximum likelihood. NaN marks the anchors and intercepts that are to be estimated."""
    anchored = ~np.isnan(anchors)
    rows, used, waves = set_aside(design, scales, anchored)
    counts = design.total(rows)
    present = counts > 0
    # An anchor fixes its facet's origin. One of the other facets floats, and the rest are centred.
    loose = [facet for facet, span in design.spans.items() if not (anchored & present)[span].any()]
    centred = sorted(loose, key=lambda facet: facet != floating)[1:]
    fixed = anchored.copy()
    for span in map(design.spans.__getitem__, centred):
        fixed[span.start + counts[span].argmax()] = True
    check_connected(design, rows, fixed)

    numbers = scales.numbers(used)
    categories = numbers[scales.of_rating, design.scores - scales.scores[0]]
    intercepts, free_intercepts = _starting_intercepts(used, numbers, fixed_intercepts)
    elements = design.elements[rows]
    likelihood = Likelihood(
        elements, scales.of_rating[rows], categories[rows], present & ~fixed, free_intercepts
    )
    start = np.nan_to_num(anchors)
    if loose:
        # Starting opposite the anchors keeps the first logits small, wherever the anchors' origin lies.
        balance = design.spans[next(facet for facet in loose if facet not in centred)]
        start[balance] -= np.where(fixed[balance], 0, np.dot(start, counts) / len(elements))
    kinds = np.append(design.facet_numbers, len(design.labels) + np.indices(intercepts.shape)[1])
    optimum = maximize(likelihood, np.append(start, intercepts), kinds)
    effects, intercepts = likelihood.split(optimum.parameters.copy())
    for span in map(design.spans.__getitem__, centred):
        mean = effects[span][(present & ~optimum.drifting[: design.size])[span]].mean()
        effects[span] -= mean
        effects[balance] += mean
    effects = np.where(anchored, anchors, np.where(present, effects, np.nan))

    information, lowest, highest = (
        np.full(design.size, np.nan),
        np.zeros_like(present),
        np.zeros_like(present),
    )
    for wave in reversed(waves):
        placed, wave_effects, wave_information = _place(design, scales, wave, effects, intercepts, adjustment)
        effects[placed], information[placed] = wave_effects, wave_information
        lowest, highest = lowest | wave.lowest, highest | wave.highest
    return Estimate(
        effects,
        intercepts,
        used,
        numbers,
        categories,
        rows,
        lowest,
        highest,
        information,
        centred,
        len(likelihood.free),
        optimum,
    )


def _starting_intercepts(used: Mask, numbers: Indices, fixed: Floats) -> tuple[Floats, Mask]:
    """Intercepts by category number. Those at the ends stay 0, which makes a scale's thresholds sum to 0."""
    scale, column = np.nonzero(used)
    number, top, given = numbers[scale, column], numbers[scale, -1], fixed[scale, column]
    intercepts = np.full((len(used), numbers.max() + 1), -np.inf)
    intercepts[:, 0] = 0
    intercepts[scale, number] = np.nan_to_num(given)
    free = np.zeros(intercepts.shape, bool)
    free[scale, number] = np.isnan(given) & (number > 0) & (number < top)
    return intercepts, free


def _place(
    design: Design, scales: Scales, wave: Extremes, effects: Floats, intercepts: Floats, adjustment: float
) -> tuple[Indices, Floats, Floats]:
    """Extreme elements, the effects that put their totals just inside the extreme, and their information."""
    tops = (np.isfinite(intercepts) * np.arange(intercepts.shape[1])).max(axis=1)
    extreme = wave.lowest | wave.highest
    # Only a rating whose other elements all have measures says anything.
    rows = (
        wave.rows
        & (design.gather(np.isnan(effects)) == 1)
        & (design.gather(extreme) == 1)
        & (tops[scales.of_rating] > 0)
    )
    elements, scale = design.elements[rows], scales.of_rating[rows]
    placed, owner = np.unique(elements[extreme[elements]], return_inverse=True)
    others = np.nansum(effects[elements], axis=1)
    target = np.where(wave.lowest[placed], adjustment, np.bincount(owner, tops[scale]) - adjustment)

    # Bisection cannot fail on a rising function, and these ratings are few.
    reach = 30 + np.abs(others).max(initial=0) + np.abs(intercepts[np.isfinite(intercepts)]).max()
    effect = np.zeros(len(placed))
    for halving in range(1, 37):
        expected, variance, _ = moments(others + effect[owner], intercepts, scale)
        effect += np.sign(target - np.bincount(owner, expected)) * reach / 2**halving
    return placed, effect, np.bincount(owner, variance).astype(float)
