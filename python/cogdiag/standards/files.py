"""The side files of a standard-setting study: facts about its items, and examinees' totals."""

from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing
from cogdiag.model.levels import WHICH_BLANKS, Blanks, Levels
from cogdiag.standards.sheet import Sheet

_ITEM_OPTIONS = {"maximum": "scale", "weight": "item_weights", "p_value": "p_values"}


def read_item_options(path: FilePath, encoding: str) -> dict[str, Any]:
    """The keywords of `angoff` that a table of item, maximum, weight and p_value gives."""
    sheet = Sheet.read(path, "items", encoding)
    codes, items = sheet.labels(sheet.column("item"))
    sheet.refuse_repeats([codes], "item", "Give each item one row.")
    options = {
        option: pd.Series(sheet.filled_numbers(column), items)
        for name, option in _ITEM_OPTIONS.items()
        if (column := sheet.find(name)) is not None
    }
    if not options:
        raise DataError(f"There is nothing to use in {sheet.source}; add a column: {listing(_ITEM_OPTIONS)}.")
    return options


def read_totals(
    path: FilePath, levels: Levels, blanks: Blanks | None, encoding: str
) -> tuple[Floats, Floats | None]:
    """The totals in a file, with their frequencies or weights. Those who have no total are left out.

    A column ``answered``, as `Model.score` writes it, shows whose total covers only part of the form.
    """
    sheet = Sheet.read(path, "scores", encoding)
    column, (low, high) = sheet.column("score"), levels.score_range
    totals = sheet.numbers(column)
    sheet.refuse(
        column, (totals < low) | (totals > high), f"Scores on this form run from {low:g} to {high:g}."
    )
    kept = ~np.isnan(totals)
    if (column := sheet.find("answered")) is not None:
        answered, length = sheet.filled_numbers(column), len(levels.items)
        sheet.refuse(column, answered > length, f"The cuts hold for their own form only, of {length} items.")
        if blanks is None:
            sheet.refuse(column, answered < length, f"The form has {length} items. {WHICH_BLANKS}")
        kept &= answered >= (1 if blanks == "wrong" else length)
    if (column := sheet.find("frequency") or sheet.find("weight")) is None:
        return totals[kept], None
    weights = sheet.filled_numbers(column)
    sheet.refuse(column, weights < 0, "Give a number of 0 or more.")
    return totals[kept], weights[kept]


def observed_p_values(responses: pd.DataFrame, levels: Levels, blanks: Blanks | None) -> Floats:
    """Each item's mean score as a share of its maximum, among those who have a total."""
    counted = levels.totals(responses, blanks=blanks).notna().to_numpy()
    means = [scores[counted].fillna(0).mean() for scores in levels.item_scores(responses)]
    return np.asarray(means / levels.form.prod(axis=1).to_numpy())
