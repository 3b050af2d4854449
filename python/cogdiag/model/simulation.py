"""Simulated examinees."""

from numbers import Integral
from typing import Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Indices
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.errors import DataError
from cogdiag.model import patterns
from cogdiag.model.model import Model
from cogdiag.resources import require_memory


@overload
def simulate(model: Model, n: int, *, seed: int = 0, profiles: Literal[False] = False) -> pd.DataFrame: ...
@overload
def simulate(
    model: Model, n: int, *, seed: int = 0, profiles: Literal[True]
) -> tuple[pd.DataFrame, pd.DataFrame]: ...
def simulate(
    model: Model, n: int, *, seed: int = 0, profiles: bool = False
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """Draw the responses of `n` examinees, with ids from 1.

    With `profiles=True`, also return their true skills: a column of booleans per skill.
    """
    if not isinstance(n, Integral) or n < 0:
        raise DataError(f"n={n!r} must be a whole number of examinees.")
    require_memory(
        n * (len(model.items) + 50),
        f"Simulating {n:,} examinees",
        "Simulate them in parts, each with its own seed.",
    )
    specification, random = model.specification, np.random.default_rng(seed)
    drawn = random.choice(len(model.proportions), size=n, p=model.proportions)
    answers = _answers(model, drawn, random)
    chains = specification.q.chains
    if specification.q.steps:
        answers = np.array([(answers[rows] == 1).sum(axis=0, dtype=np.int8) for rows in chains.values()])
    ids = pd.RangeIndex(1, n + 1, name="id")
    responses = pd.DataFrame(answers.T, index=ids, columns=list(chains), copy=False)
    if not profiles:
        return responses
    mastered = patterns.bits(specification.profiles[drawn], len(model.skills)).astype(bool)
    return responses, pd.DataFrame(mastered, index=ids, columns=list(model.skills))


def _answers(model: Model, drawn: Indices, random: np.random.Generator) -> NDArray[np.int8]:
    """Items by examinees, given their profiles. A step after a failed one is not given."""
    specification, answers = model.specification, np.empty((len(model.items), len(drawn)), dtype=np.int8)
    for j, span in enumerate(specification.spans):
        answers[j] = random.random(len(drawn)) < model.success[span][specification.patterns_of(j)].take(drawn)
        if specification.heads[j] != j:
            answers[j, answers[j - 1] != 1] = NOT_GIVEN
    return answers


def redraw(
    model: Model, responses: Responses, groups: Indices | None, random: np.random.Generator
) -> Responses:
    """Simulated answers in the place of the real ones, with the same gaps and groups."""
    drawn = np.empty(len(responses), dtype=np.intp)
    for group, shares in enumerate(model.group_rows):
        members = np.ones(len(drawn), dtype=bool) if groups is None else groups == group
        drawn[members] = random.choice(len(shares), size=members.sum(), p=shares)
    answers = _answers(model, drawn, random).T
    answers[responses.to_array()[:, model.specification.heads] == NOT_GIVEN] = NOT_GIVEN
    planes = _core.pack([answers], [NOT_GIVEN], 1)[0]
    return Responses(responses.ids, responses.items, planes, steps=responses.steps)
