"""A model together with the responses that it was fitted to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cogdiag.calibration import summary
from cogdiag.calibration.search import Convergence
from cogdiag.data.description import describe
from cogdiag.data.responses import Responses
from cogdiag.display import Text, page, section
from cogdiag.evaluation.flags import flags
from cogdiag.model.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` and `evaluate` return."""

    responses: Responses
    model: Model
    deviance: float
    convergence: Convergence | None
    threads: int | None = None

    @property
    def loglik(self) -> float:
        return -self.deviance / 2

    @cached_property
    def n_examinees(self) -> int:
        """Those who gave at least one answer."""
        return int(np.count_nonzero(self.responses.counts[0]))

    @property
    def n_parameters(self) -> int:
        return self.model.specification.n_parameters

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        return self.deviance + self.n_parameters * math.log(self.n_examinees)

    def flags(self) -> pd.DataFrame:
        """Items and skills that need a second look, such as likely miskeyed items: kind, name, problem."""
        return flags(self.model, self.responses)

    def _headline(self) -> str:
        lines = [
            f"{self.n_examinees:,} examinees, {len(self.model.items):,} items, {len(self.model.skills)} "
            "skills",
            f"Deviance {self.deviance:.2f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}, {self.n_parameters:,} "
            "parameters",
            str(self.convergence or "Evaluated at the model's own parameters."),
        ]
        return page(section(summary.title(self.model), lines), summary.attention(self.flags()))

    def __repr__(self) -> str:
        return str(self._headline())

    def summary(self) -> Text:
        """The fit at a glance, as text."""
        return page(
            self._headline(),
            section("Data", describe(self.responses)),
            section("Skills", self.model.prevalence.to_frame()),
            summary.profiles(self.model),
            summary.items(self.model),
        )
