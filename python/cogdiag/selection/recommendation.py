"""Rules for choosing among fitted models. Each gives the model and its reason."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from cogdiag.errors import DataError

NEAR_TIE = 6.0
"""A difference in AIC or BIC below this is less than strong evidence (Kass & Raftery, 1995)."""
LEAST_KAPPA = 0.8
MOST_EXTRA_SRMSR = 0.005
ALPHA = 0.05


def _ties(values: "pd.Series[float]", best: str, label: str) -> str:
    near = values.drop(best)[lambda rest: (rest - values[best]).abs() < NEAR_TIE]
    names = " and ".join(f"{name} ({value - values[best]:+.1f})" for name, value in near.items())
    return f"; {names} can hardly be told from it by {label}" if names else ""


def _by_criterion(column: str, table: pd.DataFrame, reference: str) -> tuple[str, str]:
    values, label = table[column].sort_values(kind="stable"), column.upper()
    best = str(values.index[0])
    lead = f", {values.iloc[1] - values.iloc[0]:.1f} below {values.index[1]}'s" if len(values) > 1 else ""
    return best, f"{best} has the lowest {label} ({values.iloc[0]:.1f}){_ties(values, best, label) or lead}."


def _simplest(passed: pd.DataFrame, reference: str, praise: str, otherwise: str) -> tuple[str, str]:
    passed = passed.drop(reference, errors="ignore").sort_values(["n_parameters", "deviance"])
    if passed.empty:
        return reference, f"{reference} is kept, since {otherwise}."
    best = str(passed.index[0])
    return best, f"{best} is the simplest model {praise}{_ties(passed['bic'], best, 'BIC')}."


def _by_test(table: pd.DataFrame, reference: str) -> tuple[str, str]:
    """Min & He (2022)."""
    if len(table) > 1 and table["lr_p"].isna().all():
        raise DataError(f"recommend='lr' needs models nested in {reference!r}. Add 'gdina' to the models.")
    test = "the likelihood-ratio test"
    return _simplest(
        table[table["lr_p"] > ALPHA],
        reference,
        f"that {test} does not reject against {reference}",
        f"{test} rejects every simpler model",
    )


def _by_closeness(table: pd.DataFrame, reference: str) -> tuple[str, str]:
    """Li, Hunter & Lei (2016), who judged closeness by eye: the limits are ours."""
    close = (table["least_kappa"] >= LEAST_KAPPA) & (
        table["srmsr"] <= table["srmsr"][reference] + MOST_EXTRA_SRMSR
    )
    limits = (
        f"close to {reference} in fit (SRMSR within {MOST_EXTRA_SRMSR}) "
        f"and in classifications (kappa of {LEAST_KAPPA} on every skill)"
    )
    return _simplest(table[close], reference, f"that stays {limits}", f"no simpler model stays {limits}")


RULES: dict[str, Callable[[pd.DataFrame, str], tuple[str, str]]] = {
    "bic": partial(_by_criterion, "bic"),
    "aic": partial(_by_criterion, "aic"),
    "lr": _by_test,
    "close": _by_closeness,
}
