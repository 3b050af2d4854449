"""The sequential model by its definition, on item scores. NaN is not given."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import cogdiag as cd
import oracle

TOPS = (1, 1, 1, 1, 1, 1, 2, 3, 2, 1, 3, 2)


class Simulated(NamedTuple):
    model: cd.Model
    q: pd.DataFrame
    scores: pd.DataFrame


def simulated(n, tops=TOPS, n_skills=3, kind="gdina", seed=0, draw=0, profiles=None):
    """Everyone tries every step, and scores the run of passes at the start."""
    marks = oracle.random_q(sum(tops), n_skills, seed, most=2)
    steps = oracle.random_model(marks, kind, seed, profiles)
    rows = [(f"I{j + 1}", step + 1) for j, top in enumerate(tops) for step in range(top)]
    q = pd.DataFrame(marks, pd.MultiIndex.from_tuples(rows, names=["item", "step"]), steps.skills)
    names = dict(zip(steps.items, cd.read_qmatrix(q).items, strict=True))
    model = cd.Model.from_probabilities(
        q, steps.item_probabilities.rename(names, level="item"), steps.profile_proportions, model=kind
    )
    random = np.random.default_rng([seed, draw])
    drawn = random.choice(len(steps.proportions), n, p=steps.proportions)
    passed = random.random((sum(tops), n)) < oracle.success(steps)[:, drawn]
    runs = [own.cumprod(axis=0).sum(axis=0) for own in np.split(passed, np.cumsum(tops)[:-1])]
    return Simulated(model, q, pd.DataFrame({f"I{j + 1}": run for j, run in enumerate(runs)}))


def categories(model):
    """For each item, scores by profiles."""
    tables = []
    for steps in np.split(oracle.success(model), np.cumsum(model.top_scores.to_numpy())[:-1]):
        stops = [*(1 - steps), 1]
        tables.append(np.array([steps[:score].prod(axis=0) * stop for score, stop in enumerate(stops)]))
    return tables


def joint(model, scores):
    """Examinees by profiles."""
    chances = np.tile(model.proportions, (len(scores), 1))
    for table, column in zip(categories(model), np.asarray(scores, dtype=float).T, strict=True):
        given = ~np.isnan(column)
        chances[given] *= table[column[given].astype(int)]
    return chances
