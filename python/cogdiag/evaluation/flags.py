"""Items and skills that need a second look."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.data.responses import Responses
from cogdiag.data.screening import answer_counts, item_problems
from cogdiag.model.model import Model

WEAK_DISCRIMINATION = 0.1


def discrimination(model: Model) -> NDArray[np.float64]:
    """Success with all of an item's skills, less success with none."""
    return np.array([model.success[span][-1] - model.success[span][0] for span in model.specification.spans])


def flags(model: Model, responses: Responses) -> pd.DataFrame:
    """A table of kind (item or skill), name and problem. Each item has its most basic problem only."""
    wrong, right = answer_counts(responses).T
    problems = {
        **item_problems(responses, wrong, right),
        f"does not discriminate: mastery adds less than {WEAK_DISCRIMINATION}": discrimination(model)
        < WEAK_DISCRIMINATION,
    }
    first = np.select(list(problems.values()), list(problems), "")
    rows = [("item", item, str(problem)) for item, problem in zip(model.items, first, strict=True) if problem]
    measured = int(np.bitwise_or.reduce(model.specification.q.masks[wrong + right > 0]))
    rows += [
        ("skill", skill, "no answered item needs it, so it is never decided")
        for k, skill in enumerate(model.skills)
        if not measured >> k & 1
    ]
    return pd.DataFrame(rows, columns=["kind", "name", "problem"])
