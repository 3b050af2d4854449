"""A model for each item, by Wald tests on a saturated fit (de la Torre & Lee, 2013; Ma et al., 2016)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.calibration.fitting import calibrate
from cogdiag.calibration.result import Errors, Fit
from cogdiag.display import section
from cogdiag.errors import DataError, require_choice
from cogdiag.evaluation.significance import chi2_p, holm, small_algebra, wald
from cogdiag.model.cells import Reachable
from cogdiag.model.items import ItemModel, canonical_name, named_model
from cogdiag.model.links import LINKS
from cogdiag.selection.nesting import chi_square_test

REDUCED = ("dina", "dino", "acdm", "llm", "rrum")
_CONTRADICTION = 1.25
_WEAK_SE = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class ItemChoice(Mapping[str, str]):
    """A mapping from item to model, which `fit` takes as its model."""

    selected: "pd.Series[str]"
    """The same mapping, as a Series."""
    table: pd.DataFrame
    """By item and model: wald, df, p and p_holm. Where Wald statistics contradict the likelihood, p is
    at least that of the likelihood-ratio test for all the items at once."""

    def __getitem__(self, item: str) -> str:
        return self.selected.loc[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self.selected.index)

    def __len__(self) -> int:
        return len(self.selected)

    def __repr__(self) -> str:
        table = self.table["p"].unstack(sort=False).add_suffix("_p").assign(selected=self.selected)
        title = "Wald tests against the saturated item, and the model selected"
        return section(title, table) or "No item has a simpler model to test."


@lru_cache(maxsize=1024)
def _restrictions(model: ItemModel, reachable: Reachable) -> Floats:
    """A row for each contrast of the linear predictors that the model holds at 0."""
    basis, values, _ = np.linalg.svd(model.design[list(reachable)])
    return np.asarray(basis.T[np.count_nonzero(values > 1e-9) :])


def _tests(fit: Fit, models: list[str], se: Errors) -> Iterator[tuple[str, str, float, int]]:
    specification, covariance = fit.model.specification, fit.covariance(se)
    for j, (item, own) in enumerate(zip(fit.model.items, specification.item_models, strict=True)):
        if own.family != "saturated" or j in specification.anchored or not fit.evidence.answered[j]:
            continue
        places = specification.places(j)
        success = fit.model.success[places].clip(1e-12, 1 - 1e-12)
        for name in models:
            reduced = named_model(name, None, own.n_skills)
            if len(restrictions := _restrictions(reduced, specification.reachable[j])):
                link = LINKS[reduced.link]
                spread = (restrictions / link.slope(success)) @ covariance.success[places]
                contrasts = restrictions @ link.apply(success)
                yield item, name, *wald(contrasts, spread @ spread.T, error_df=covariance.df)


def _overruled(fit: Fit, table: pd.DataFrame) -> Iterator[tuple[str, float]]:
    """The models whose Wald statistics contradict the likelihood, each with its likelihood-ratio p-value.

    With nearly empty cells the likelihood is far from quadratic, and Wald statistics can run into the
    hundreds against a model that fits as well as the saturated one. Normally they add up to about the
    likelihood ratio for all the items at once.
    """
    specification, search = fit.model.specification, replace(fit.search, starts=2, progress=None)
    for name, rows in table.groupby("model"):
        tested, items = set(rows["item"]), zip(fit.model.items, specification.item_models, strict=True)
        models = tuple(
            named_model(str(name), None, own.n_skills) if item in tested else own for item, own in items
        )
        reduced = calibrate(
            replace(specification, item_models=models), fit.evidence.cohort, search, [fit.model]
        )
        statistic, _, p = chi_square_test(reduced, fit)
        if rows["wald"].sum() > _CONTRADICTION * statistic:
            yield str(name), p


def _is_weak(fit: Fit, se: Errors) -> bool:
    covariance = fit.covariance(se)
    blind = covariance.blind is not None and np.abs(covariance.blind).max(initial=0) > 0.1
    return bool(blind or np.linalg.norm(covariance.success, axis=1).max() > _WEAK_SE)


@small_algebra()
def select_items(
    fit: Fit,
    *,
    models: Iterable[str] = REDUCED,
    rule: str = "simpler",
    alpha: float = 0.05,
    se: Errors = "opg_complete",
) -> ItemChoice:
    """Test each saturated item of a fit against simpler models, and choose one for it.

    Parameters
    ----------
    rule
        "largest_p" takes the model with the largest p-value if that exceeds `alpha`, and otherwise keeps the
        item's own. "simpler" applies that to DINA and DINO first, and then to the rest.
    se
        Where the covariance comes from, as for `Fit.item_parameters`.
    """
    require_choice("rule", rule, ("simpler", "largest_p"))
    if not any(own.family == "saturated" for own in fit.model.specification.item_models):
        raise DataError("Items are chosen from a saturated fit. Pass one with model='gdina'.")
    rows = _tests(fit, [canonical_name(name) for name in models], se)
    table = pd.DataFrame(rows, columns=["item", "model", "wald", "df"]).astype({"wald": float, "df": int})
    own_p = chi2_p(table["wald"], table["df"])
    floors = dict(_overruled(fit, table)) if fit.convergence.starts and _is_weak(fit, se) else {}
    table["p"] = np.maximum(own_p, [floors.get(name, 0) for name in table["model"]])
    table["p_holm"] = holm(table["p"])
    ranked = table.assign(later=~table["model"].isin(["dina", "dino"]) & (rule == "simpler"), doubt=-own_p)
    best = (
        ranked[ranked["p"] > alpha]
        .sort_values(["later", "doubt"])
        .drop_duplicates("item")
        .set_index("item")["model"]
    )
    selected = fit.model.item_models
    selected.update(best)
    return ItemChoice(selected, table.set_index(["item", "model"]))
