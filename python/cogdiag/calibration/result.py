"""A model together with the responses that it was fitted to."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from cogdiag.calibration import summary
from cogdiag.calibration.resampling import Bootstrap, Replicates, plausible_models
from cogdiag.calibration.search import Convergence, Search
from cogdiag.data.responses import Responses
from cogdiag.display import Text, counted, page, section
from cogdiag.errors import Unavailable, require_choice
from cogdiag.evaluation import absolute, estimates
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.examinees import Examinees
from cogdiag.evaluation.flags import flags
from cogdiag.evaluation.information import METHODS, Covariance, covariance_of
from cogdiag.evaluation.pairs import Pairs
from cogdiag.evaluation.reliability import Reliability, allowing_for_error
from cogdiag.evaluation.significance import small_algebra
from cogdiag.model.model import Model
from cogdiag.model.scoring import Rule, Threshold

Errors: TypeAlias = str | Bootstrap | Replicates
"""How standard errors are had: "opg_complete", "opg_items", "opg_itemwise", "bootstrap", or an object."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` and `evaluate` return. Statistics are computed when asked for."""

    evidence: Evidence
    deviance: float
    convergence: Convergence
    search: Search
    _covariances: dict[Errors, Covariance | str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.evidence.cohort, Examinees):
            self._headline()  # Its sums are kept, so that the fit still prints once the cluster has gone.

    @property
    def model(self) -> Model:
        """The parameters, which score new examinees and hold no data."""
        return self.evidence.model

    @property
    def responses(self) -> Responses:
        """As they were read. With Dask they stay on the workers, and this raises `Unavailable`."""
        return self.evidence.examinees.responses

    @property
    def loglik(self) -> float:
        """The marginal log-likelihood, which is minus half the deviance."""
        return -self.deviance / 2

    @property
    def n_examinees(self) -> int:
        """Those who gave at least one answer."""
        return self.evidence.cohort.count

    @property
    def n_parameters(self) -> int:
        """The free parameters of the items and of the skill distribution."""
        return self.model.specification.n_parameters

    @property
    def n_item_parameters(self) -> int:
        """The free parameters of the items alone."""
        return self.model.specification.n_item_parameters

    @property
    def aic(self) -> float:
        """The deviance, and 2 for each parameter."""
        return self.deviance + 2 * self.n_parameters

    @property
    def aicc(self) -> float:
        """NaN unless there are more examinees than parameters."""
        spare = self.n_examinees - self.n_parameters - 1
        return self.aic + 2 * self.n_parameters * (self.n_parameters + 1) / spare if spare > 0 else math.nan

    @property
    def bic(self) -> float:
        """The deviance, and log N for each parameter."""
        return self.deviance + self.n_parameters * math.log(self.n_examinees)

    @property
    def caic(self) -> float:
        """The deviance, and 1 + log N for each parameter."""
        return self.bic + self.n_parameters

    @property
    def sabic(self) -> float:
        """BIC with (N + 2) / 24 in place of N."""
        return self.deviance + self.n_parameters * math.log((self.n_examinees + 2) / 24)

    def relative_fit(self) -> "pd.Series[Any]":
        """The deviance, the numbers of parameters and the information criteria."""
        names = ("deviance", "n_parameters", "n_item_parameters", "aic", "aicc", "bic", "caic", "sabic")
        return pd.Series({name: getattr(self, name) for name in names}, name="relative fit")

    @cached_property
    def _absolute_fit(self) -> "pd.Series[float]":
        return absolute.absolute_fit(self.evidence)

    def absolute_fit(self) -> "pd.Series[float]":
        """M2 with RMSEA2 and its 90% interval, SRMSR, MADcor, MADres, MX2 and MADQ3.

        A statistic that cannot be had is NaN, and ``.attrs["reasons"]`` says why.
        """
        return self._absolute_fit.copy()

    def item_fit(self) -> pd.DataFrame:
        """By item: RMSEA, S-X2, and the residual of the proportion right."""
        return absolute.item_fit(self.evidence)

    @small_algebra()
    def pair_residuals(self) -> pd.DataFrame:
        """By pair of items: observed and expected correlation, z for it and for the log odds, and Q3."""
        return Pairs(self.evidence).residuals()

    def person_fit(self) -> pd.DataFrame:
        """By examinee: `lz`, which is well below 0 for answers that no profile explains, and its p-value."""
        return absolute.person_fit(self.evidence)

    def _covariance_or_reason(self, se: Errors) -> Covariance | str:
        if isinstance(se, str):
            require_choice("se", se, (*METHODS, "bootstrap"))
        method = Bootstrap() if se == "bootstrap" else se
        if method not in self._covariances:
            self._covariances[method] = absolute.attempt(
                lambda: (
                    covariance_of(self.evidence, method)
                    if isinstance(method, str)
                    else method.covariance(self.evidence, self.search)
                )
            )
        return self._covariances[method]

    def covariance(self, se: Errors = "opg_complete") -> Covariance:
        """The errors of the probabilities and proportions, which Wald tests build on."""
        if isinstance(result := self._covariance_or_reason(se), str):
            raise Unavailable(result)
        return result

    @small_algebra()
    def item_parameters(self, kind: str = "own", *, se: Errors = "opg_complete") -> pd.DataFrame:
        """A table of item, parameter, estimate and se, with a note wherever there is no standard error.

        Parameters
        ----------
        kind
            "own" for each model's usual terms, "probabilities", or "effects" on the scale of the link.
        se
            "opg_complete" allows for the estimated proportions; "opg_items" and "opg_itemwise" do not.
            Or "bootstrap", a `Bootstrap`, or `Replicates`.
        """
        return estimates.item_parameters(self.evidence, kind, self._covariance_or_reason(se))

    def discrimination(self) -> pd.DataFrame:
        """By item: success with all its skills less that with none, and the variance of success (GDI)."""
        return estimates.discrimination(self.model)

    def skills(self, *, se: Errors = "opg_complete") -> pd.DataFrame:
        """Each skill's prevalence, with its standard error."""
        return estimates.skills(self.evidence, self._covariance_or_reason(se))

    def group_prevalences(self, *, se: Errors = "opg_complete") -> pd.DataFrame:
        """By skill and group: prevalence, difference from the first group, and a test that all are equal."""
        return estimates.group_prevalences(self.evidence, self._covariance_or_reason(se))

    def skill_correlations(self, kind: str = "tetrachoric") -> pd.DataFrame:
        """Skills by skills: "tetrachoric" or "phi"."""
        return estimates.skill_correlations(self.model, kind)

    def distribution_parameters(self) -> pd.DataFrame:
        """The coefficients of a log-linear or higher-order distribution, or else the proportions."""
        return estimates.distribution_parameters(self.model)

    @property
    def _is_unsure(self) -> bool:
        return bool(self.convergence.starts) and self.n_examinees < 100 * self.n_parameters

    @cached_property
    def _plausible_models(self) -> list[Model]:
        """None where the estimates are sure enough, or where refits would take long."""
        quick = (
            isinstance(self.evidence.cohort, Examinees)
            and self.n_examinees * len(self.model.proportions) < 2e6
        )
        return plausible_models(self.evidence, self.search, 12) if self._is_unsure and quick else []

    def reliability(
        self, rule: Rule = "eap", *, threshold: Threshold = 0.5, refits: int | None = None
    ) -> Reliability:
        """Accuracy and consistency of the classifications that `Model.score` makes with this rule.

        Parameters
        ----------
        refits
            The usual accuracy takes the estimates as exact, which flatters a weakly identified model. It is
            checked against this many bootstrap refits, and replaced if they put it over 0.02 lower.
            By default, small fits get 12. With 0, the figures are those of the R packages.
        """
        if refits is None:
            models = self._plausible_models
        else:
            models = plausible_models(self.evidence, self.search, refits) if refits else []
        result = allowing_for_error(self.evidence, rule, threshold, models)
        if refits is None and self._is_unsure and not models:
            note = "Accuracy takes the estimates as exact; refits=12 checks that, on examinees in memory."
            return replace(result, note=f"{note} {result.note}".strip())
        return result

    @cached_property
    def _flags(self) -> pd.DataFrame:
        return flags(self.evidence)

    def flags(self) -> pd.DataFrame:
        """What needs a second look, such as likely miskeyed items: kind, name and problem."""
        return self._flags.copy()

    def _headline(self) -> str:
        sizes = {
            "examinee": self.n_examinees,
            "item": len(self.model.top_scores),
            "skill": len(self.model.skills),
        }
        lines = [
            ", ".join(counted(n, noun) for noun, n in sizes.items()),
            *summary.design(self.evidence),
            f"Deviance {self.deviance:.2f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}, {self.n_parameters:,} "
            "parameters",
            str(self.convergence),
        ]
        return page(section(summary.title(self.model), lines), summary.attention(self._flags))

    def __repr__(self) -> str:
        return str(self._headline())

    def summary(self) -> Text:
        """The fit at a glance, as text, with the checks on its diagnosis."""
        accuracy = self.reliability()
        return page(
            self._headline(),
            section("Data", self.evidence.cohort.description.lines()),
            summary.fit(self.absolute_fit()),
            summary.skills(self.model, accuracy),
            summary.profiles(self.model),
            summary.items(self.model),
        )
