"""The built-in example: a published Q-matrix, and responses that are simulated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogdiag.model import patterns
from cogdiag.model.model import Model
from cogdiag.model.simulation import simulate

# The reading section of the Michigan English Language Assessment Battery: Li, Hunter & Lei (2016), Table 3.
_SKILLS = ["vocabulary", "syntax", "explicit", "implicit"]
_ROWS = "1001 1000 0001 0010 1001 1010 0010 1001 0010 1001 0010 1100 0001 1001 1101 1110 0101 0110 1001 0010"


@dataclass(frozen=True, eq=False)
class Example:
    """What `example` returns."""

    responses: pd.DataFrame
    """Simulated, with ids such as "sim0001"."""
    q: pd.DataFrame
    """Table 3 of Li, Hunter & Lei (2016)."""
    model: Model
    """The additive model, with made-up parameters, that the responses were drawn from."""
    skills: pd.DataFrame
    """Each simulated examinee's true skills."""


def example(n: int = 2019, *, seed: int = 0) -> Example:
    """The Q-matrix of the MELAB reading test, with the simulated responses of `n` examinees."""
    rows = [[int(mark) for mark in row] for row in _ROWS.split()]
    q = pd.DataFrame(
        rows, index=pd.Index([f"I{j + 1}" for j in range(len(rows))], name="item"), columns=_SKILLS
    )
    random = np.random.default_rng(2016)
    parameters = {}
    for item, needs in q.iterrows():
        low, high = random.uniform(0.1, 0.3), random.uniform(0.8, 0.95)
        effects = (high - low) * random.dirichlet(np.full(needs.sum(), 8))
        parameters[item] = {"intercept": low, **dict(zip(q.columns[needs == 1], effects, strict=True))}
    # Skills go together, and the later ones are a little harder.
    mastered = patterns.pattern_bits(len(_SKILLS))
    weights = np.exp(0.45 * (mastered.sum(axis=1) - 2.0) ** 2 + mastered @ [0.4, 0.1, 0.0, -0.3])
    proportions = dict(zip(patterns.pattern_names(len(_SKILLS)), weights / weights.sum(), strict=True))
    model = Model.from_parameters(q, parameters, proportions, model="acdm")
    responses, skills = simulate(model, n, seed=seed, profiles=True)
    ids = pd.Index([f"sim{number:04}" for number in responses.index], name="id")
    return Example(responses.set_axis(ids), q, model, skills.set_axis(ids))
