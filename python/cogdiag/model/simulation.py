"""Simulated examinees."""

from numbers import Integral
from typing import Literal, overload

import numpy as np
import pandas as pd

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
    specification = model.specification
    random = np.random.default_rng(seed)
    drawn = random.choice(len(model.proportions), size=n, p=model.proportions)
    answers = np.empty((len(model.items), n), dtype=np.int8)
    for j, span in enumerate(specification.spans):
        answers[j] = random.random(n) < model.success[span][specification.patterns_of(j)].take(drawn)
    ids = pd.RangeIndex(1, n + 1, name="id")
    responses = pd.DataFrame(answers.T, index=ids, columns=list(model.items), copy=False)
    if not profiles:
        return responses
    mastered = patterns.bits(specification.profiles[drawn], len(model.skills)).astype(bool)
    return responses, pd.DataFrame(mastered, index=ids, columns=list(model.skills))
