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


def _criterion(table: pd.DataFrame, name: str) -> "pd.Series[float]":
    """AIC or BIC under its label. Unequal weights inflate the plain ones' gaps in favour of larger models."""
    if f"effective_{name}" in table:
        return table[f"effective_{name}"].rename(f"effective {name.upper()}")
    return table[name].rename(name.upper())


def _ties(values: "pd.Series[float]", best: str) -> str:
    near = values.drop(best)[lambda rest: (rest - values[best]).abs() < NEAR_TIE]
    names = " and ".join(f"{name} ({value - values[best]:+.1f})" for name, value in near.items())
    return f"; {names} can hardly be told from it by {values.name}" if names else ""


def _by_criterion(name: str, table: pd.DataFrame, reference: str) -> tuple[str, str]:
    values = _criterion(table, name).sort_values(kind="stable")
    best, lowest = str(values.index[0]), values.iloc[0]
    lead = f", {values.iloc[1] - lowest:.1f} below {values.index[1]}'s" if len(values) > 1 else ""
    return best, f"{best} has the lowest {values.name} ({lowest:.1f}){_ties(values, best) or lead}."


def _simplest(passed: pd.DataFrame, reference: str, praise: str, otherwise: str) -> tuple[str, str]:
    passed = passed.drop(reference, errors="ignore").sort_values(["n_parameters", "deviance"])
    if passed.empty:
        return reference, f"{reference} is kept, since {otherwise}."
    best = str(passed.index[0])
    return best, f"{best} is the simplest model {praise}{_ties(_criterion(passed, 'bic'), best)}."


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
