"""Whether items work alike across groups (DIF) and across years (drift)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cogdiag import _core
from cogdiag.arrays import ratio
from cogdiag.calibration.fitting import calibrate
from cogdiag.calibration.resampling import each_replication
from cogdiag.calibration.result import Errors, Fit
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.errors import DataError, require_choice
from cogdiag.evaluation.significance import chi2_p, holm, wald
from cogdiag.model.items import ItemModel
from cogdiag.model.model import Model
from cogdiag.model.specification import Specification
from cogdiag.selection.nesting import chi_square_test


def _on_its_own(model: ItemModel) -> ItemModel:
    return replace(model, family="additive") if model.family == "by_skill" else model


def _split(fit: Fit, tested: Sequence[int]) -> tuple[Fit, dict[int, tuple[int, ...]]]:
    """A fit in which each tested item has a copy per group, which only that group sees; and those copies."""
    old, examinees, codes = (
        fit.model.specification,
        fit.evidence.examinees,
        fit.evidence.examinees.group_codes,
    )
    kept = [j for j in range(len(old.q.items)) if j not in tested]
    origins = [*kept, *(j for j in tested for _ in old.groups)]
    copies = {j: tuple(range(origins.index(j), origins.index(j) + len(old.groups))) for j in tested}
    answers = fit.responses.answers_to
    columns = [
        *map(answers, kept),
        *(
            np.where(codes == group, answers(j), NOT_GIVEN)
            for j in tested
            for group in range(len(old.groups))
        ),
    ]
    names = tuple(f"{place}: {old.q.items[j]}" for place, j in enumerate(origins))
    responses = Responses(fit.responses.ids, names, _core.pack(columns, [NOT_GIVEN, NOT_GIVEN + 1], 1)[0])
    specification = replace(
        old,
        q=QMatrix(names, old.q.skills, tuple(old.q.needs[j] for j in origins)),
        item_models=tuple(
            _on_its_own(old.item_models[j]) if j in tested else old.item_models[j] for j in origins
        ),
        monotone=tuple(old.monotone[j] for j in origins),
        anchored={kept.index(j): success for j, success in old.anchored.items() if j in kept},
        interchangeable=tuple(
            own
            for together in old.interchangeable
            if (own := tuple(kept.index(j) for j in together if j in kept))
        ),
    )
    start = replace(
        fit.model,
        specification=specification,
        success=np.concatenate([fit.model.success[old.spans[j]] for j in origins]),
        levels=None,
    )
    return calibrate(
        specification, replace(examinees, responses=responses), replace(fit.search, starts=0), [start]
    ), copies


def _refit(fit: Fit, specification: Specification, starts: Sequence[Model]) -> Fit:
    return calibrate(
        specification, fit.evidence.examinees, replace(fit.search, starts=0, threads=1, progress=None), starts
    )


def dif(
    fit: Fit, *, anchors: Iterable[str] = (), method: str = "wald", se: Errors = "opg_complete"
) -> pd.DataFrame:
    """Test each item for differential functioning between the groups of a fit.

    Parameters
    ----------
    anchors
        Items taken to work alike in all groups. None are needed: each group is then calibrated on its own.
    method
        "wald", or "lr", which takes a refit per item.

    Returns
    -------
    By item: `statistic`, `df`, `p`, `p_holm`; `unsigned`, the mean gap in success between groups at the
    same profile; `signed`, the gap in mean success, and the group that it `favours`.
    """
    require_choice("method", method, ("wald", "lr"))
    q, groups, items = fit.model.specification.q, fit.model.specification.groups, fit.model.items
    if len(groups) < 2:
        raise DataError("DIF needs a fit with two or more groups. Fit again with groups=.")
    for item in (anchors := [anchors] if isinstance(anchors, str) else list(anchors)):
        require_choice("anchor", item, dict.fromkeys([*q.chains, *items]))
    held = {j for item in anchors for j in q.rows_named(item)}
    if not (tested := [j for j in range(len(items)) if j not in held]):
        raise DataError("Every item is an anchor, so none is left to test.")
    free, copies = _split(fit, tested)
    specification, success = free.model.specification, free.evidence.success
    seen = [tuple(copy for copy in copies[j] if free.evidence.answered[copy]) for j in tested]

    def test(row: int) -> tuple[float, float]:
        if len(own := seen[row]) < 2:
            return np.nan, np.nan
        if method == "lr":
            tied = replace(specification, interchangeable=(*specification.interchangeable, own))
            return chi_square_test(_refit(free, tied, [free.model]), free)[:2]
        first, others = np.tile(specification.places(own[0]), len(own) - 1), specification.places(*own[1:])
        errors = free.covariance(se).success
        gaps = errors[others] - errors[first]
        cells = specification.own_cells(own[0])
        return wald(
            free.model.success[others] - free.model.success[first],
            gaps @ gaps.T,
            cells.n_parameters * (len(own) - 1),
        )

    table = pd.DataFrame(
        each_replication(test, len(tested), fit.evidence.threads if method == "lr" else 1),
        columns=["statistic", "df"],
        index=pd.Index([items[j] for j in tested], name="item"),
    )
    table["p"] = chi2_p(table["statistic"], table["df"])
    table["p_holm"] = holm(table["p"])
    effects = []
    for j, own in zip(tested, seen, strict=True):
        rows = success[list(own)]
        means = rows @ fit.model.proportions
        shown = len(own) > 1
        effects.append(
            (
                np.ptp(rows, axis=0) @ fit.model.proportions,
                np.ptp(means),
                groups[own[means.argmax()] - copies[j][0]],
                "",
            )
            if shown
            else (np.nan, np.nan, None, "Fewer than two groups answered it.")
        )
    return table.join(
        pd.DataFrame(effects, columns=["unsigned", "signed", "favours", "note"], index=table.index)
    )


def _freed(fit: Fit, anchors: Sequence[int], which: int) -> Fit:
    old, j = fit.model.specification, anchors[which]
    models = tuple(_on_its_own(own) if i == j else own for i, own in enumerate(old.item_models))
    return _refit(
        fit,
        replace(old, item_models=models, anchored={i: own for i, own in old.anchored.items() if i != j}),
        [fit.model],
    )


def drift(fit: Fit, *, alpha: float = 0.05) -> pd.DataFrame:
    """For each anchor of a fit, how far this year's answers stray from its fixed parameters.

    One drifting anchor makes its neighbours look wrong too. So the worst is freed, if it is significant at
    `alpha` after Holm's adjustment, and the rest are tested again.

    Returns
    -------
    By item: `shift`, observed less expected success (above 0, it has become easier); `rmsd`, the same gap
    profile by profile; the likelihood-ratio test of freeing it, which takes the anchors as exact; `drifted`.
    """
    specification = fit.model.specification
    if not (anchors := [j for j in specification.anchored if fit.evidence.answered[j]]):
        raise DataError("Drift needs a fit with anchors that somebody answered. Fit again with anchors=.")

    tests: dict[int, tuple[float, int, float]] = {}
    held, base = list(anchors), fit
    while held:
        refits = each_replication(partial(_freed, base, held), len(held), fit.evidence.threads)
        tests |= {j: chi_square_test(base, refit) for j, refit in zip(held, refits, strict=True)}
        worst = min(held, key=lambda j: (tests[j][2], -tests[j][0]))
        if not tests[worst][2] * len(held) < alpha:
            break
        base = refits[held.index(worst)]
        held.remove(worst)

    seen, gaps = (
        base.evidence.profile_counts[1][anchors],
        (base.evidence.observed_rates - fit.evidence.success)[anchors],
    )
    shares = ratio(seen, seen.sum(axis=1, keepdims=True))
    index = pd.Index([fit.model.items[j] for j in anchors], name="item")
    table = pd.DataFrame(list(tests.values()), columns=["statistic", "df", "p"], index=index)
    sizes = pd.DataFrame(
        {"shift": (shares * gaps).sum(axis=1), "rmsd": np.sqrt((shares * gaps**2).sum(axis=1))}, index=index
    )
    return sizes.join(table).assign(p_holm=holm(table["p"]), drifted=[j not in held for j in anchors])
