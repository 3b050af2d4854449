"""The bookmark method: cuts from the pages at which panelists stop."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from cogdiag.display import counted
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.model.form import Form
from cogdiag.model.levels import Levels
from cogdiag.standards.booklet import Items, read_items
from cogdiag.standards.policy import (
    Policy,
    Rounding,
    Statistic,
    judgements_up_to,
    levels_from,
    only_level,
    order_levels,
    ordered_index,
)
from cogdiag.standards.sheet import Sheet, Table
from cogdiag.standards.standard import Standard

Location = Literal["last_mastered", "first_not_mastered", "midpoint"]
Marks = Literal["last_mastered", "first_not_mastered"]


@dataclass(frozen=True, repr=False, eq=False)
class Bookmark(Standard):
    """The cuts of a bookmark panel.

    Attributes
    ----------
    cuts
        By level: the raw score at the panel's theta, its se, the rounded cut, theta and theta_se.
    levels
        The `Levels` that the cuts mark.
    rounds
        The same for every round.
    panelists
        By round, level and panelist: page, theta and raw.
    booklet
        The ordered pages.
    """

    TABLES = ("cuts", "rounds", "panelists", "booklet")

    cuts: pd.DataFrame
    levels: Levels
    rounds: pd.DataFrame
    panelists: pd.DataFrame
    booklet: pd.DataFrame
    round: int
    rp: float
    policy: Policy
    notes: tuple[str, ...]

    @property
    def description(self) -> str:
        """The method and the policy, in words."""
        return (
            f"Bookmark, round {self.round}: {counted(len(self.booklet), 'page')}, "
            f"response probability {self.rp:.3g}.\nEach cut is the expected score at {self.policy}."
        )


def bookmark(
    placements: Table,
    items: Items,
    *,
    rp: float = 2 / 3,
    marks: Marks = "last_mastered",
    location: Location = "last_mastered",
    round: int | None = None,
    levels: Sequence[Hashable] | None = None,
    statistic: Statistic = "median",
    rounding: Rounding = "nearest",
    shift: float = 0,
    shift_se: float = 0,
    drop: Iterable[Hashable] = (),
    encoding: str = "utf-8",
) -> Bookmark:
    """Cut scores from bookmarks in a booklet of items ordered by difficulty.

    Parameters
    ----------
    placements
        Columns ``panelist`` and ``page`` (from 1), with ``level`` and ``round`` if there are several.
    items, rp
        The form's items and the response probability, as for `ordered_booklet`, which gives the pages.
    marks
        What a recorded page is: the last that a just-qualified examinee masters, or the one after it.
    location
        Where a panelist's cut lies: on the last page mastered, on the next one, or midway between them.
    round, levels, statistic, rounding, shift, shift_se, drop, encoding
        As for `angoff`. The statistic pools the panelists' thetas; shifts and rounding act on the raw score.

    Returns
    -------
    Bookmark
        The cuts and the levels, with each panelist's placement.
    """
    require_choice("marks", marks, get_args(Marks))
    require_choice("location", location, get_args(Location))
    policy, curves = Policy(statistic, rounding, shift, shift_se), read_items(items, encoding)
    booklet = curves.booklet(rp)
    sheet, rounds = judgements_up_to(Sheet.read(placements, "placements", encoding), round, drop)
    panelist, names = sheet.labels(sheet.column("panelist"))
    level, rated = sheet.factor("level", only_level(levels))
    sheet.refuse_repeats(
        [rounds, level, panelist], "bookmark", "Remove one, or add columns 'round' and 'level'."
    )

    page = sheet.filled_numbers(sheet.column("page"))
    back = int(marks == "first_not_mastered")
    low, high = int(location == "first_not_mastered") - back, int(location != "last_mastered") - back
    sheet.refuse(
        sheet.column("page"),
        (page % 1 != 0) | (page + low < 1) | (page + high > len(booklet)),
        f"With these marks and this location, give a page from {1 - low} to {len(booklet) - high}.",
    )
    theta = np.mean(
        [booklet["theta"].to_numpy()[page.astype(int) + side - 1] for side in (low, high)], axis=0
    )

    last = int(rounds.max())
    final = pd.DataFrame({"level": level, "panelist": panelist, "theta": theta})[rounds == last]
    grid = final.pivot(index="panelist", columns="level", values="theta").reindex(columns=range(len(rated)))
    if len(gaps := np.argwhere(grid.isna())):
        raise DataError(
            f"Panelist {str(names[grid.index[gaps[0, 0]]])!r} has no bookmark for level "
            f"{str(rated[gaps[0, 1]])!r} in round {last}. Add it, or drop the panelist."
        )
    order, lowest = order_levels(rated, grid.agg(statistic), levels)
    numbers, round_codes = np.unique(rounds, return_inverse=True)
    axes = pd.Index(numbers, name="round"), rated[order], names.rename("panelist")
    index = ordered_index(axes, [round_codes, order.argsort()[level], panelist])
    columns = {"page": page.astype(int), "theta": theta, "raw": curves.expected_total(theta)}
    panelists = pd.DataFrame(columns, index).iloc[np.lexsort(index.codes[::-1])]

    pooled = policy.pool(panelists["theta"]).rename(columns={"raw": "theta", "se": "theta_se"})
    below, raw, above = (curves.expected_total(pooled["theta"] + nudge) for nudge in (-1e-5, 0, 1e-5))
    table = pooled[["theta", "theta_se", "panelists"]].assign(
        raw=raw, se=pooled["theta_se"] * (above - below) / 2e-5
    )
    table = policy.with_cuts(table)
    cuts, form = pd.DataFrame(table.loc[last]), Form.of(curves.names, curves.maxima)
    falling = names[grid.index[(np.diff(grid.to_numpy()[:, order]) < 0).any(axis=1)]]
    notes = (f"Bookmarks that move back as the level rises: {listing(falling, 20)}.",) if len(falling) else ()
    return Bookmark(cuts, levels_from(cuts, lowest, form), table, panelists, booklet, last, rp, policy, notes)
