"""The scales on which an item's effects add up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cogdiag.arrays import Floats


@dataclass(frozen=True)
class Link:
    apply: Callable[[Floats], Floats]
    invert: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """Of the probability in the linear predictor, given the probability."""


LINKS = {
    "identity": Link(np.asarray, np.asarray, np.ones_like),
    "logit": Link(lambda p: np.log(p / (1 - p)), lambda x: 1 / (1 + np.exp(-x)), lambda p: p * (1 - p)),
    "log": Link(np.log, np.exp, np.asarray),
}
