"""Who rated what: the elements, the categories in use, and the ratings that carry information."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices
from cogdiag.errors import DataError
from cogdiag.model.levels import checked_range
from cogdiag.standards.rasch.likelihood import incidence
from cogdiag.standards.sheet import Mask, Sheet

_LONGEST_SCALE = 1000


@dataclass(frozen=True)
class Design:
    """Ratings with their elements, which are numbered through all the facets in turn."""

    labels: dict[str, "pd.Index[Any]"]
    elements: Indices  # ratings by facets
    scores: Indices
    blanks: int

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The element numbers of each facet."""
        ends = np.cumsum([len(labels) for labels in self.labels.values()])
        return {
            facet: slice(end - len(labels), end)
            for (facet, labels), end in zip(self.labels.items(), ends, strict=True)
        }

    @property
    def size(self) -> int:
        return sum(map(len, self.labels.values()))

    def codes(self, facet: str) -> Indices:
        """Each rating's position among the labels of one facet."""
        return np.asarray(self.elements[:, list(self.labels).index(facet)] - self.spans[facet].start)

    def name(self, element: Any) -> str:
        facet = next(facet for facet, span in self.spans.items() if element < span.stop)
        return f"{facet} {str(self.labels[facet][element - self.spans[facet].start])!r}"

    @property
    def facet_numbers(self) -> Indices:
        """The facet of each element."""
        return np.repeat(np.arange(len(self.labels)), [len(labels) for labels in self.labels.values()])

    @cached_property
    def _incidence(self) -> Any:
        return incidence(self.elements, self.size)

    @cached_property
    def _by_element(self) -> Any:
        return self._incidence.T

    def total(self, rows: Mask, values: Any = 1) -> Floats:
        """For each element, the count of its ratings among those rows, or the sum of their values."""
        spread = np.zeros(len(rows))
        spread[rows] = values
        return np.asarray(self._by_element @ spread)

    def gather(self, values: Any) -> Floats:
        """For each rating, the sum of its elements' values."""
        return np.asarray(self._incidence @ values.astype(float))


def read_design(
    sheet: Sheet, facets: Sequence[str], score: str, score_range: Sequence[float] | None, repeats: bool
) -> Design:
    """The checked ratings of a long table. A row with a blank rating is skipped."""
    column = sheet.column(score)
    if isinstance(facets, str) or len({column, *map(sheet.column, facets)}) != len(facets) + 1 or not facets:
        raise DataError(f"facets is {facets!r}; give a list of distinct columns, without the score column.")
    scores = sheet.numbers(column)
    given = ~np.isnan(scores)
    sheet, scores = sheet.keep(given), scores[given]
    if not given.any():
        raise DataError(f"Column {column!r} of {sheet.source} holds no ratings.")
    sheet.refuse(
        column, scores % 1 != 0, "Categories are whole numbers: recode the ratings, as Panel.screen() does."
    )
    if score_range is not None:
        low, high = checked_range(score_range)
        advice = f"The scale runs from {low:g} to {high:g}. Correct it, or leave it blank if it is missing."
        sheet.refuse(column, (scores < low) | (scores > high), advice)
    sheet.refuse(
        column,
        np.abs(scores - np.median(scores)) > _LONGEST_SCALE,
        "That is too far from the other ratings to be a category. Leave it blank if it is missing.",
    )
    codes, labels = zip(*(sheet.labels(sheet.column(facet)) for facet in facets), strict=True)
    if not repeats:
        advice = "Keep one round or occasion, name it as a facet, or pass repeats=True if both ratings count."
        sheet.refuse_repeats(codes, " and ".join(map(str, facets)), advice)
    starts = np.cumsum([0, *map(len, labels)])[:-1]
    named = {facet: index.rename(facet) for facet, index in zip(facets, labels, strict=True)}
    return Design(named, np.array(codes).T + starts, scores.astype(np.intp), int((~given).sum()))


@dataclass(frozen=True)
class Scales:
    """The categories of each rating scale. There is one scale, or one for each element of a facet."""

    of_rating: Indices
    scores: Indices  # the score that each column below stands for
    declared: Mask  # scales by scores: categories that exist whether or not they are used
    renumber: bool

    def used(self, columns: Indices, rows: Mask) -> Mask:
        """The open categories of each scale, given the column of each rating and the ratings that count."""
        used = np.zeros_like(self.declared)
        used[self.of_rating[rows], columns[rows]] = True
        return np.where(self.declared.any(axis=1, keepdims=True), self.declared, used)

    def numbers(self, used: Mask) -> Indices:
        """The category number of each score on each scale, from 0. Scores beyond the ends take the end's."""
        inside = (
            np.logical_or.accumulate(used, axis=1) & np.logical_or.accumulate(used[:, ::-1], axis=1)[:, ::-1]
        )
        return np.asarray(((used if self.renumber else inside).cumsum(axis=1) - 1).clip(0))


@dataclass(frozen=True)
class Extremes:
    """Elements that were set aside together, and the ratings that were still in play before."""

    lowest: Mask
    highest: Mask
    rows: Mask


def set_aside(design: Design, scales: Scales, anchored: Mask) -> tuple[Mask, Mask, list[Extremes]]:
    """The ratings to fit, the open categories, and the elements with no finite measure, wave by wave."""
    columns = design.scores - scales.scores[0]
    rows = np.ones(len(columns), bool)
    waves: list[Extremes] = []
    while rows.any():
        used = scales.used(columns, rows)
        numbers = scales.numbers(used)
        category, top = numbers[scales.of_rating, columns], numbers[scales.of_rating, -1]
        rows = rows & (top > 0)
        total, most = design.total(rows, category[rows]), design.total(rows, top[rows])
        in_play = (most > 0) & ~anchored
        wave = Extremes(in_play & (total == 0), in_play & (total == most), rows)
        if not (extreme := wave.lowest | wave.highest).any():
            if rows.any():
                return rows, used, waves
            break
        waves.append(wave)
        rows = rows & (design.gather(extreme) == 0)
    raise DataError(
        "No ratings are left once the elements with only lowest or only highest ratings are set aside. "
        "The model needs ratings that vary within elements."
    )
