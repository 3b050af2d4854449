"""How far two models agree about the examinees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, ratio
from cogdiag.calibration.result import Fit
from cogdiag.model import patterns
from cogdiag.resources import thread_count


def profile_distance(first: Any, second: Any) -> float:
    """The root of the sum of squared differences between two sets of profile proportions.

    Li, Hunter & Lei (2016) report this figure, though they call it a root mean square.
    """
    return float(np.linalg.norm(pd.Series(first).sub(pd.Series(second), fill_value=0)))


def _decisions(fit: Fit) -> NDArray[np.uint8]:
    """Examinees by skills: 1 where the skill is mastered under EAP."""
    skills, evidence = fit.model.skills, fit.evidence
    mastered = fit.model.scorer.score(
        fit.responses.planes, "eap", [0.5] * len(skills), thread_count(evidence.threads)
    )[1]
    return patterns.bits(mastered[evidence.examinees.counted], len(skills))


def kappa(first: NDArray[np.uint8], second: NDArray[np.uint8], weights: Floats | None) -> Floats:
    """Cohen's kappa for each column."""
    one, other, same = (
        np.average(marks, axis=0, weights=weights) for marks in (first, second, first == second)
    )
    chance = one * other + (1 - one) * (1 - other)
    return ratio(same - chance, 1 - chance)


def kappa_table(fits: Mapping[str, Fit], reference: str) -> pd.DataFrame:
    """Skills by fits to the same examinees: the kappa of each one's decisions against the reference's."""
    examinees, standard = fits[reference].evidence.examinees, _decisions(fits[reference])
    weights = None if examinees.weights is None else examinees.weights[examinees.counted]
    return pd.DataFrame(
        {label: kappa(_decisions(own), standard, weights) for label, own in fits.items()},
        index=pd.Index(fits[reference].model.skills, name="skill"),
    )
