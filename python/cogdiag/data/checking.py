"""Reading everything without fitting, to tell all the problems at once."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cogdiag.data.analysis import ItemAnalysis, item_analysis
from cogdiag.data.description import describe
from cogdiag.data.problems import Problem, Problems
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.responses import Responses, read_responses
from cogdiag.data.steps import PartialCredit
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, listing

_MOST_SHOWN_OF_A_KIND = 20


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """What `check` returns."""

    found: tuple[Problem, ...]
    n_problems: int
    """All of them. Past 10,000, few more are listed."""
    notes: tuple[str, ...]
    analysis: ItemAnalysis | None
    """With faulty cells left out; None if the responses could not be read at all."""

    @property
    def ok(self) -> bool:
        """Whether the data can be fitted as they are. The analysis may still doubt some items."""
        return self.n_problems == 0

    @property
    def problems(self) -> pd.DataFrame:
        """A row per problem: source, row, column, fault, advice."""
        table = pd.DataFrame(self.found, columns=Problem._fields).astype({"row": "Int64"})
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="problem"))

    def __repr__(self) -> str:
        return str(self.summary())

    def summary(self) -> Text:
        """The problems, what was read, and the item analysis, as text."""
        kinds: dict[str, list[Problem]] = {}
        for problem in self.found:
            kinds.setdefault(problem.advice, []).append(problem)
        lines = []
        for advice, problems in kinds.items():
            lines += [problem.located for problem in problems[:_MOST_SHOWN_OF_A_KIND]]
            if more := len(problems[_MOST_SHOWN_OF_A_KIND:]):
                lines.append(f"... and {more:,} more like these.")
            lines += [f"=> {advice}"] if advice else []
        if unlisted := self.n_problems - len(self.found):
            lines.append(f"Another {unlisted:,} are not listed.")
        title = f"{self.n_problems:,} problem{'s' * (self.n_problems > 1)}"
        return page(
            "No problems: the data can be fitted." if self.ok else section(title, lines),
            section("Data", self.notes),
            self.analysis.summary() if self.analysis else "",
        )


def check(
    responses: Any, q: Any, *, partial_credit: PartialCredit = None, encoding: str = "utf-8", **options: Any
) -> Check:
    """Read the responses, the Q-matrix and any key, and report every problem along with an item analysis.

    It takes the keywords of `read_responses`, and raises no `DataError`.
    """
    problems = Problems(gather=True)
    notes, analysis = [], None
    try:
        q = read_qmatrix(q, partial_credit=partial_credit, encoding=encoding, problems=problems)
        checked = read_responses(responses, q, encoding=encoding, problems=problems, **options)
        notes = [*_sizes(checked, q), *describe(checked)]
        if not checked.counts[0].any():
            raise DataError("The responses hold no answers.")
        analysis = item_analysis(checked, QMatrix(checked.items, q.skills, q.needs, steps=q.steps))
    except DataError as error:  # A fault after which nothing more can be read.
        problems.add(Problem("", None, None, str(error).removesuffix("."), ""))
    return Check(tuple(problems.listed), problems.count, tuple(notes), analysis)


def _sizes(responses: Responses, q: QMatrix) -> list[str]:
    counts = q.to_frame().groupby(level="item").max().sum()
    lines = [
        f"{len(responses):,} examinees, {len(q.chains):,} items, {len(q.skills)} skills.",
        f"Items per skill: {listing((f'{skill} {count}' for skill, count in counts.items()), len(counts))}.",
    ]
    if q.steps:
        lines.append(q.on_partial_credit)
    if unmeasured := list(counts.index[counts == 0]):
        lines.append(f"No item needs these skills, so they can never be decided: {listing(unmeasured)}.")
    return lines
