"""How far two models agree about the examinees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, ratio
from cogdiag.calibration.result import Fit
from cogdiag.evaluation.evidence import Stratum
from cogdiag.model import patterns
from cogdiag.model.model import Model


def profile_distance(first: Any, second: Any) -> float:
    """The root of the sum of squared differences between two sets of profile proportions.

    Li, Hunter & Lei (2016) report this figure, though they call it a root mean square.
    """
    return float(np.linalg.norm(pd.Series(first).sub(pd.Series(second), fill_value=0)))


def _decisions(model: Model, stratum: Stratum) -> NDArray[np.uint8]:
    """Examinees by skills: 1 where the skill is mastered under EAP."""
    mastered = model.scorer.score(stratum.planes, "eap", [0.5] * len(model.skills), stratum.threads)[1]
    return patterns.bits(mastered, len(model.skills))


def tallies(first: NDArray[np.uint8], second: NDArray[np.uint8], weights: Floats | None) -> Floats:
    """For each column, the weight of those marked in the first, in the second, alike in both, and all."""
    weights = np.ones(len(first)) if weights is None else weights
    return np.array(
        [
            np.einsum("i,ik->k", weights, marks)
            for marks in (first, second, first == second, np.ones_like(first))
        ]
    )


def kappa(sums: Floats) -> Floats:
    """Cohen's kappa for each column of `tallies`."""
    one, other, same = sums[:3] / sums[3]
    chance = one * other + (1 - one) * (1 - other)
    return ratio(same - chance, 1 - chance)


def kappa_table(fits: Mapping[str, Fit], reference: str) -> pd.DataFrame:
    """Skills by fits to the same examinees: the kappa of each one's decisions against the reference's."""
    models, evidence = {label: own.model for label, own in fits.items()}, fits[reference].evidence

    def of_stratum(stratum: Stratum) -> dict[str, Floats]:
        standard = _decisions(models[reference], stratum)
        return {
            label: tallies(_decisions(own, stratum), standard, stratum.weights)
            for label, own in models.items()
        }

    return pd.DataFrame(
        {label: kappa(sums) for label, sums in evidence.total(of_stratum).items()},
        index=pd.Index(evidence.model.skills, name="skill"),
    )
