"""Whether anchor items still work as they did when they were calibrated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from cogdiag.arrays import ratio
from cogdiag.calibration.resampling import each_replication
from cogdiag.calibration.result import Fit
from cogdiag.errors import DataError
from cogdiag.evaluation.significance import chi2_p, holm
from cogdiag.selection.nesting import chi_square_test, refit


def _freed(fit: Fit, anchors: Sequence[int], which: int) -> Fit:
    old, freed = fit.model.specification, anchors[which]
    models = tuple(own.unshared if j == freed else own for j, own in enumerate(old.item_models))
    anchored = {j: own for j, own in old.anchored.items() if j != freed}
    return refit(fit, replace(old, item_models=models, anchored=anchored))


def drift(fit: Fit, n_earlier: float, *, alpha: float = 0.05) -> pd.DataFrame:
    """For each anchor of a fit, how far this year's answers stray from its fixed parameters.

    One drifting anchor makes its neighbours look wrong too. So the worst is freed, if it is significant at
    `alpha` after Holm's adjustment, and the rest are tested again.

    Parameters
    ----------
    n_earlier
        How many examinees answered each anchor when it was calibrated; with weights, the effective number.
        The anchors' own error is as much a source of gaps as this year's. `math.inf` takes them as exact.

    Returns
    -------
    By item: `shift`, observed less expected success (above 0, it has become easier); `rmsd`, the same gap
    profile by profile; `statistic`, `df`, `p` and `p_holm`, the likelihood-ratio test of freeing it; and
    `drifted`.
    """
    evidence = fit.evidence
    if not (anchors := [j for j in fit.model.specification.anchored if evidence.answered[j]]):
        raise DataError("Drift needs a fit with anchors that somebody answered. Fit again with anchors=.")
    if not (isinstance(n_earlier, Real) and n_earlier >= 1):
        raise DataError(f"n_earlier={n_earlier!r} must be the number of examinees behind each anchor.")
    # A gap between two estimates has the variance of both.
    inflation = 1 + evidence.answered[fit.model.specification.heads] * evidence.effective_share / n_earlier

    table = pd.DataFrame(np.nan, index=anchors, columns=["statistic", "df", "p"])
    held, base = list(anchors), fit
    while held:
        refits = each_replication(partial(_freed, base, held), len(held), evidence.threads)
        statistics, df, _ = np.transpose([chi_square_test(base, freed) for freed in refits])
        statistics /= inflation[held]
        p = chi2_p(statistics, df)
        table.loc[held] = np.column_stack([statistics, df, p])
        worst = np.lexsort([-statistics, p])[0]
        if not p[worst] * len(held) < alpha:
            break
        base = refits[worst]
        del held[worst]

    seen = base.evidence.profile_counts[1][anchors]
    shares = ratio(seen, seen.sum(axis=1, keepdims=True))
    gaps = (base.evidence.observed_rates - evidence.success)[anchors]
    return pd.DataFrame(
        {
            "shift": (shares * gaps).sum(axis=1),
            "rmsd": np.sqrt((shares * gaps**2).sum(axis=1)),
            **table.astype({"df": int}),
            "p_holm": holm(table["p"]),
            "drifted": ~table.index.isin(held),
        }
    ).set_axis(pd.Index([fit.model.items[j] for j in anchors], name="item"))
