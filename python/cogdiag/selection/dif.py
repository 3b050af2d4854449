"""Whether items work alike in every group."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cogdiag import _core
from cogdiag.calibration.fitting import calibrate
from cogdiag.calibration.resampling import each_replication
from cogdiag.calibration.result import Errors, Fit
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.errors import DataError, require_choice
from cogdiag.evaluation.examinees import Examinees
from cogdiag.evaluation.significance import chi2_p, holm, wald
from cogdiag.model.specification import Specification
from cogdiag.selection.nesting import chi_square_test, refit

_COLUMNS = ["statistic", "df", "p", "p_holm", "unsigned", "signed", "favours", "note"]

Copies = Sequence[tuple[int, int | None]]
"""Items, each with the one group that sees it, or None if all do."""


def _copied_items(old: Specification, copies: Copies) -> Specification:
    common = {j: place for place, (j, group) in enumerate(copies) if group is None}
    origins = [j for j, _ in copies]
    names = tuple(f"{place}: {old.q.items[j]}" for place, j in enumerate(origins))
    shared = (tuple(common[j] for j in together if j in common) for together in old.interchangeable)
    return replace(
        old,
        q=QMatrix(names, old.q.skills, tuple(old.q.needs[j] for j in origins)),
        item_models=tuple(
            old.item_models[j] if j in common else old.item_models[j].unshared for j in origins
        ),
        monotone=tuple(old.monotone[j] for j in origins),
        anchored={common[j]: success for j, success in old.anchored.items() if j in common},
        interchangeable=tuple(filter(None, shared)),
    )


def _copied_answers(examinees: Examinees, copies: Copies, names: tuple[str, ...]) -> Examinees:
    answers, codes = examinees.responses.answers_to, examinees.group_codes
    columns = [
        answers(j) if group is None else np.where(codes == group, answers(j), NOT_GIVEN)
        for j, group in copies
    ]
    planes = _core.pack(columns, [NOT_GIVEN, NOT_GIVEN + 1], 1)[0]
    return replace(examinees, responses=Responses(examinees.responses.ids, names, planes))


def _fit_copies(fit: Fit, copies: Copies) -> Fit:
    old = fit.model.specification
    specification = _copied_items(old, copies)
    success = np.concatenate([fit.model.success[old.spans[j]] for j, _ in copies])
    start = replace(fit.model, specification=specification, success=success, levels=None)
    examinees = _copied_answers(fit.evidence.examinees, copies, specification.q.items)
    return calibrate(specification, examinees, replace(fit.search, starts=0), [start])


def _wald(free: Fit, se: Errors, places: tuple[int, ...]) -> tuple[float, int]:
    specification, covariance = free.model.specification, free.covariance(se)
    first = np.tile(specification.places(places[0]), len(places) - 1)
    others = specification.places(*places[1:])
    gaps = covariance.success[others] - covariance.success[first]
    most_df = specification.own_cells(places[0]).n_parameters * (len(places) - 1)
    return wald(
        free.model.success[others] - free.model.success[first], gaps @ gaps.T, most_df, error_df=covariance.df
    )


def _likelihood_ratio(free: Fit, places: tuple[int, ...]) -> tuple[float, int]:
    specification = free.model.specification
    tied = replace(specification, interchangeable=(*specification.interchangeable, places))
    return chi_square_test(refit(free, tied), free)[:2]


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
    held = sorted({j for item in anchors for j in q.rows_named(item)})
    if not (tested := [j for j in range(len(items)) if j not in held]):
        raise DataError("Every item is an anchor, so none is left to test.")
    copies = [*((j, None) for j in held), *((j, group) for j in tested for group in range(len(groups)))]
    free = _fit_copies(fit, copies)
    test = partial(_likelihood_ratio, free) if method == "lr" else partial(_wald, free, se)

    def row(number: int) -> dict[str, object]:
        first = len(held) + number * len(groups)
        seen = {place: group for place, group in enumerate(groups, first) if free.evidence.answered[place]}
        if len(seen) < 2:
            return {"note": "Fewer than two groups answered it."}
        statistic, df = test(tuple(seen))
        success = free.evidence.success[list(seen)]
        means = success @ fit.model.proportions
        return {
            "statistic": statistic,
            "df": df,
            "unsigned": np.ptp(success, axis=0) @ fit.model.proportions,
            "signed": np.ptp(means),
            "favours": list(seen.values())[means.argmax()],
            "note": "",
        }

    # Wald tests share one covariance, which threads would each compute.
    rows = each_replication(row, len(tested), fit.evidence.threads if method == "lr" else 1)
    table = pd.DataFrame(rows, columns=_COLUMNS, index=pd.Index([items[j] for j in tested], name="item"))
    p = chi2_p(table["statistic"], table["df"])
    return table.assign(p=p, p_holm=holm(p))
