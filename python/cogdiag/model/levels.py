"""Proficiency levels: named bands of the raw score on one test form."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from math import isclose, isfinite
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.data.weights import checked_weights
from cogdiag.errors import DataError
from cogdiag.model.form import SLACK, Form, ItemScores, as_totals, checked_scores
from cogdiag.model.form import Blanks as Blanks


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

    def __str__(self) -> str:
        bands = zip(self.names, (self.score_range[0], *self.cuts), strict=True)
        starts = ", ".join(f"{name} from {start:g}" for name, start in bands)
        form = f", on {len(self.items):,} items" if self.items else ""
        return f"{starts}; top score {self.score_range[1]:g}{form}"

    def __repr__(self) -> str:
        return f"Levels({self})"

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
        if self.items and not (self.score_range[0] == 0 and isclose(self.score_range[1], self.form.top)):
            raise DataError(
                f"The {len(self.items)} items give totals from 0 to {self.form.top:g}, but score_range is "
                f"{self.score_range}. Correct the range, or give item_maxima or item_weights."
            )

    @property
    def form(self) -> Form:
        if not self.items:
            raise DataError("These levels do not list the items of their form. Give items, or pass totals.")
        return Form.of(self.items, self.item_maxima or 1, self.item_weights or 1)

    def check_form(self, items: Iterable[Hashable]) -> None:
        self.form.check_items(items)

    def check_tops(self, partial_credit: Mapping[str, int]) -> None:
        self.form.check_tops(partial_credit)

    def totals(self, responses: ItemScores, *, blanks: Blanks | None = None) -> "pd.Series[float]":
        """Each examinee's raw score on the form.

        Parameters
        ----------
        responses, blanks
            As for `assign`.

        Returns
        -------
        Series
            By id. It is NaN for someone who gets no level.
        """
        return self.form.mark(responses, blanks).totals

    def assign(self, responses: ItemScores, *, blanks: Blanks | None = None) -> "pd.Series[Any]":
        """Each examinee's level from their item scores.

        Parameters
        ----------
        responses
            A DataFrame, `Responses` or a path, with items matched by name; or an array, by position.
        blanks
            Needed if there are any. ``"wrong"`` scores them 0. ``"not_given"`` leaves the examinee
            without a level, as is someone with no answers at all under either rule.

        Returns
        -------
        Series
            An ordered categorical, by id.
        """
        return self.classify(self.totals(responses, blanks=blanks))

    def classify(self, totals: ArrayLike) -> "pd.Series[Any]":
        """The level of each total score.

        Parameters
        ----------
        totals
            On the whole form. A missing total has no level.

        Returns
        -------
        Series
            An ordered categorical, under the totals' own labels.
        """
        cells = as_totals(totals)
        scores = checked_scores(cells, *self.score_range)
        codes = (scores > -np.inf).astype(np.min_scalar_type(-len(self.names))) - 1
        for cut in self.cuts:
            codes += scores >= cut - SLACK
        levels = pd.Categorical.from_codes(codes, pd.Index(self.names), ordered=True, validate=False)
        return pd.Series(levels, index=cells.index, name="level", copy=False)

    def shares(self, totals: ArrayLike, *, weights: ArrayLike | None = None) -> pd.DataFrame:
        """How many examinees are at each level, among those who have a total.

        Parameters
        ----------
        totals
            As for `classify`.
        weights
            A weight or a frequency for each total.

        Returns
        -------
        DataFrame
            By level: ``from_score``, ``count``, ``share`` and ``at_or_above``.
        """
        levels = self.classify(totals)
        sizes = None if weights is None else checked_weights(weights, levels.index)
        counts = np.bincount(levels.cat.codes + 1, sizes, len(self.names) + 1)[1:]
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


def checked_range(score_range: Any) -> tuple[float, float]:
    """The lowest and the highest possible score, as two finite numbers in order."""
    ends = tuple(score_range) if isinstance(score_range, Iterable) else ()
    if len(ends) != 2 or not all(map(isfinite, ends)) or ends[0] >= ends[1]:
        raise DataError(f"score_range is {score_range}; give the lowest and then the highest possible score.")
    return float(ends[0]), float(ends[1])


def _refuse_repeats(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise DataError(f"{kind} {name!r} is listed {count} times; give each its own name.")
