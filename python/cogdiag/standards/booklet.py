"""The ordered item booklet of the bookmark method."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices
from cogdiag.errors import DataError
from cogdiag.standards.sheet import Sheet, Table

Items = Table | Mapping[Any, float] | pd.Series


@dataclass(frozen=True)
class ItemCurves:
    """Logistic items. One with several steps follows the generalised partial credit model."""

    names: "pd.Index[Any]"
    difficulties: Floats  # items by steps; infinite beyond an item's last step
    discrimination: Floats
    guessing: Floats

    @property
    def maxima(self) -> Indices:
        return np.asarray(np.isfinite(self.difficulties).sum(axis=1))

    def at_least(self, theta: Any, items: Any = slice(None)) -> Floats:
        """The chance of each score from 1 up, or a higher one (last axis), with items on the axis before."""
        logits = (
            self.discrimination[items, None] * (np.asarray(theta)[..., None] - self.difficulties[items])
        ).cumsum(axis=-1)
        peak = logits.max(axis=-1, keepdims=True).clip(0)
        tails = np.exp(logits - peak)[..., ::-1].cumsum(axis=-1)[..., ::-1]
        guessing = self.guessing[items, None] * np.isfinite(self.difficulties[items])
        return np.asarray(guessing + (1 - guessing) * tails / (tails[..., :1] + np.exp(-peak)))

    def expected_total(self, theta: Any) -> Floats:
        """The test characteristic curve."""
        return np.asarray(self.at_least(np.asarray(theta)[..., None]).sum(axis=(-2, -1)))

    def booklet(self, rp: float) -> pd.DataFrame:
        if not self.guessing.max() < rp < 1:
            raise DataError(
                f"rp is {rp:g}; give a probability below 1 and above the highest guessing parameter, "
                f"{self.guessing.max():g}."
            )
        item, step = np.nonzero(np.isfinite(self.difficulties))
        theta, reach = (
            np.zeros(len(item)),
            np.abs(self.difficulties[item, step]).max() + 40 / self.discrimination.min(),
        )
        for halving in range(1, 56):
            theta += np.sign(rp - self.at_least(theta, item)[np.arange(len(item)), step]) * reach / 2**halving
        pages = pd.DataFrame(
            {
                "item": self.names[item],
                "score": step + 1,
                "theta": theta.round(12),
                "raw": self.expected_total(theta),
            }
        )
        return pages.sort_values("theta", kind="stable").set_axis(
            pd.RangeIndex(1, len(pages) + 1, name="page")
        )


def read_items(items: Items, encoding: str) -> ItemCurves:
    if isinstance(items, Mapping | pd.Series):
        items = pd.Series(items, name="difficulty").rename_axis("item").to_frame()
    sheet = Sheet.read(items, "items", encoding)
    if sheet.find("item") is None:
        sheet = sheet.with_row_labels("item")
    item, names = sheet.labels(sheet.column("item"))

    def parameter(name: str, letter: str | None, default: float | None) -> tuple[Any, Floats]:
        column = sheet.find(name) or (letter and sheet.find(letter))
        if column is None and default is not None:
            return name, np.full(len(item), default)
        column = column or sheet.column(name)
        values = sheet.filled_numbers(column) if default is None else sheet.numbers(column)
        return column, np.nan_to_num(values, nan=default or 0)

    _, difficulty = parameter("difficulty", "b", None)
    step_column, step = parameter("step", None, 1.0)
    slope_column, slope = parameter("discrimination", "a", 1.0)
    guessing_column, guessing = parameter("guessing", "c", 0.0)
    sheet.refuse_repeats(
        [item, pd.factorize(step)[0]], "item", "Give each item once, or number its steps in a column 'step'."
    )
    steps, first = np.bincount(item)[item], np.unique(item, return_index=True)[1]
    sheet.refuse(
        step_column, (step % 1 != 0) | (step < 1) | (step > steps), "Number an item's steps 1, 2, and so on."
    )
    sheet.refuse(
        slope_column, (slope <= 0) | (slope != slope[first][item]), "Give one positive value for each item."
    )
    sheet.refuse(
        guessing_column,
        (guessing < 0) | (guessing >= 1) | ((guessing > 0) & (steps > 1)),
        "Give a probability below 1, and 0 for an item with several steps.",
    )
    difficulties = np.full((len(names), steps.max()), np.inf)
    difficulties[item, step.astype(int) - 1] = difficulty
    return ItemCurves(names, difficulties, slope[first], guessing[first])


def ordered_booklet(items: Items, *, rp: float = 2 / 3, encoding: str = "utf-8") -> pd.DataFrame:
    """The pages of a bookmark booklet, from easy to hard.

    Parameters
    ----------
    items
        A mapping from item to difficulty, or a table with ``item``, ``difficulty`` (or ``b``) and, if wanted,
        ``discrimination`` (``a``, on the logistic scale) and ``guessing`` (``c``). A partial-credit item
        has a row for each ``step``, and gets a page for each score. Ties keep the order of the table.
    rp
        The response probability: a page's theta is the ability at which its score is reached that often.
    encoding
        Of a text file.

    Returns
    -------
    DataFrame
        By page: ``item``, ``score``, ``theta``, and ``raw``, the expected total there.
    """
    return read_items(items, encoding).booklet(rp)
