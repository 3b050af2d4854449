"""Tables of estimates with their standard errors."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag._core import BOUND
from cogdiag.arrays import Floats, ratio
from cogdiag.errors import require_choice
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.information import Covariance
from cogdiag.evaluation.parameters import cell_success
from cogdiag.evaluation.significance import chi2_p, wald
from cogdiag.model import patterns
from cogdiag.model.model import Model
from cogdiag.model.terms import all_terms

ON_BOUND = "on a bound"
_NEAR = 1e-6


def _constraints(model: Model) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.bool_]]:
    """By pattern: whether it is on a bound, a label shared by those held equal, and whether it is fixed."""
    specification = model.specification
    labels, fixed, offset = (
        np.zeros(len(model.success), dtype=np.intp),
        np.zeros(len(model.success), dtype=bool),
        0,
    )
    for block in specification.blocks:
        items, cells = block
        success, pools = cell_success(model, block), np.arange(cells.count)
        for low, high in cells.order:
            if success[high] - success[low] < _NEAR:
                pools[pools == pools[high]] = pools[low]
        for j, own in zip(items, cells.of_pattern, strict=True):
            labels[specification.spans[j]], fixed[specification.spans[j]] = (
                offset + pools[own],
                cells.fixed is not None,
            )
        offset += cells.count
    return np.minimum(model.success, 1 - model.success) < BOUND + _NEAR, labels, fixed


def item_parameters(evidence: Evidence, kind: str, covariance: Covariance | str) -> pd.DataFrame:
    """`covariance` may be the reason that there is none."""
    model = evidence.model
    on_bound, pools, fixed = _constraints(model)
    seen = dict(zip(model.items, evidence.answered > 0, strict=True))
    errors, notes = [], []
    for item, places, terms in all_terms(model.specification, kind):
        gradients = terms.jacobian(model.success[places].clip(1e-12, 1 - 1e-12))
        size = np.abs(gradients).sum(axis=1)
        # An estimate is pinned if it cannot move while the active constraints hold.
        together = (pools[places, None] == np.unique(pools[places])) & ~on_bound[places, None]
        pinned = np.abs(gradients @ together).sum(axis=1) <= 1e-5 * size
        # Far out on a logit or log scale, the bound sets the estimate.
        pinned |= (terms.inner != terms.outer) & (np.abs(terms.matrix) @ on_bound[places] > 0.99)
        reasons = {
            "not answered": np.array(not seen.get(item, True)),
            "anchored": fixed[places].all(),
            ON_BOUND: pinned,
        }
        if isinstance(covariance, str):
            reasons[covariance], spread = np.array(True), size
        else:
            spread = np.linalg.norm(gradients @ covariance.success[places], axis=1)
            if covariance.blind is not None:
                reasons["not identified"] = np.linalg.norm(
                    gradients @ covariance.blind[places], axis=1
                ) > 0.1 * np.maximum(spread, 0.1)
        note = np.select([np.broadcast_to(where, len(size)) for where in reasons.values()], list(reasons), "")
        errors.append(np.where(note == "", spread, np.nan))
        notes += note.tolist()
    table = model.item_parameters(kind).assign(se=np.concatenate(errors), note=notes)
    return table.assign(estimate=table["estimate"].mask(table["note"] == "not answered"))


def end_points(model: Model) -> Floats:
    """Two rows: each item's success with none of its skills, and with all."""
    return np.transpose([model.success[span][[0, -1]] for span in model.specification.spans])


def discrimination(model: Model) -> pd.DataFrame:
    """Success with all of an item's skills less that with none, and the variance of success over profiles."""
    table = model.success_table()
    variance = (table - (table @ model.proportions)[:, None]) ** 2 @ model.proportions
    none, every = end_points(model)
    return pd.DataFrame(
        {"discrimination": every - none, "gdi": variance}, index=pd.Index(model.items, name="item")
    )


def _prevalence_errors(model: Model, covariance: Covariance | str) -> Floats | None:
    """By group, skill and source of error."""
    if isinstance(covariance, str) or covariance.proportions is None:
        return None
    return np.asarray(
        patterns.bits(model.specification.profiles, len(model.skills)).T @ covariance.proportions
    )


def _without_blind_errors(table: pd.DataFrame) -> pd.DataFrame:
    """No estimate of a share can vary more than one examinee does, unless the data say nothing of it."""
    blind = table["se"] ** 2 > (table["prevalence"] * (1 - table["prevalence"])).clip(1e-12)
    table.loc[blind, table.columns.intersection(["se", "difference_se"])] = np.nan
    table.loc[blind, "note"] = "not identified"
    return table


def skills(evidence: Evidence, covariance: Covariance | str) -> pd.DataFrame:
    model, shares = evidence.model, evidence.cohort.shares
    table = model.prevalence.to_frame().assign(
        se=np.nan, note=covariance if isinstance(covariance, str) else ""
    )
    if (errors := _prevalence_errors(model, covariance)) is not None:
        table["se"] = np.linalg.norm(np.tensordot(shares, errors, 1), axis=1)
    return _without_blind_errors(table)


def group_prevalences(evidence: Evidence, covariance: Covariance | str) -> pd.DataFrame:
    """By skill and group, with each group's difference from the first, and a test that all are equal."""
    model, groups = evidence.model, evidence.cohort.groups or ("all",)
    shares = (model.group_rows @ patterns.bits(model.specification.profiles, len(model.skills))).T
    index = pd.MultiIndex.from_product([model.skills, groups], names=["skill", "group"])
    table = pd.DataFrame(
        {"prevalence": shares.ravel(), "se": np.nan, "difference": (shares - shares[:, :1]).ravel()},
        index=index,
    )
    if (errors := _prevalence_errors(model, covariance)) is None:
        return table.assign(
            note=str(covariance)
            if isinstance(covariance, str)
            else "This method holds the proportions fixed."
        )
    errors = errors.swapaxes(0, 1)
    gaps, error_df = errors - errors[:, :1], None if isinstance(covariance, str) else covariance.df
    tests = [
        wald(own[1:] - own[0], gap[1:] @ gap[1:].T, error_df=error_df)
        for own, gap in zip(shares, gaps, strict=True)
    ]
    table = table.assign(
        se=np.linalg.norm(errors, axis=2).ravel(),
        difference_se=np.linalg.norm(gaps, axis=2).ravel(),
        p_equal=np.repeat(chi2_p(*np.transpose(tests)), len(groups)),
        note="",
    )
    return _without_blind_errors(table)


def distribution_parameters(model: Model) -> pd.DataFrame:
    """A row per coefficient and a column per group; for the saturated distribution, the proportions."""
    specification = model.specification
    names, core = (
        specification.distribution.names(specification.profiles, model.skills),
        specification.distribution.core(specification.profiles),
    )
    if core is None or not names:
        return model.group_proportions
    values = np.transpose([core.maximise(row)[1] for row in model.group_rows])
    return pd.DataFrame(
        values, index=pd.Index(names, name="parameter"), columns=model.group_proportions.columns
    )


def skill_correlations(model: Model, kind: str) -> pd.DataFrame:
    from scipy.special import ndtri

    require_choice("kind", kind, ("tetrachoric", "phi"))
    mastered = patterns.bits(model.specification.profiles, len(model.skills)).astype(float)
    both = (mastered.T * model.proportions) @ mastered
    share = both.diagonal().clip(0, 1)
    covariance = both - np.outer(share, share)
    values = ratio(covariance, np.sqrt(np.outer(share * (1 - share), share * (1 - share))))
    if kind == "tetrachoric":
        # The covariance of two dichotomised normals is an integral over the arcsine of their correlation.
        angles = np.linspace(-np.pi / 2, np.pi / 2, 4001)
        middles, cuts = (angles[1:] + angles[:-1]) / 2, ndtri(share.clip(1e-12, 1 - 1e-12))
        for k, m in np.argwhere(np.triu(~np.isnan(values), 1)):
            exponent = (cuts[k] ** 2 + cuts[m] ** 2 - 2 * cuts[k] * cuts[m] * np.sin(middles)) / (
                2 * np.cos(middles) ** 2
            )
            area = np.r_[0, np.exp(-exponent).cumsum()] / (2 * len(middles))
            values[k, m] = values[m, k] = np.sin(
                np.interp(covariance[k, m], area - area[len(area) // 2], angles)
            )
    return pd.DataFrame(values, index=pd.Index(model.skills, name="skill"), columns=list(model.skills))
