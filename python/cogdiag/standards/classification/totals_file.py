"""Examinees' totals from a file."""

import numpy as np

from cogdiag.arrays import Floats
from cogdiag.data.tables import FilePath
from cogdiag.model.form import WHICH_BLANKS, Blanks
from cogdiag.model.levels import Levels
from cogdiag.standards.sheet import Sheet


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
            sheet.refuse(
                column, (answered > 0) & (answered < length), f"The form has {length} items. {WHICH_BLANKS}"
            )
        kept &= answered >= (1 if blanks == "wrong" else length)
    if (column := sheet.find("frequency") or sheet.find("weight")) is None:
        return totals[kept], None
    weights = sheet.filled_numbers(column)
    sheet.refuse(column, weights < 0, "Give a number of 0 or more.")
    return totals[kept], weights[kept]
