"""The technical report's chapters on groups and on anchors."""

import math

from cogdiag.calibration.result import Errors, Fit
from cogdiag.errors import Unavailable, listing
from cogdiag.report.exhibits import Chapter
from cogdiag.report.model_chapters import ALPHA
from cogdiag.selection.dif import dif
from cogdiag.selection.drift import drift

MOST_GROUPS_FOR_DIF = 10


def groups(fit: Fit, se: Errors) -> Chapter:
    chapter = Chapter("Groups")
    chapter.table("group_prevalences", fit.group_prevalences(se=se))
    chapter.appendix["group_proportions"] = fit.model.group_proportions
    with chapter.attempt("dif"):
        if len(fit.model.specification.groups) > MOST_GROUPS_FOR_DIF:
            raise Unavailable(
                f"With over {MOST_GROUPS_FOR_DIF} groups it takes long, so it is left to the function dif."
            )
        chapter.table("dif", table := dif(fit, se=se))
        if len(unlike := table.index[table["p_holm"] < ALPHA]):
            chapter.find("dif", [f"Items that work differently between the groups: {listing(unlike, 20)}."])
    return chapter


def anchors(fit: Fit, n_earlier: float | None) -> Chapter:
    chapter = Chapter("Anchors")
    with chapter.attempt("drift"):
        if n_earlier is None:
            untested = (
                "The anchors' drift was not tested. Give n_earlier, the size of the sample behind them."
            )
            chapter.table("drift", drift(fit, math.inf)[["shift", "rmsd"]], untested)
            chapter.find("drift", [untested])
            return chapter
        chapter.table("drift", table := drift(fit, n_earlier))
        if len(drifted := table.index[table["drifted"]]):
            chapter.find(
                "drift", [f"Anchors that have drifted, and are still held fixed: {listing(drifted, 20)}."]
            )
    return chapter
