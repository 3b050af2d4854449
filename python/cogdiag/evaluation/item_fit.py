"""Item RMSEA and S-X2."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices, ratio
from cogdiag.errors import Unavailable
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.forms import LEAST_FORM_SIZE, FormCounts, common_forms
from cogdiag.evaluation.significance import chi2_p, holm


def item_rmsea(evidence: Evidence) -> Floats:
    squares = ((evidence.observed_rates - evidence.success) ** 2 * evidence.reached_shares).sum(axis=1)
    return np.where(evidence.answered > 0, np.sqrt(2 * squares), np.nan)


def _add_item(totals: Floats, passing: Floats) -> Floats:
    """Scores by profiles, with one more item whose steps are reached with these chances."""
    longer = np.zeros((len(totals) + len(passing), totals.shape[1]))
    for score, chance in enumerate(-np.diff(passing, axis=0, prepend=1, append=0)):
        longer[score : score + len(totals)] += totals * chance
    return longer


def _reached_with_total(items: Sequence[Floats], others: Floats, shares: Floats) -> list[Floats]:
    """The chance of reaching each step jointly with each total. Halving leaves each item out in turn."""
    if len(items) == 1:
        (passing,) = items
        chances = -np.diff(passing, axis=0, append=0)
        joint = [
            np.pad(others @ (chance * shares), (score + 1, len(passing) - score - 1))
            for score, chance in enumerate(chances)
        ]
        return list(np.cumsum(joint[::-1], axis=0)[::-1])
    halves, rows = (items[: len(items) // 2], items[len(items) // 2 :]), []
    for own, rest in (halves, halves[::-1]):
        totals = others
        for passing in rest:
            totals = _add_item(totals, passing)
        rows += _reached_with_total(own, totals, shares)
    return rows


def _score_groups(expected: Floats) -> Indices:
    """The lowest score of each group. Groups grow inward from both ends until one examinee is expected."""
    top = len(expected) - 1
    starts, score = [], 1
    while score < top // 2:
        starts.append(score)
        score += 1 + int(np.searchsorted(expected[score:top].cumsum(), 1))
    floor, score = min(score, top), top - 1
    while score >= max(top // 2, floor):
        score -= 1 + int(np.searchsorted(expected[score : floor - 1 : -1].cumsum(), 1))
        starts.append(max(score + 1, floor))
    return np.unique(starts)


def _pooled_step(right: Floats, expected: Floats, sizes: Floats) -> tuple[float, int]:
    """Low totals rule a step out and high ones force it, so groups join until each answer is expected."""
    starts, pooled = [0], np.zeros(2)
    for group, counts in enumerate(np.column_stack([expected, sizes - expected])):
        if (pooled := pooled + counts).min() >= 1:
            starts, pooled = [*starts, group + 1], np.zeros(2)
    if len(starts) < 3:
        return 0.0, 0
    right, expected, sizes = np.add.reduceat([right, expected, sizes], starts[:-1], axis=1)
    return float(((right - expected) ** 2 / (expected * (1 - expected / sizes))).sum()), len(sizes)


def _form_statistic(evidence: Evidence, form: FormCounts) -> tuple[Floats, Floats]:
    group, steps, sizes, right = form
    shares = evidence.model.group_rows[group]
    heads = evidence.model.specification.heads[steps]
    passing = (evidence.reach * evidence.success)[steps]
    items = np.split(passing, np.flatnonzero(np.diff(heads)) + 1)
    joint = np.array(_reached_with_total(items, np.ones((1, len(shares))), shares))
    scores = np.arange(len(steps) + 1)
    chances = ratio(joint.sum(axis=0), scores)  # The steps reached add up to the total.
    starts = _score_groups(chances * sizes.sum() * evidence.effective_share)
    if len(starts) < 2:
        return np.zeros(len(steps)), np.zeros(len(steps))
    right, sizes, joint, chances = (
        np.add.reduceat(table[..., :-1], starts, axis=-1) for table in (right, sizes, joint, chances)
    )
    expected = ratio(joint, chances)
    terms = ratio((right - sizes * expected) ** 2, sizes * expected * (1 - expected))
    share = evidence.effective_share
    values, groups = np.nansum(terms, axis=1) * share, np.full(len(steps), float(len(starts)))
    for row in np.flatnonzero(np.bincount(heads)[heads] > 1):
        values[row], groups[row] = _pooled_step(*share * np.array([right[row], sizes * expected[row], sizes]))
    return values, groups


def s_x2(evidence: Evidence) -> pd.DataFrame:
    """Summed over the complete forms, and the groups, that enough examinees took."""
    specification = evidence.model.specification
    if len(specification.heads) ** 2 * len(specification.profiles) > 3e8:
        raise Unavailable("There are too many items and profiles for S-X2.")
    values, groups = np.zeros((2, len(specification.heads)))
    for form in common_forms(evidence):
        own, count = _form_statistic(evidence, form)
        values[form.steps] += own
        groups[form.steps] += count
    for items, cells in specification.blocks:
        fitted = cells.n_parameters // len(items)
        if specification.q.step_of(items[0]):  # Over its few groups, a step fits just a level and a slope.
            fitted = min(fitted, 2)
        groups[list(items)] -= np.where(groups[list(items)] > 0, fitted, 0)
    values, df = np.where(groups > 0, [values, groups], np.nan)
    p = chi2_p(values, df)
    note = np.where(
        groups > 0,
        "",
        f"S-X2 needs a form that {LEAST_FORM_SIZE} examinees completed, with more score groups than the "
        "item has parameters.",
    )
    return pd.DataFrame({"sx2": values, "sx2_df": df, "sx2_p": p, "sx2_p_holm": holm(p), "note": note})
