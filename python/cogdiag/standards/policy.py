"""From the panelists' own cuts to the cut that is applied."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from cogdiag.arrays import Indices
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.model.form import SCORE_DECIMALS, Form
from cogdiag.model.levels import Levels
from cogdiag.standards.sheet import Sheet, positions

MethodName = Literal["modified", "yes_no", "extended", "bookmark", "profiles"]
Rounding = Literal["nearest", "up", "down", "none"]
Statistic = Literal["mean", "median"]

_ROUNDING_TEXT = {
    "nearest": "rounded to the nearest score (halves up)",
    "up": "rounded up",
    "down": "rounded down",
    "none": "not rounded",
}


@dataclass(frozen=True)
class Policy:
    """How judgements become a cut: pool them, shift the result, and round it."""

    statistic: Statistic = "mean"
    rounding: Rounding = "nearest"
    shift: float = 0
    shift_se: float = 0

    def __post_init__(self) -> None:
        require_choice("statistic", self.statistic, get_args(Statistic))
        require_choice("rounding", self.rounding, get_args(Rounding))
        if not isfinite(self.shift + self.shift_se):
            raise DataError(f"shift is {self.shift} and shift_se is {self.shift_se}; give finite numbers.")

    def __str__(self) -> str:
        shifts = [
            f"shifted by {size:+g} {unit}"
            for size, unit in ((self.shift, "score points"), (self.shift_se, "standard errors"))
            if size
        ]
        return ", ".join([f"the {self.statistic} over panelists", *shifts, _ROUNDING_TEXT[self.rounding]])

    def pool(self, own_cuts: "pd.Series[float]") -> pd.DataFrame:
        """The panel's value and its standard error in each round and level."""
        groups = own_cuts.groupby(level=["round", "level"], sort=False)
        table = groups.agg(["mean", "median", "std", "count"]).rename(
            columns={"std": "sd", "count": "panelists"}
        )
        # The median of a normal sample varies sqrt(pi / 2) times as much as its mean.
        spread = table["sd"] * (np.sqrt(np.pi / 2) if self.statistic == "median" else 1)
        table.insert(0, "raw", table[self.statistic])
        table.insert(1, "se", spread / np.sqrt(table["panelists"]))
        return table

    def with_cuts(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of ``raw`` and ``se``, with the shifted and rounded ``cut`` after them."""
        if self.shift_se and table["se"].isna().any():
            raise DataError("One panelist gives no standard error to shift by; leave out shift_se.")
        shifted = (table["raw"] + self.shift + self.shift_se * table["se"].fillna(0)).round(SCORE_DECIMALS)
        whole = {"nearest": (shifted + 0.5) // 1, "up": -(-shifted // 1), "down": shifted // 1}
        cut = shifted if self.rounding == "none" else whole[self.rounding].astype(int)
        return pd.concat([table[["raw", "se"]], cut.rename("cut"), table.drop(columns=["raw", "se"])], axis=1)


def only_level(levels: Sequence[Hashable] | None) -> Hashable:
    """The name of the one rated level, for a table that has no column of levels."""
    return list(levels)[-1] if levels is not None and len(levels) else "pass"


def order_levels(
    rated: "pd.Index[Any]", heights: Any, levels: Sequence[Hashable] | None
) -> tuple[Indices, str]:
    """The order of the rated levels from low to high, and the name of the level below them all."""
    if levels is None:
        order, unrated = np.argsort(np.asarray(heights), kind="stable"), []
    else:
        names = [str(level) for level in levels]
        unrated = names[:1] if len(names) == len(rated) + 1 else []
        order = positions(rated, names[len(unrated) :], "rated level")
        if sorted(order) != list(range(len(rated))):
            raise DataError(
                f"levels is {names}, but the panel rated {listing(rated)}. List each of them once, "
                "from low to high, after the name of the lowest level, which has no cut."
            )
    return order, unrated[0] if unrated else f"below {rated[order[0]]}"


def ordered_index(labels: Sequence[Any], codes: Any) -> pd.MultiIndex:
    """An index that sorts as its labels are listed, so that pandas slices it without complaint."""
    return pd.MultiIndex(labels, codes, names=[axis.name for axis in labels])


def levels_from(cuts: pd.DataFrame, lowest: str, form: Form) -> Levels:
    """The levels that a table of cuts marks on a form."""
    maxima, weights = (() if set(values) == {1} else values for values in (form.maxima, form.weights))
    try:
        return Levels((lowest, *cuts.index), tuple(cuts["cut"]), (0, form.top), form.items, maxima, weights)
    except DataError as error:
        unrounded = ", ".join(f"{level} {raw:.2f}" for level, raw in cuts["raw"].items())
        raise DataError(
            f"{error} The panel's unrounded cuts are {unrounded}: check the judgements and the order of the "
            "levels, or choose another rounding."
        ) from None


def chosen_round(rounds: Indices, wanted: int | None) -> int:
    """The round that the cuts come from: the last, unless another is asked for."""
    if wanted is not None and wanted not in rounds:
        raise DataError(f"There is no round {wanted!r}; the rounds are {listing(np.unique(rounds))}.")
    return int(rounds.max() if wanted is None else wanted)


def judgements_up_to(sheet: Sheet, last_round: int | None, drop: Iterable[Hashable]) -> tuple[Sheet, Indices]:
    """The rows up to the chosen round, without the dropped panelists, and the round of each."""
    rounds = sheet.rounds()
    panelist, names = sheet.labels(sheet.column("panelist"))
    last = chosen_round(rounds, last_round)
    kept = (rounds <= last) & ~np.isin(panelist, positions(names, drop, "panelist"))
    if last not in rounds[kept]:
        raise DataError(f"That would drop every panelist of round {last}; keep at least one.")
    return sheet.keep(kept), rounds[kept]
