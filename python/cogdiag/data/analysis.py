"""Classical item analysis, which shows up key errors before any model is fitted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.data.cells import Marks, token
from cogdiag.data.coding import NOT_GIVEN, Codes, Kind
from cogdiag.data.layout import NO_ROW
from cogdiag.data.packed import Choices
from cogdiag.data.responses import Responses, read_responses
from cogdiag.data.screening import answer_counts, item_problems, pull_of_the_rest
from cogdiag.data.steps import PartialCredit
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, listing

_RIVAL_Z = 3.0
_OMITTED = "(omitted)"
_CHOICE_COLUMNS = ["form", "item", "choice", "key", "count", "proportion", "item_rest"]
_MOST_CHOICES_SHOWN = 8
_MOST_ITEMS_SHOWN = 200


@dataclass(frozen=True, eq=False, repr=False)
class ItemAnalysis:
    """What `item_analysis` returns."""

    items: pd.DataFrame
    """By item: answered, proportion_right, item_rest, problem."""
    distractors: pd.DataFrame
    """For raw choices, a row per form, item and choice: key, count, proportion, item_rest."""
    alpha: float
    """Cronbach's alpha. With gaps, it rests on the mean covariance of the items answered together."""

    def __repr__(self) -> str:
        return str(self.summary())

    def summary(self) -> Text:
        """The findings and the tables, as text."""
        flagged = self.items.problem[self.items.problem != ""]
        findings = [
            f"Item {listing(items.index, 30)}: {problem}."
            for problem, items in flagged.groupby(flagged, sort=False)
        ]
        alpha = "undefined" if math.isnan(self.alpha) else f"{self.alpha:.3f}"
        return page(
            section("Needs attention", findings),
            section(
                f"Items (Cronbach's alpha {alpha})", self.items.drop(columns="problem"), _MOST_ITEMS_SHOWN
            ),
            section(
                "Choices: the share who gave each (* key), and its item-rest correlation",
                self._choice_lines(),
            ),
        )

    def _choice_lines(self) -> Iterator[str]:
        groups = self.distractors.groupby(["form", "item"], sort=False)
        for (form, item), rows in islice(groups, _MOST_ITEMS_SHOWN):
            commonest = rows.nlargest(_MOST_CHOICES_SHOWN, "count").sort_index().fillna({"item_rest": 0})
            shares = (
                f"{r.choice!s}{'*' if r.key else ''} {r.proportion:.0%} ({r.item_rest:+.2f})"
                for r in commonest.itertuples()
            )
            yield f"{item}{f', form {form}' if form else ''}: {', '.join(shares)}"
        if groups.ngroups > _MOST_ITEMS_SHOWN:
            yield f"... and {groups.ngroups - _MOST_ITEMS_SHOWN:,} more."


def item_analysis(
    responses: Any, q: Any, *, partial_credit: PartialCredit = None, missing: Codes = None
) -> ItemAnalysis:
    """Each item's proportion right, item-rest correlation and distractors, and the test's alpha.

    An examinee's rest score is their proportion right on the other items that they answered. For distractors,
    pass the result of `read_responses` with a key. With partial credit, proportions are of the points.
    """
    checked = read_responses(responses, q, partial_credit=partial_credit, missing=missing)
    if not len(checked):
        raise DataError("The responses hold no examinees, so there is nothing to analyse.")
    wrong, right = answer_counts(checked.planes, len(checked.items)).T
    answered, total = checked.counts
    correlations, choice_rows = [], []
    deviations, squares = np.zeros(len(checked)), 0.0
    chains = list(checked.chains.values())
    firsts = [steps.start for steps in chains]
    given, points = (wrong + right)[firsts], np.add.reduceat(right, firsts)
    possible = answered + sum(
        (checked.answers_to(steps.start) < NOT_GIVEN) * (len(steps) - 1) for steps in chains if len(steps) > 1
    )
    for item, steps in enumerate(chains):
        rows = np.flatnonzero(checked.answers_to(steps.start) < NOT_GIVEN)
        scores = checked.points_on(steps)[rows]
        centred = scores - points[item] / max(len(rows), 1)
        deviations[rows] += centred
        squares += float(np.square(centred).sum())
        rest = _ratio(total[rows] - scores, possible[rows] - len(steps))
        correlations.append(_correlation(scores, rest))
        if checked.choices and len(steps) == 1:
            choice_rows += _choice_rows(checked, checked.choices, item, rows, rest)

    distractors = pd.DataFrame(choice_rows, columns=_CHOICE_COLUMNS)
    problems = item_problems(checked.steps, wrong, right, pull_of_the_rest(checked))
    by_step = np.select(list(problems.values()), list(problems), "").tolist()
    first = {
        item: _first_problem(by_step[steps.start : steps.stop], correlation)
        for (item, steps), correlation in zip(checked.chains.items(), correlations, strict=True)
    }
    items = pd.DataFrame(
        {
            "answered": given,
            "proportion_right": _ratio(points, given * checked.tops),
            "item_rest": correlations,
            "problem": list((first | _rivals(distractors)).values()),
        },
        index=pd.Index(list(checked.chains), name="item"),
    )
    pairs = float((answered * (answered - 1.0)).sum())
    covariance = _ratio(np.square(deviations).sum() - squares, pairs)
    variance = _ratio(squares, answered.sum(dtype=np.int64))
    length = np.count_nonzero(given)
    return ItemAnalysis(
        items, distractors, float(_ratio(length * covariance, variance + (length - 1) * covariance))
    )


def _first_problem(by_step: list[str], correlation: float) -> str:
    for step, problem in enumerate(by_step, 1):
        if problem:
            return f"at step {step}, {problem}" if len(by_step) > 1 else problem
    return "its item-rest correlation is negative" if correlation < 0 else ""


def _correlation(scores: Any, rest: Floats) -> float:
    known = ~np.isnan(rest)
    own, others = (values - values.sum() / max(len(values), 1) for values in (scores[known], rest[known]))
    return float(_ratio((own * others).sum(), np.sqrt(np.square(own).sum() * np.square(others).sum())))


def _ratio(above: Any, below: Any) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 1e-12, below, np.nan))


def _by_group(groups: Any, rest: Floats, n_groups: int) -> tuple[Any, Floats]:
    """Each group's size, and the correlation of belonging to it with the rest score, where there is one."""
    sizes = np.bincount(groups, minlength=n_groups)
    if not (known := ~np.isnan(rest)).all():
        return sizes, _by_group(groups[known], rest[known], n_groups)[1]
    centred = rest - rest.sum() / max(len(rest), 1)
    spread = np.sqrt(np.square(centred).sum() * sizes * (1 - sizes / max(len(rest), 1)))
    return sizes, _ratio(np.bincount(groups, centred, n_groups), spread)


def _choice_rows(
    responses: Responses, choices: Choices, item: int, rows: Any, rest: Floats
) -> list[tuple[Any, ...]]:
    marks, item_name, table = choices.marks[item], list(responses.chains)[item], []
    for form, (name, right) in enumerate(zip(choices.key.forms, choices.right[item], strict=True)):
        if right is None:
            continue
        taken = slice(None) if choices.forms is None else choices.forms[rows] == form
        labels, codes = _labels(marks, right, responses)
        sizes, correlations = _by_group(codes[marks.codes[rows[taken]]], rest[taken], len(labels))
        shares = _ratio(sizes, sizes.sum())
        table += [
            (
                name,
                item_name,
                label if label == _OMITTED else label.upper(),
                label in right,
                *figures,
            )
            for label, *figures in zip(labels, sizes, shares, correlations, strict=True)
            if figures[0] or label in right
        ]
    return table


def _labels(marks: Marks, right: frozenset[str], responses: Responses) -> tuple[list[str], Any]:
    """The choices in order, with every kind of gap last, and the place of each of the column's values."""
    tokens = ["" if value is NO_ROW else token(value) for value in marks.values]
    given = {mark for mark in tokens if responses.coding.kind_of(mark) == Kind.ANSWER}
    places = {label: place for place, label in enumerate(sorted(given | right))}
    return [*places, _OMITTED], np.array([places.get(mark, len(places)) for mark in tokens])


def _rivals(distractors: pd.DataFrame) -> dict[str, str]:
    """The items on which a distractor clearly draws the stronger examinees, and more so than the key."""
    rows = distractors.fillna({"item_rest": 0}).astype({"key": bool, "count": int, "item_rest": float})
    item_of = [rows["form"], rows["item"]]
    keys_own = rows.item_rest.where(rows.key).groupby(item_of).transform("max")
    chance = _RIVAL_Z / rows["count"].groupby(item_of).transform("sum") ** 0.5
    rivals = rows[(rows.item_rest > keys_own) & (rows.item_rest > chance) & (rows.choice != _OMITTED)]
    found = {}
    for form, item, choice in rivals.sort_values("item_rest")[["form", "item", "choice"]].to_numpy():
        keyed = " or ".join(rows.choice[rows.key & (rows.form == form) & (rows.item == item)])
        where = f" on form {form}" if form else ""
        found[item] = f"likely miskeyed{where}: stronger examinees chose {choice}, and the key says {keyed}"
    return found
