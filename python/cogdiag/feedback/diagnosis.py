"""`diagnose` and the `Diagnosis` that it returns."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.arrays import Floats, frozen
from cogdiag.data.responses import Codes, read_responses
from cogdiag.display import page, section
from cogdiag.errors import DataError, require_choice
from cogdiag.feedback.account import Writer
from cogdiag.feedback.descriptors import Descriptors, DescriptorsSource, read_descriptors
from cogdiag.feedback.status import (
    NAMES,
    Statuses,
    View,
    mastery_statuses,
    relative_shares,
    relative_statuses,
    scored_statuses,
)
from cogdiag.model.form import Blanks
from cogdiag.model.model import Model
from cogdiag.model.scoring import Rule, Threshold, thresholds_for

_MOST_BINS = 1 << 20


def diagnose(
    model: Model,
    responses: Any,
    descriptors: DescriptorsSource = None,
    *,
    view: View = "mastery",
    undecided: float = 0,
    rule: Rule = "eap",
    threshold: Threshold = 0.5,
    missing: Codes = None,
    blanks: Blanks | None = None,
    threads: int | None = None,
) -> "Diagnosis":
    """Score examinees, and give each an account of their level and their skills. Nothing is estimated.

    Parameters
    ----------
    model
        A calibrated model. If it has levels (`Model.with_levels`), the feedback starts with the level.
    responses
        As for `Model.score`. To have names or classes in reports, pass `read_responses` with `carry`.
    descriptors
        A TOML file or a mapping, with the sentences for each level and skill. By default, plain English ones.
    view
        "mastery" says which skills are mastered. "relative" only ranks each person's own skills.
    undecided
        A skill whose probability is within this of its threshold is reported as not clear: with 0.1,
        those from 0.4 to 0.6.
    rule, threshold, missing, blanks, threads
        As for `Model.score`.

    Returns
    -------
    Diagnosis
        The scores, each skill's status and the text.
    """
    if not isinstance(model, Model):
        raise DataError(f"diagnose takes a Model, such as fit.model, not a {type(model).__name__}.")
    thresholds = thresholds_for(model.skills, rule, threshold)
    check_view(view, undecided, thresholds)
    texts = read_descriptors(descriptors).for_test(model.skills, model.levels.names if model.levels else ())
    checked = read_responses(responses, model.specification.q, missing=missing, threads=threads)
    scores = model.score(checked, rule=rule, threshold=thresholds, blanks=blanks, threads=threads)
    statuses = scored_statuses(model, checked, scores)
    chances = [scores[f"p_{skill}"].to_numpy() for skill in model.skills]
    if view == "relative":
        statuses = relative_statuses(chances, statuses)
    else:
        statuses = mastery_statuses(model, checked, chances, statuses, thresholds, undecided)
    order = [model.skills.index(skill) for skill in texts.skills]
    carried = () if checked.carried is None else tuple(map(str, checked.carried.columns))
    return Diagnosis(model, scores, texts, view, frozen(statuses[order]), carried)


def check_view(view: View, undecided: float, thresholds: list[float]) -> None:
    require_choice("view", view, get_args(View))
    widest = min(min(threshold, 1 - threshold) for threshold in thresholds)
    if not isinstance(undecided, Real) or not 0 <= float(undecided) < widest:
        raise DataError(
            f"undecided={undecided!r} must be a number from 0 to below {widest:g}: the distance from the "
            "threshold within which a skill is not decided. For 0.4 to 0.6, give 0.1."
        )
    if undecided and view == "relative":
        raise DataError("undecided applies to view='mastery' only. Leave it out.")


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Examinees' scores and feedback. `write_reports` and `write_summaries` make pages of it."""

    model: Model
    """With its levels, if it has any."""
    scores: pd.DataFrame
    """As `Model.score` gives them."""
    descriptors: Descriptors
    view: View
    codes: Statuses  # `status` as numbers, with a row per skill
    carried: tuple[str, ...]
    """The columns of `scores` that came with the responses, such as name and class."""

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        counts = self.status.apply(lambda column: column.value_counts(sort=False)).T
        first = [f"Feedback for {self.scores.index[0]}\n{self.text.iloc[0]}"] if len(self) else []
        return page(section(f"Diagnosis of {len(self):,} examinees", counts), *first)

    @property
    def skills(self) -> list[str]:
        """In the order of the descriptors."""
        return list(self.descriptors.skills)

    @property
    def status(self) -> pd.DataFrame:
        """By examinee and skill: mastered, practise, undecided or not_assessed.

        In the relative view: stronger, weaker, middle or not_assessed.
        """
        names = pd.Index(NAMES[self.view])
        columns = {
            skill: pd.Categorical.from_codes(codes.astype(np.int8), names)
            for skill, codes in zip(self.skills, self.codes, strict=True)
        }
        return pd.DataFrame(columns, index=self.scores.index)

    @property
    def shares(self) -> pd.DataFrame:
        """Relative strengths: each skill's part of the sum of that examinee's mastery probabilities."""
        chances = self.chances(slice(None))
        shares = relative_shares(chances, relative_statuses(list(chances), self.codes))
        return pd.DataFrame(shares.T, index=self.scores.index, columns=self.skills)

    def chances(self, rows: slice) -> Floats:
        # A row per skill.
        return np.array([self.scores[f"p_{skill}"].to_numpy()[rows] for skill in self.skills])

    @cached_property
    def level_codes(self) -> NDArray[np.integer]:
        # Counted from 0; -1 for none.
        if not self.model.levels:
            return np.full(len(self), -1, np.int8)
        return self.scores["level"].cat.codes.to_numpy()

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.descriptors, self.view)

    @cached_property
    def text(self) -> "pd.Series[Any]":
        """Each examinee's feedback. It is categorical, so that equal texts are written and held once."""
        n_skills = len(self.codes)
        n_kinds = (len(self.descriptors.levels) + 1) << 2 * n_skills
        keys = (self.level_codes + 1).astype(np.min_scalar_type(n_kinds))
        for codes in self.codes:
            keys *= 4
            keys += codes
        if n_kinds <= _MOST_BINS:  # The keys can index a table themselves, which is quicker than hashing.
            places = keys.astype(np.intp)
            found = kinds = np.flatnonzero(np.bincount(places))
        else:
            places, kinds = pd.factorize(keys)
            found = np.arange(len(kinds))
        digits = kinds.astype(np.int64)[:, None] >> np.arange(2 * n_skills - 2, -1, -2) & 3
        levels = (kinds.astype(np.int64) >> 2 * n_skills) - 1
        texts = np.array(list(map(self.writer.text, levels.tolist(), digits.tolist())), object)
        numbers, distinct = pd.factorize(texts)
        table = np.zeros(found.max(initial=0) + 1, np.min_scalar_type(-len(distinct) - 2))
        table[found] = numbers
        column = pd.Categorical.from_codes(table[places], pd.Index(distinct), validate=False)
        return pd.Series(column, index=self.scores.index, name="feedback")

    def to_frame(self) -> pd.DataFrame:
        """A row per examinee: the carried columns, the level and the feedback."""
        columns = [*self.carried, *(["level"] if self.model.levels else [])]
        table = self.scores[columns].copy()
        table.insert(len(columns), "feedback", self.text.array, allow_duplicates=True)
        return table
