"""Several models, or several Q-matrices, side by side."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.calibration.fitting import fit, read_inputs
from cogdiag.calibration.result import Fit
from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, Unavailable, require_choice
from cogdiag.model.items import canonical_name
from cogdiag.selection.agreement import decisions, kappa, profile_distance
from cogdiag.selection.nesting import is_nested, lr_test, no_worse_than
from cogdiag.selection.recommendation import RULES

MODELS = ("gdina", "dina", "dino", "acdm", "rrum")
_LR_COLUMNS = {"statistic": "lr", "df": "lr_df", "p": "lr_p", "bootstrap_p": "lr_bootstrap_p"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. `reference` is the model with the most parameters, mostly G-DINA."""

    fits: Mapping[str, Fit]
    table: pd.DataFrame
    """By model: relative and absolute fit, the test against the reference, and agreement with it."""
    kappa: pd.DataFrame
    """Skills by models: Cohen's kappa of the classifications against the reference's."""
    profiles: pd.DataFrame
    """Profiles by models: the proportions."""
    reference: str
    recommended: str
    reason: str

    def recommend(self, rule: str) -> tuple[str, str]:
        """The choice and its reason under another rule: "bic", "aic", "lr" or "close"."""
        require_choice("recommend", rule, RULES)
        return RULES[rule](self.table, self.reference)

    def summary(self) -> Text:
        table = self.table.dropna(axis=1, how="all")
        tests = table.drop(self.reference).filter([*_LR_COLUMNS.values(), "root_sum_squares", "least_kappa"])
        return page(
            section("Recommended", [self.reason]),
            section("Relative fit", table[["n_parameters", "deviance", "aic", "bic"]]),
            section(
                "Absolute fit",
                table.filter(["m2", "m2_df", "m2_p", "rmsea2", "srmsr", "madcor", "madres", "mx2", "madq3"]),
            ),
            section(f"Against {self.reference}", tests),
            section("Notes", [f"{name}: {note}" for name, note in table["note"].items() if note]),
            section(f"Kappa against {self.reference}", self.kappa.drop(columns=self.reference)),
            section("Commonest profiles", self.profiles.nlargest(16, self.reference)),
        )

    def __repr__(self) -> str:
        return str(self.summary())


def _row(result: Fit) -> dict[str, Any]:
    absolute = result.absolute_fit()
    notes = [
        *dict.fromkeys(absolute.attrs["reasons"].values()),
        *([] if result.convergence.ok else [str(result.convergence)]),
    ]
    counts = {"n_parameters": result.n_parameters, "n_item_parameters": result.n_item_parameters}
    return (
        {str(name): value for name, value in (*result.relative_fit().items(), *absolute.items())}
        | counts
        | {"note": " ".join(notes)}
    )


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
    return {
        column: getattr(test, name) for name, column in _LR_COLUMNS.items()
    }, test.note and f"lr_p is {test.note}."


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
        "bic" or "aic" for the lowest of those. "close" for the simplest model whose fit and classifications
        stay close to G-DINA's (Li et al.). "lr" to keep G-DINA unless a simpler model passes the
        likelihood-ratio test (Min & He).
    bootstrap
        Replications for parametric bootstrap p-values of the likelihood-ratio tests.
    options
        Any keyword of `fit`.
    """
    require_choice("recommend", recommend, RULES)
    named = (
        dict(models)
        if isinstance(models, Mapping)
        else {canonical_name(name): name for name in ([models] if isinstance(models, str) else models)}
    )
    if not named:
        raise DataError("models is empty. List at least one, such as 'gdina'.")
    missing, weights, groups = (options.pop(name, None) for name in ("missing", "weights", "groups"))
    q = read_qmatrix(q, partial_credit=options.pop("partial_credit", None))
    examinees, q = read_inputs(responses, q, missing, weights, groups, options.get("threads"))
    fits: dict[str, Fit] = {}
    for label, model in named.items():
        report = progress and (lambda share: progress((len(fits) + share) / len(named)))
        fits[label] = fit(examinees, q, model, progress=report, **options)
    by_size = sorted(fits, key=lambda label: fits[label].n_parameters)
    for label in by_size:
        nested = [
            other
            for other in fits.values()
            if other.deviance < fits[label].deviance
            and is_nested(other.model.specification, fits[label].model.specification)
        ]
        fits[label] = no_worse_than(fits[label], nested)

    reference = max(fits, key=lambda label: fits[label].n_parameters)
    weights = None if examinees.weights is None else examinees.weights[examinees.counted]
    standard = decisions(fits[reference])
    kappas = pd.DataFrame(
        {label: kappa(decisions(own), standard, weights) for label, own in fits.items()},
        index=pd.Index(q.skills, name="skill"),
    )
    profiles = pd.DataFrame(
        {label: own.model.proportions for label, own in fits.items()},
        index=fits[reference].model.profile_index,
    )
    rows = {}
    for label, result in fits.items():
        row, (test, note) = _row(result), _test(result, fits[reference], bootstrap, options.get("seed", 0))
        agreement = {
            "root_sum_squares": profile_distance(profiles[label], profiles[reference]),
            "least_kappa": kappas[label].min(),
        }
        rows[label] = row | test | agreement | {"note": f"{note} {row['note']}".strip()}
    table = _table(rows, "model")
    return Comparison(fits, table, kappas, profiles, reference, *RULES[recommend](table, reference))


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
