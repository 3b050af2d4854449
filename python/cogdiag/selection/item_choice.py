"""A model for each item, by Wald tests on a saturated fit (de la Torre & Lee, 2013; Ma et al., 2016)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogdiag.calibration.result import Errors, Fit
from cogdiag.display import page, section
from cogdiag.errors import DataError, require_choice
from cogdiag.evaluation.significance import chi2_p, holm, small_algebra, wald
from cogdiag.model.items import canonical_name, named_model
from cogdiag.model.links import LINKS

REDUCED = ("dina", "dino", "acdm", "llm", "rrum")


@dataclass(frozen=True, eq=False, repr=False)
class ItemChoice(Mapping[str, str]):
    """A mapping from item to model, which `fit` takes as its model."""

    selected: "pd.Series[str]"
    table: pd.DataFrame
    """By item and model: wald, df, p and p_holm."""

    def __getitem__(self, item: str) -> str:
        return self.selected.loc[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self.selected.index)

    def __len__(self) -> int:
        return len(self.selected)

    def __repr__(self) -> str:
        p = self.table["p"].unstack(sort=False)
        return str(
            page(
                section(
                    "Wald p-values against the saturated item, and the model selected",
                    p.assign(selected=self.selected),
                )
            )
            or "No item has a simpler model to test."
        )


def _tests(fit: Fit, models: list[str], se: Errors) -> Iterator[tuple[str, str, float, int]]:
    specification, errors = fit.model.specification, fit.covariance(se).success
    for j, own in enumerate(specification.item_models):
        if (
            own.family != "saturated"
            or own.n_skills == 1
            or j in specification.anchored
            or not fit.evidence.answered[j]
        ):
            continue
        places = specification.places(j)
        success = fit.model.success[places].clip(1e-12, 1 - 1e-12)
        for name in models:
            reduced = named_model(name, None, own.n_skills)
            basis, values, _ = np.linalg.svd(reduced.design[list(specification.reachable[j])])
            if len(restrictions := basis.T[np.count_nonzero(values > 1e-9) :]):
                link = LINKS[reduced.link]
                spread = (restrictions / link.slope(success)) @ errors[places]
                yield (
                    specification.q.items[j],
                    name,
                    *wald(restrictions @ link.apply(success), spread @ spread.T),
                )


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
    table["p"] = chi2_p(table["wald"], table["df"])
    table["p_holm"] = holm(table["p"])
    passed = table[table["p"] > alpha].assign(
        later=lambda t: ~t["model"].isin(["dina", "dino"]) & (rule == "simpler")
    )
    best = (
        passed.sort_values(["later", "p"], ascending=[True, False])
        .drop_duplicates("item")
        .set_index("item")["model"]
    )
    selected = fit.model.item_models
    selected.update(best)
    return ItemChoice(selected, table.set_index(["item", "model"]))
