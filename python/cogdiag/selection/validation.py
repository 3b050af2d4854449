"""What the data say of each item's skills: PVAF (de la Torre & Chiu, 2016) and stepwise Wald tests."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, ratio
from cogdiag.calibration.result import Fit
from cogdiag.display import section
from cogdiag.errors import DataError, Unavailable, require_choice
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.information import root_of_inverse, score_features
from cogdiag.evaluation.significance import chi2_p, small_algebra, wald
from cogdiag.model import patterns

MAX_SKILLS = 12
_COLUMNS_PER_SWEEP = 128


@dataclass(frozen=True, eq=False, repr=False)
class QValidation:
    """What `validate_q` returns. These are suggestions, for content experts to judge."""

    q: pd.DataFrame
    """The suggested Q-matrix."""
    table: pd.DataFrame
    """By item: given, suggested, their PVAF, and whether they differ."""
    pvaf: pd.DataFrame
    """Items by candidate rows: the share of the variance in success that each accounts for."""
    threshold: float

    def __repr__(self) -> str:
        changes = self.table[self.table["changed"]].drop(columns="changed")
        title = f"Suggested changes ({', '.join(self.q.columns)})"
        return section(title, changes) or "No change to the Q-matrix is suggested."


def _variances(evidence: Evidence) -> Floats:
    """Sets of skills by items: the variance of the observed success rates between the set's patterns."""
    model, k = evidence.model, len(evidence.model.skills)
    rates = evidence.observed_rates
    # A step is judged on those who reach it.
    shares = evidence.reached_shares if model.specification.q.steps else model.proportions[None]
    deviations = shares * (rates - (rates * shares).sum(axis=1, keepdims=True))
    cube = np.zeros((1 << k, len(rates) + len(shares)))
    cube[model.specification.profiles] = np.vstack([deviations, shares]).T
    variances = np.zeros((1 << k, len(rates)))

    def descend(sums: Floats, skills: int, first: int) -> None:
        rows = sums.reshape(-1, sums.shape[-1])
        variances[skills] = (rows[:, : len(rates)] ** 2 / (rows[:, len(rates) :] + 1e-300)).sum(axis=0)
        for skill in range(first, k):
            descend(sums.sum(axis=k - 1 - skill, keepdims=True), skills ^ 1 << skill, skill + 1)

    descend(cube.reshape(*[2] * k, -1), (1 << k) - 1, 0)
    return variances


Tests = dict[int, dict[int, float]]
"""For some candidate rows of one item: the p-value of each of their skills."""


def _stepwise(
    pvaf: Floats, n_skills: int, threshold: float, alpha: float
) -> Generator[list[int], Tests, int]:
    """Ma & de la Torre (2020). Yields the candidates that it needs tested."""
    singles = [1 << k for k in range(n_skills)]
    current = tried = max(singles, key=pvaf.__getitem__)
    while pvaf[current] <= threshold and (rest := [skill for skill in singles if not skill & tried]):
        tests = yield [current | skill for skill in rest]
        if not (needed := [skill for skill in rest if tests[current | skill][skill] < alpha]):
            break
        best = max(needed, key=lambda skill: pvaf[current | skill])
        current, tried = sum(skill for skill, p in tests[current | best].items() if p < alpha), tried | best
    return current


def _test_skills(evidence: Evidence, candidates: list[tuple[int, int]]) -> Iterable[dict[int, float]]:
    """Each candidate's rates come from the fit's posteriors, and their covariance from its own scores."""
    profiles, (right, seen) = evidence.model.specification.profiles, evidence.profile_counts
    cells = [np.unique(profiles & skills, return_inverse=True) for _, skills in candidates]
    marks = [(codes[:, None] == np.arange(len(own))).astype(float) for own, codes in cells]
    rates = [
        np.nan_to_num(ratio(right[j] @ own, seen[j] @ own), nan=0.5).clip(1e-4, 1 - 1e-4)
        for (j, _), own in zip(candidates, marks, strict=True)
    ]
    items = [j for (j, _), own in zip(candidates, rates, strict=True) for _ in own]
    features = score_features(np.hstack(marks), items, np.concatenate(rates), np.empty((len(profiles), 0)))
    information = evidence.total(lambda stratum: stratum.products(features))
    spread = (
        evidence.total(lambda stratum: stratum.products(features, 2)) if evidence.is_weighted else information
    )
    end = 0
    for (_, skills), (present, _), success in zip(candidates, cells, rates, strict=True):
        own = slice(end, end := end + len(success))
        root, p = root_of_inverse(information[own, own], spread[own, own])[0], {}
        for skill in (1 << k for k in range(skills.bit_length()) if skills >> k & 1):
            _, low, high = np.intersect1d(
                np.where(present & skill, -1, present.astype(int) | skill), present, return_indices=True
            )
            errors = root[high] - root[low]
            p[skill] = float(
                np.nan_to_num(chi2_p(*wald(success[high] - success[low], errors @ errors.T)), nan=1)
            )
        yield p


def _by_wald(evidence: Evidence, pvaf: Floats, threshold: float, alpha: float) -> list[int]:
    """All items step together, so that their candidates share sweeps."""
    searches = {j: _stepwise(own, len(evidence.model.skills), threshold, alpha) for j, own in enumerate(pvaf)}
    results = [0] * len(pvaf)
    answers: dict[int, Any] = dict.fromkeys(searches)
    while answers:
        batches: list[list[tuple[int, int]]] = [[]]
        for j, answer in answers.items():
            try:
                for skills in searches[j].send(answer):
                    if sum(1 << own.bit_count() for _, own in batches[-1]) > _COLUMNS_PER_SWEEP:
                        batches.append([])
                    batches[-1].append((j, skills))
            except StopIteration as finished:
                results[j] = finished.value
        answers = {}
        for batch in filter(None, batches):
            for (j, skills), p in zip(batch, _test_skills(evidence, batch), strict=True):
                answers.setdefault(j, {})[skills] = p
    return results


@small_algebra()
def validate_q(
    fit: Fit, *, method: str = "pvaf", threshold: float = 0.95, alpha: float = 0.05
) -> QValidation:
    """Suggest a row of the Q-matrix for each item, best from a G-DINA fit.

    Parameters
    ----------
    method
        "pvaf" takes the row with the fewest skills whose PVAF exceeds `threshold`. "wald" adds skills one by
        one while they are significant at `alpha`, until PVAF exceeds `threshold`.
    """
    require_choice("method", method, ("pvaf", "wald"))
    if not 0 < threshold < 1 or not 0 < alpha < 1:
        raise DataError(f"threshold={threshold!r} and alpha={alpha!r} must both lie between 0 and 1.")
    q, k = fit.model.specification.q, len(fit.model.skills)
    if k > MAX_SKILLS:
        raise Unavailable(
            f"Validation tries every set of skills, which works for up to {MAX_SKILLS} of them."
        )
    variances = _variances(fit.evidence).T
    pvaf = ratio(
        variances,
        np.where(fit.evidence.answered[:, None] > 0, variances[:, -1:] * (variances[:, -1:] > 1e-12), 0),
    )
    if method == "wald":
        suggested = np.array(_by_wald(fit.evidence, np.nan_to_num(pvaf, nan=1), threshold, alpha))
    else:
        suggested = np.where(
            pvaf > threshold, pvaf - 2.0 * np.bitwise_count(patterns.everything(k)), -np.inf
        ).argmax(axis=1)
    rows = np.arange(len(pvaf))
    # Under a hierarchy two rows can mean the same; and an item that never varies says nothing.
    suggested = np.where(np.abs(pvaf[rows, suggested] - pvaf[rows, q.masks]) > 1e-12, suggested, q.masks)
    items = pd.Index(q.items, name="item")
    columns = {
        "given": patterns.spell(q.masks, k),
        "suggested": patterns.spell(suggested, k),
        "pvaf_given": pvaf[rows, q.masks],
        "pvaf_suggested": pvaf[rows, suggested],
        "changed": suggested != q.masks,
    }
    return QValidation(
        replace(q, needs=tuple(suggested.tolist())).to_frame(),
        pd.DataFrame(columns, index=items),
        pd.DataFrame(pvaf[:, 1:], index=items, columns=list(patterns.pattern_names(k)[1:])),
        threshold,
    )
