"""Several models, or several Q-matrices, side by side."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.calibration.fitting import fit, read_inputs
from cogdiag.calibration.result import Fit
from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, Unavailable, listing, require_choice
from cogdiag.evaluation.examinees import in_memory
from cogdiag.model.items import canonical_name
from cogdiag.selection.agreement import kappa_table, profile_distance
from cogdiag.selection.nesting import is_nested, lr_test, no_worse_than
from cogdiag.selection.recommendation import RULES

MODELS = ("gdina", "dina", "dino", "acdm", "rrum")
_LR_COLUMNS = {"statistic": "lr", "df": "lr_df", "p": "lr_p", "bootstrap_p": "lr_bootstrap_p"}
_RELATIVE = ["n_parameters", "deviance", "aic", "bic", "effective_aic", "effective_bic"]
_ABSOLUTE = ["m2", "m2_df", "m2_p", "rmsea2", "srmsr", "madcor", "madres", "mx2", "madq3"]
_AGAINST = [*_LR_COLUMNS.values(), "root_sum_squares", "least_kappa"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns."""

    fits: Mapping[str, Fit]
    """By model."""
    table: pd.DataFrame
    """By model: relative and absolute fit, the test against the reference, and agreement with it."""
    kappa: pd.DataFrame
    """Skills by models: Cohen's kappa of the classifications against the reference's."""
    profiles: pd.DataFrame
    """Profiles by models: the proportions."""
    reference: str
    """The model with the most parameters, mostly G-DINA."""
    recommended: str
    """A key of `fits`."""
    reason: str
    """Why, in one sentence."""

    def recommend(self, rule: str) -> "Comparison":
        """The same comparison under another rule, with no refit: "bic", "aic", "lr" or "close"."""
        require_choice("recommend", rule, RULES)
        recommended, reason = RULES[rule](self.table, self.reference)
        return replace(self, recommended=recommended, reason=reason)

    def summary(self) -> Text:
        """The recommended fit and the tables, as text."""
        table, chosen = self.table.dropna(axis=1, how="all"), self.fits[self.recommended]
        notes = table["note"][table["note"] != ""]
        return page(
            section("Recommended", [self.reason]),
            repr(chosen),
            section("Data", chosen.evidence.cohort.description.lines()),
            section("Relative fit", table.filter(_RELATIVE)),
            section("Absolute fit", table.filter(_ABSOLUTE)),
            section(f"Against {self.reference}", table.drop(self.reference).filter(_AGAINST)),
            section("Notes", [f"{listing(own.index)}: {note}" for note, own in notes.groupby(notes)]),
            section(f"Kappa against {self.reference}", self.kappa.drop(columns=self.reference)),
            section(
                f"Commonest profiles ({listing(self.kappa.index, 20)})",
                self.profiles.nlargest(16, self.reference),
            ),
        )

    def __repr__(self) -> str:
        return self.summary()


def _effective_criteria(result: Fit) -> dict[str, float]:
    """AIC and BIC with the weights scaled to sum to Kish's effective sample size."""
    share, size = result.evidence.effective_share, result.n_parameters
    return {
        "effective_aic": share * result.deviance + 2 * size,
        "effective_bic": share * result.deviance + size * math.log(share * result.n_examinees),
    }


def _row(result: Fit) -> dict[str, Any]:
    absolute, search = result.absolute_fit(), result.convergence
    notes = list(dict.fromkeys(absolute.attrs["reasons"].values()))
    if not search.ok:
        notes.append(str(search))
    elif search.starts_agreed == 1 < search.starts:
        notes.append(f"Only 1 of {search.starts} starts reached this optimum; more may find a better one.")
    return {
        **{str(name): value for name, value in result.relative_fit().items()},
        "n_parameters": result.n_parameters,
        "n_item_parameters": result.n_item_parameters,
        **(_effective_criteria(result) if result.evidence.is_weighted else {}),
        **{str(name): value for name, value in absolute.items()},
        "note": " ".join(notes),
    }


def _table(rows: Mapping[str, dict[str, Any]], name: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name=name))
    return table.drop(columns="note").assign(note=table["note"])


def _test(result: Fit, reference: Fit, bootstrap: int, seed: int) -> tuple[dict[str, float], str]:
    missing = dict.fromkeys(_LR_COLUMNS.values(), np.nan)
    if result is reference:
        return missing, ""
    if not is_nested(result.model.specification, reference.model.specification):
        return missing, "It is not nested in the reference, so there is no likelihood-ratio test."
    try:
        test = lr_test(result, reference, bootstrap=bootstrap, seed=seed)
    except Unavailable as reason:
        return missing, f"No likelihood-ratio test: {reason}"
    columns = {column: getattr(test, name) for name, column in _LR_COLUMNS.items()}
    return columns, test.note and f"lr_p is {test.note}."


def _side_by_side(fits: Mapping[str, Fit], rule: str, bootstrap: int, seed: int) -> Comparison:
    reference = max(fits, key=lambda label: fits[label].n_parameters)
    largest, kappas = fits[reference], kappa_table(fits, reference)
    profiles = pd.DataFrame(
        {label: own.model.proportions for label, own in fits.items()}, index=largest.model.profile_index
    )
    rows = {}
    for label, result in fits.items():
        row, (test, note) = _row(result), _test(result, largest, bootstrap, seed)
        rows[label] = {
            **row,
            **test,
            "root_sum_squares": profile_distance(profiles[label], profiles[reference]),
            "least_kappa": kappas[label].min(),
            "note": f"{note} {row['note']}".strip(),
        }
    table = _table(rows, "model")
    return Comparison(fits, table, kappas, profiles, reference, *RULES[rule](table, reference))


def compare(
    responses: Any,
    q: Any,
    models: Iterable[str] | Mapping[str, Any] = MODELS,
    *,
    recommend: str = "bic",
    bootstrap: int = 0,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> Comparison:
    """Fit several models, compare them as Li, Hunter & Lei (2016) did, and recommend one.

    Parameters
    ----------
    models
        Names, or a mapping from labels of your own to anything that `fit` takes as a model.
    recommend
        "bic" or "aic" for the lowest of those; with weights, at the effective sample size. "close" for the
        simplest model whose fit and classifications stay close to G-DINA's (Li et al.). "lr" to keep G-DINA
        unless a simpler model passes the likelihood-ratio test (Min & He).
    bootstrap
        Replications for parametric bootstrap p-values of the likelihood-ratio tests.
    options
        Any keyword of `fit`.
    """
    require_choice("recommend", recommend, RULES)
    models = [models] if isinstance(models, str) else models
    named = dict(models) if isinstance(models, Mapping) else {canonical_name(name): name for name in models}
    if not named:
        raise DataError("models is empty. List at least one, such as 'gdina'.")
    missing, weights, groups = (options.pop(name, None) for name in ("missing", "weights", "groups"))
    q = read_qmatrix(q, partial_credit=options.pop("partial_credit", None))
    cohort, q = read_inputs(responses, q, missing, weights, groups, options.get("threads"))
    cohort = in_memory(cohort) if bootstrap else cohort
    fits: dict[str, Fit] = {}
    for label, model in named.items():
        report = progress and (lambda share: progress((len(fits) + share) / len(named)))
        fits[label] = fit(cohort, q, model, progress=report, **options)
    for label in sorted(fits, key=lambda label: fits[label].n_parameters):
        outer = fits[label].model.specification
        nested = [other for other in fits.values() if is_nested(other.model.specification, outer)]
        fits[label] = no_worse_than(fits[label], nested)
    return _side_by_side(fits, recommend, bootstrap, options.get("seed", 0))


def compare_q(
    responses: Any, matrices: Mapping[str, Any], model: Any = "gdina", **options: Any
) -> pd.DataFrame:
    """Fit one model under rival Q-matrices for the same items, and give a row of fit statistics for each.

    `options` are the keywords of `fit`.
    """
    checked = {
        label: read_qmatrix(q, partial_credit=options.get("partial_credit")) for label, q in matrices.items()
    }
    if len({frozenset(q.items) for q in checked.values()}) != 1:
        raise DataError(
            "Give one or more Q-matrices, all with the same items; otherwise their fit cannot be compared."
        )
    rows = {}
    for label, q in checked.items():
        result = fit(responses, q, model, **options)
        rows[label] = {
            "n_skills": len(q.skills),
            **_row(result),
            "accuracy": result.reliability().test_accuracy,
        }
    return _table(rows, "qmatrix")
