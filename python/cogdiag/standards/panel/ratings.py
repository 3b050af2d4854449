"""A panel's ratings, from a long or a wide table, as one checked array."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices
from cogdiag.display import counted
from cogdiag.errors import DataError, listing
from cogdiag.model.form import Form
from cogdiag.standards.policy import chosen_round, ordered_index
from cogdiag.standards.sheet import Mask, Sheet, positions, tidy

Method = Literal["modified", "yes_no", "extended"]
Missing = Literal["error", "impute"]
PerItem = Mapping[Any, float] | pd.Series

AXES = ("round", "level", "panelist", "item")
_YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_ANNOTATIONS = ("comment", "comments", "note", "notes", "remark", "remarks", "name", "date")
# Rows and columns that people add to a rating sheet, and that would pass for panelists or items.
_MARGINS = ("total", "totals", "sum", "mean", "average", "median", "sd", "cut", "id", "group", "table")


@dataclass(frozen=True)
class Ratings:
    """Ratings by round, level, panelist and item, on the panel's own scale. NaN where there is none."""

    values: Floats
    axes: dict[str, "pd.Index[Any]"]
    method: Method
    scale: Floats  # the highest rating of each item
    weights: Floats
    imputed: Mask

    @cached_property
    def form(self) -> Form:
        return Form.of(self.axes["item"], self.scale if self.method == "extended" else 1, self.weights)

    @cached_property
    def points(self) -> Floats:
        """The expected item scores that the ratings stand for."""
        return self.values if self.method == "extended" else self.values / self.scale

    @property
    def own_cuts(self) -> Floats:
        """Each panelist's cut, by round and level; NaN where they were absent."""
        return self.points @ self.weights

    @property
    def given(self) -> Floats:
        """The ratings without the imputed ones."""
        return np.where(self.imputed, np.nan, self.values)

    def take(self, axis: str, which: Indices) -> "Ratings":
        values, imputed = (
            self.values.take(which, AXES.index(axis)),
            self.imputed.take(which, AXES.index(axis)),
        )
        return replace(self, values=values, imputed=imputed, axes={**self.axes, axis: self.axes[axis][which]})

    def without(self, panelists: Iterable[Hashable]) -> "Ratings":
        """The ratings of the others, with imputed values undone, since they rest on the whole panel."""
        everyone = self.axes["panelist"]
        kept = np.setdiff1d(np.arange(len(everyone)), positions(everyone, panelists, "panelist"))
        if not len(kept):
            raise DataError("That would drop every panelist; keep at least one.")
        return replace(self, values=self.given, imputed=np.zeros_like(self.imputed)).take("panelist", kept)

    def index(self, *axes: str) -> pd.MultiIndex:
        labels = [self.axes[axis] for axis in axes]
        return ordered_index(labels, np.indices([len(axis) for axis in labels]).reshape(len(axes), -1))

    def completed(self, missing: Missing) -> "Ratings":
        """Ratings with no gap for anyone who took part in a round: gaps are refused, or filled in."""
        seen = ~np.isnan(self.values)
        if not (rated := seen.any(axis=2)).all():
            round_, level, item = self._labels(("round", "level", "item"), ~rated)
            raise DataError(
                f"Nobody rated item {item!r} for level {level!r} in round {round_}. Add those ratings, take "
                "the item or the level out of every round, or choose an earlier round."
            )
        gaps = ~seen & seen.any(axis=(1, 3), keepdims=True)
        if not gaps.any():
            return self
        if missing == "error":
            round_, level, panelist, item = self._labels(AXES, gaps)
            raise DataError(
                f"Panelist {panelist!r} has no rating of item {item!r} for level {level!r} in round {round_} "
                f"({counted(gaps.sum(), 'rating')} missing in all). Add it, drop the panelist, or set "
                "missing to 'impute'."
            )
        # A panelist who skipped a whole level is left out of it: there is nothing of theirs to go on.
        gaps &= seen.any(axis=3, keepdims=True)
        shares = self.values / self.scale
        item_means = np.nanmean(shares, axis=2, keepdims=True)
        leaning = np.nansum(shares - item_means, axis=3, keepdims=True) / seen.sum(
            axis=3, keepdims=True
        ).clip(1)
        filled = (item_means + leaning).clip(0, 1) * self.scale
        return replace(self, values=np.where(gaps, filled, self.values), imputed=gaps)

    def _labels(self, axes: tuple[str, ...], where: Any) -> list[str]:
        return [str(self.axes[axis][at]) for axis, at in zip(axes, np.argwhere(where)[0], strict=True)]


def read_ratings(
    sheet: Sheet,
    method: Method,
    scale: float | PerItem | None,
    weights: PerItem | None,
    last_round: int | None,
    only_level: Hashable,
) -> Ratings:
    """The ratings of every round up to the chosen one, which is the last by default."""
    rounds = sheet.rounds()
    kept = rounds <= chosen_round(rounds, last_round)
    sheet = sheet.keep(kept)
    numbers, round_codes = np.unique(rounds[kept], return_inverse=True)
    factors = {
        "round": (round_codes, pd.Index(numbers, name="round")),
        "level": sheet.factor("level", only_level),
    }
    sheet, across, columns = _layout(sheet)
    factors |= {axis: sheet.factor(axis, None) for axis in ("panelist", "item") if axis != across}
    sheet.refuse_repeats(
        [codes for codes, _ in factors.values()],
        "ratings" if across else "rating",
        "Remove one, or tell them apart in columns 'round' and 'level'.",
    )
    codes = {axis: of_row[:, None] for axis, (of_row, _) in factors.items()}
    axes = {axis: labels for axis, (_, labels) in factors.items()}
    if across:
        codes[across], axes[across] = np.arange(len(columns))[None], pd.Index(map(tidy, columns), name=across)
    _refuse_margins(axes, sheet.source)

    tops = _tops(scale, method, axes["item"])
    cell_tops = np.broadcast_to(tops[codes["item"]], (len(sheet.cells), len(columns)))
    cells = np.column_stack(
        [_read_column(sheet, column, method, cell_tops[:, j]) for j, column in enumerate(columns)]
    )
    if method == "modified" and tops[0] >= 10 and 0 < np.nan_to_num(cells).max() <= 1:
        raise DataError(
            f"No rating in {sheet.source} is above 1, but scale is {tops[0]:g}. For proportions, use scale 1."
        )
    values = np.full([len(axes[axis]) for axis in AXES], np.nan)
    values[tuple(codes[axis] for axis in AXES)] = cells
    item_weights = _positive(
        per_item(1.0 if weights is None else weights, axes["item"], "weights"), "weights"
    )
    return Ratings(values, axes, method, tops, item_weights, np.zeros(values.shape, bool))


def _layout(sheet: Sheet) -> tuple[Sheet, str | None, list[Hashable]]:
    """The sheet, the axis that runs across its columns if it is wide, and the columns that hold ratings."""
    if sheet.find("rating") is not None or None not in (sheet.find("panelist"), sheet.find("item")):
        *_, rating = (sheet.column(name) for name in ("panelist", "item", "rating"))
        return sheet, None, [rating]
    if sheet.find("panelist") is None and sheet.find("item") is None:
        sheet = sheet.with_row_labels("panelist")
        if len(sheet.cells) > 2 and sheet.cells.iloc[:, 0].tolist() == list(range(1, len(sheet.cells) + 1)):
            raise DataError(
                f"Column {sheet.cells.columns[0]!r} seems to number the rows. Name it 'panelist'."
            )
    keys = [sheet.find(name) for name in (*AXES, *_ANNOTATIONS)]
    columns: list[Hashable] = [column for column in sheet.cells.columns if column not in keys]
    if not columns:
        sheet.column("rating")
    return sheet, "item" if sheet.find("item") is None else "panelist", columns


def _refuse_margins(axes: Mapping[str, "pd.Index[Any]"], source: str) -> None:
    for axis in "panelist", "item":
        names = axes[axis].astype(str)
        if len(odd := names[names.str.casefold().isin(_MARGINS) | names.duplicated() | axes[axis].isna()]):
            raise DataError(
                f"In {source}, {odd[0]!r} would be read as one more {axis}. Remove it, or rename it."
            )


def _tops(scale: float | PerItem | None, method: Method, items: "pd.Index[Any]") -> Floats:
    if scale is None and method != "yes_no":
        meaning = (
            "each item's highest score"
            if method == "extended"
            else "100 for percentages or 1 for proportions"
        )
        raise DataError(f"Give the scale of the ratings: {meaning}.")
    if isinstance(scale, Mapping | pd.Series) and method != "extended":
        raise DataError("A scale for each item needs method='extended'; otherwise give one number.")
    return _positive(per_item(1.0 if scale is None else scale, items, "scale"), "scale")


def _read_column(sheet: Sheet, column: Hashable, method: Method, tops: Floats) -> Floats:
    words = {word: value * tops[0] for word, value in _YES_NO.items()} if method == "yes_no" else None
    values = sheet.numbers(column, words, percent=tops[0] / 100 if method == "modified" else None)
    outside = (values < 0) | (values > tops)
    sheet.refuse(
        column, outside, f"Ratings run from 0 to {tops[outside.argmax()]:g}: correct it, or the scale."
    )
    if method == "yes_no":
        sheet.refuse(column, (values > 0) & (values < tops), "Give yes or no, or use the modified method.")
    return values


def per_item(values: float | PerItem, items: "pd.Index[Any]", name: str) -> "pd.Series[float]":
    """One number for each item, from one for all or from a mapping by name."""
    if isinstance(values, int | float | np.number):
        return pd.Series(float(values), index=items)
    if not isinstance(values, Mapping | pd.Series):
        raise DataError(f"{name} is {values!r}; give a number, or a mapping from item to number.")
    by_name = pd.Series({str(item).strip(): value for item, value in values.items()})
    found = pd.to_numeric(by_name, errors="coerce").astype(float).reindex(items.astype(str))
    if found.isna().any():
        raise DataError(
            f"{name} has no number for {listing(found.index[found.isna()])}; give one for every item."
        )
    return found.set_axis(items)


def _positive(values: "pd.Series[float]", name: str) -> Floats:
    if len(bad := values[~values.between(0, np.inf, inclusive="neither")]):
        raise DataError(f"{name} is {bad.iloc[0]:g} for item {str(bad.index[0])!r}; give a positive number.")
    return np.asarray(values, float)
