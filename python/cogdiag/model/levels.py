"""Proficiency levels: named bands of the raw score on one test form."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import pairwise, repeat
from math import isclose, isfinite
from os import PathLike
from typing import Any, Literal, TypeAlias, get_args

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.arrays import Floats
from cogdiag.data.responses import NOT_GIVEN, Responses
from cogdiag.data.tables import FilePath, read_table
from cogdiag.errors import DataError, require_choice, suggestion

Blanks = Literal["wrong", "not_given"]
ItemScores: TypeAlias = pd.DataFrame | Responses | FilePath | ArrayLike

WHICH_BLANKS = (
    "Levels rest on totals, so set blanks to 'wrong' if the items were given and left unanswered, "
    "or to 'not_given', which leaves those examinees without a level."
)

# A sum of decimals can land just beside the whole number that it stands for.
SCORE_DECIMALS = 9


class Levels(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Named levels and the raw cuts between them. A score on a cut belongs to the upper level.

    Parameters
    ----------
    names
        The levels from lowest to highest, one more than there are cuts.
    cuts
        The lowest score of each level but the first.
    score_range
        The lowest and highest possible score.
    items
        The items of the form that the cuts were set on. Without them, only totals can be classified.
    item_maxima, item_weights
        The highest score and the weight of each item; 1 if left out.
    """

    names: tuple[str, ...]
    cuts: tuple[float, ...]
    score_range: tuple[float, float]
    items: tuple[str, ...] = ()
    item_maxima: tuple[float, ...] = ()
    item_weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for field in self.__struct_fields__:
            kind, values = str if field in ("names", "items") else float, getattr(self, field)
            try:
                msgspec.structs.force_setattr(self, field, tuple(map(kind, values)))
            except (TypeError, ValueError):
                raise DataError(f"{field} is {values!r}; give a list of {kind.__name__} values.") from None
        self._check_cuts()
        self._check_items()

    def _check_cuts(self) -> None:
        if not self.cuts or len(self.names) != len(self.cuts) + 1:
            raise DataError(
                f"There are {len(self.names)} level names for {len(self.cuts)} cuts. "
                "Give at least one cut, and one name more than there are cuts."
            )
        _refuse_repeats("Level", self.names)
        low, high = checked_range(self.score_range)
        named = list(zip(self.names[1:], self.cuts, strict=True))
        for name, cut in named:
            if not low < cut <= high:
                raise DataError(
                    f"The cut {cut:g} of level {name!r} does not divide the score range. "
                    f"A cut must be above {low:g} and at most {high:g}."
                )
        for (lower, lower_cut), (upper, upper_cut) in pairwise(named):
            if upper_cut <= lower_cut:
                raise DataError(
                    f"The cut {upper_cut:g} of level {upper!r} is not above the cut {lower_cut:g} of level "
                    f"{lower!r}. Cuts must rise from the lowest level to the highest."
                )

    def _check_items(self) -> None:
        _refuse_repeats("Item", self.items)
        for field, values in ("item_maxima", self.item_maxima), ("item_weights", self.item_weights):
            if values and (len(values) != len(self.items) or not all(value > 0 for value in values)):
                raise DataError(f"{field} is {values}; give one positive number for each of the items.")
        top = float(self.form["maximum"] @ self.form["weight"]) if self.items else None
        if top is not None and not (self.score_range[0] == 0 and isclose(self.score_range[1], top)):
            raise DataError(
                f"The {len(self.items)} items give totals from 0 to {top:g}, but score_range is "
                f"{self.score_range}. Correct the range, or give item_maxima or item_weights."
            )

    @property
    def form(self) -> pd.DataFrame:
        """The maximum and the weight of each item."""
        columns = {"maximum": self.item_maxima or 1.0, "weight": self.item_weights or 1.0}
        return pd.DataFrame(columns, index=pd.Index(self.items, name="item"))

    def check_form(self, items: Iterable[Hashable]) -> None:
        """Refuse a set of items that lacks any item of the form that the cuts were set on."""
        if not self.items:
            raise DataError("These levels do not list the items of their form. Give items, or pass totals.")
        given = {str(item) for item in items}
        if absent := [item for item in self.items if item not in given]:
            raise DataError(
                f"The cuts were set on a form of {len(self.items)} items, and {len(absent)} of them are not "
                f"here, such as {absent[0]!r}.{suggestion(absent[0], given.difference(self.items))} "
                "A raw cut holds for its own form only: set or equate cuts for this one."
            )

    def check_tops(self, partial_credit: Mapping[str, int]) -> None:
        """Refuse partial-credit items that had another top score when the cuts were set."""
        for item, maximum in zip(self.items, self.item_maxima or repeat(1.0), strict=False):
            if partial_credit.get(item, maximum) != maximum:
                raise DataError(
                    f"Item {item!r} runs from 0 to {partial_credit[item]}, but the cuts were set with a top "
                    f"score of {maximum:g} for it. Give the levels its top score in item_maxima."
                )

    def item_scores(self, responses: ItemScores) -> Iterator["pd.Series[float]"]:
        """The checked and weighted scores on each item of the form in turn, with NaN for a blank."""
        cells = self._form_columns(responses)
        for item, maximum, weight in self.form.itertuples():
            yield pd.Series(
                weight * _checked_scores(cells[item], 0, maximum, maximum == 1),
                cells.index,
                name=item,
                copy=False,
            )

    def _form_columns(self, responses: ItemScores) -> pd.DataFrame:
        if isinstance(responses, str | PathLike):
            responses = read_item_scores(responses, self.items)
        if isinstance(responses, Responses):
            # An item that was not reached is wrong in a total.
            self.check_tops(responses.partial_credit)
            columns = {
                item: pd.arrays.IntegerArray(
                    responses.points_on(rows), responses.answers_to(rows.start) == NOT_GIVEN
                )
                for item, rows in responses.chains.items()
            }
            responses = pd.DataFrame(columns, responses.ids)
        if isinstance(responses, pd.Series):
            responses = responses.to_frame().T
        if isinstance(responses, pd.DataFrame):
            self.check_form(responses.columns)
            cells = responses.rename(columns=str)[list(self.items)]
            _refuse_repeats("Item", cells.columns)
            return cells
        array = np.atleast_2d(np.asarray(responses))
        if array.ndim != 2 or array.shape[1] != len(self.items):
            raise DataError(
                f"The responses have shape {array.shape}, but the cuts were set on a form of "
                f"{len(self.items)} items. Give one column for each of them, or use classify for totals."
            )
        return pd.DataFrame(np.asfortranarray(array), columns=list(self.items), copy=False)

    def totals(self, responses: ItemScores, *, blanks: Blanks | None = None) -> "pd.Series[float]":
        """Each examinee's raw score on the form; NaN for one who was not given all of it."""
        if blanks is not None:
            require_choice("blanks", blanks, get_args(Blanks))
        total: Any = 0.0
        gaps: Any = 0
        for scores in self.item_scores(responses):
            values = scores.to_numpy()
            if (blank := np.isnan(values)).any():
                if blanks is None:
                    raise DataError(
                        f"Examinee {str(scores.index[int(blank.argmax())])!r} has a blank on item "
                        f"{scores.name!r}. {WHICH_BLANKS}"
                    )
                values, gaps = np.where(blank, 0, values), gaps + blank
            total += values
        has_total = gaps < (len(self.items) if blanks == "wrong" else 1)
        return pd.Series(np.where(has_total, total, np.nan), scores.index, name="total")

    def assign(self, responses: ItemScores, *, blanks: Blanks | None = None) -> "pd.Series[Any]":
        """Each examinee's level from their item scores, as an ordered categorical.

        Parameters
        ----------
        responses
            A DataFrame, `Responses` or a path, with items matched by name; or an array, by position.
        blanks
            Needed if there are any. ``"wrong"`` scores them 0. ``"not_given"`` leaves the examinee
            without a level, as is someone with no answers at all under either rule.
        """
        return self.classify(self.totals(responses, blanks=blanks))

    def classify(self, totals: ArrayLike) -> "pd.Series[Any]":
        """The level of each total score on the whole form. A missing total has no level."""
        if np.ndim(totals) > 1:
            raise DataError("classify takes one total per examinee. For item scores, use assign.")
        cells = pd.Series(totals, name="total")
        scores = _checked_scores(cells, *self.score_range)
        codes = np.searchsorted(np.round(self.cuts, SCORE_DECIMALS), scores.round(SCORE_DECIMALS), "right")
        codes[np.isnan(scores)] = -1
        levels = pd.Categorical.from_codes(codes, pd.Index(self.names), ordered=True)
        return pd.Series(levels, index=cells.index, name="level")

    def shares(self, totals: ArrayLike, *, weights: ArrayLike | None = None) -> pd.DataFrame:
        """The count and the share of examinees at each level, among those who have a total."""
        codes = self.classify(totals).cat.codes.to_numpy()
        counts = np.bincount(codes + 1, checked_weights(weights, totals), len(self.names) + 1)[1:]
        if not counts.any():
            raise DataError("No examinee has a total score, so there are no shares to report.")
        table = pd.DataFrame(
            {
                "from_score": (self.score_range[0], *self.cuts),
                "count": counts,
                "share": counts / counts.sum(),
            },
            index=pd.Index(self.names, name="level"),
        )
        return table.assign(at_or_above=table["share"].iloc[::-1].cumsum())


def read_item_scores(path: FilePath, items: Iterable[str], encoding: str = "utf-8") -> pd.DataFrame:
    """A file's cells under its ids, which are in the first column unless that is an item."""
    table = read_table(path, encoding=encoding, expected=items)
    return table if table.columns[0] in items else table.set_index(table.columns[0])


def checked_range(score_range: Any) -> tuple[float, float]:
    """The lowest and the highest possible score, as two finite numbers in order."""
    ends = tuple(score_range) if isinstance(score_range, Iterable) else ()
    if len(ends) != 2 or not all(map(isfinite, ends)) or ends[0] >= ends[1]:
        raise DataError(f"score_range is {score_range}; give the lowest and then the highest possible score.")
    return float(ends[0]), float(ends[1])


def checked_weights(weights: ArrayLike | None, scores: Any) -> Floats | None:
    """One finite weight of 0 or more per score. Two Series are matched by their labels."""
    if weights is None:
        return None
    cells = pd.Series(weights)
    if len(cells) != len(scores):
        raise DataError(f"There are {len(cells):,} weights for {len(scores):,} scores; give one for each.")
    labelled = isinstance(weights, pd.Series) and isinstance(scores, pd.Series | pd.DataFrame)
    if labelled and cells.index.is_unique and scores.index.isin(cells.index).all():
        cells = cells.reindex(scores.index)
    values = as_numbers(cells)
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        row = int(bad.argmax())
        raise DataError(
            f"The weight at {str(cells.index[row])!r} is {cells.iloc[row]}; give a number of 0 or more."
        )
    return values


def as_numbers(cells: "pd.Series[Any]") -> Floats:
    """NaN stands for a blank, and for anything else that is no number."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(cells)
    return np.append(pd.to_numeric(np.asarray(distinct, object), errors="coerce").astype(float), np.nan)[
        codes
    ]


def _checked_scores(cells: "pd.Series[Any]", low: float, high: float, right_or_wrong: bool = False) -> Floats:
    scores, slack = as_numbers(cells), 10.0**-SCORE_DECIMALS
    valid = (
        (scores == 0) | (scores == 1)
        if right_or_wrong
        else (scores >= low - slack) & (scores <= high + slack)
    )
    outside = np.flatnonzero(~valid)
    if len(outside) and len(bad := cells.iloc[outside].dropna().loc[lambda rest: rest != ""]):
        allowed = "0 or 1" if right_or_wrong else f"from {low:g} to {high:g}"
        raise DataError(
            f"Examinee {str(bad.index[0])!r} has {bad.iloc[0]} in {cells.name!r}; "
            f"scores there are {allowed}. Correct it, or leave it blank if it stands for no answer."
        )
    return scores


def _refuse_repeats(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise DataError(f"{kind} {name!r} is listed {count} times; give each its own name.")
