"""Whether the proficiency levels and the skill profiles tell the same story."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.arrays import Floats
from cogdiag.data.weights import checked_weights
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, listing
from cogdiag.model import patterns

DISCORDS = {
    "top_without_skills": "at the top level with no skill",
    "bottom_with_all_skills": "at the bottom level with every skill",
    "more_skills_than_higher": "with more skills than someone at a higher level",
}

_MOST_SKILLS_LISTED, _MOST_HINTS_SPELT = 12, 3
# A skill looks like a prerequisite if at most 5% of the other's masters lack it, and both the opposite case
# and what chance alone would give are at least five times as common as that, with one case added for doubt.
_RARE, _LOPSIDED = 0.05, 5


@dataclass(frozen=True, eq=False, repr=False)
class LevelAgreement:
    """How far levels and profiles agree. `level_agreement` returns it."""

    profiles: pd.DataFrame
    """The number of examinees by level (rows) and profile (columns)."""
    mastery: pd.DataFrame
    """The mean probability of mastery by level and skill."""
    not_rising: list[str]
    """The skills whose mean does not rise from each level to the next."""
    discordant: pd.DataFrame
    """The discordant examinees: level, profile, total, and a true/false column for each kind of discord."""
    counts: pd.DataFrame
    """The count and the share of each kind of discord, and of any."""
    empty_profiles: list[str]
    """The profiles that nobody has. With more than 12 skills they are not listed."""
    prerequisites: pd.DataFrame
    """The pairs of skills in which next to nobody has the second without the first."""

    @property
    def findings(self) -> list[str]:
        """Sentences on whatever disagrees."""
        return (
            describe_falls(self.not_rising)
            + describe_discords(self.counts)
            + describe_hints(self.prerequisites)
        )

    def summary(self) -> Text:
        """The tables and the findings, as text."""
        return page(
            section("Examinees by profile and level", self.profiles.T),
            section("Mean probability of mastery", self.mastery),
            section("Findings", self.findings or ["The levels and the profiles agree."]),
            section("Profiles that nobody has", [listing(self.empty_profiles, 16)]),
        )

    def __repr__(self) -> str:
        return str(self.summary())


def level_agreement(scores: pd.DataFrame, *, weights: ArrayLike | None = None) -> LevelAgreement:
    """Set the levels, which come from total scores, against the skill profiles (Min & He, 2022).

    Parameters
    ----------
    scores
        From `Model.score`, by a model that has levels. Examinees without a level are left out.
    weights
        One per examinee, for `mastery` and `profiles`. Discordant cases are people, and count once each.

    Returns
    -------
    LevelAgreement
        The tables, the discordant examinees and the findings.
    """
    skills = skills_in(scores)
    if "level" not in scores or not isinstance(scores["level"].dtype, pd.CategoricalDtype):
        raise DataError(
            "The scores have no ordered levels. Score with model.with_levels(levels), or make the column "
            "'level' an ordered categorical."
        )
    given = None if weights is None else checked_weights(weights, scores.index)
    placed = (scores["level"].notna() & scores["profile"].notna()).to_numpy()
    if not placed.any():
        raise DataError("No examinee has both a level and a profile, so there is nothing to compare.")
    kept, weight = scores if placed.all() else scores[placed], None if given is None else given[placed]
    levels = pd.Index(kept["level"].cat.categories, name="level")
    level = kept["level"].cat.codes.to_numpy().astype(np.intp)
    profile, names = pd.factorize(kept["profile"])

    cells = np.bincount(level * len(names) + profile, weight, len(levels) * len(names))
    profiles = pd.DataFrame(cells.reshape(len(levels), -1), levels, pd.Index(names, name="profile"))
    sizes = profiles.sum(axis=1)
    sums = {
        skill: np.bincount(level, kept[f"p_{skill}"] * (1 if weight is None else weight), len(levels))
        for skill in skills
    }
    mastery = pd.DataFrame(sums, levels).div(sizes.where(sizes > 0), axis=0).rename_axis(columns="skill")
    discords = _discords(level, len(levels), profile, list(names))
    any_discord = discords.any(axis=1).to_numpy()
    counts = pd.concat([discords.sum(), pd.Series({"any": any_discord.sum()})]).rename_axis("discord")
    shown = [column for column in ("level", "profile", "total") if column in kept]
    return LevelAgreement(
        profiles=profiles[sorted(names, key=by_number_of_skills)],
        mastery=mastery,
        not_rising=[skill for skill in skills if (np.diff(mastery[skill].dropna()) <= 0).any()],
        discordant=kept.loc[any_discord, shown].assign(
            **{kind: discords[kind].to_numpy()[any_discord] for kind in DISCORDS}
        ),
        counts=pd.DataFrame({"count": counts, "share": counts / len(kept)}),
        empty_profiles=_empty_profiles(scores, len(skills)),
        prerequisites=prerequisite_hints(scores),
    )


def by_number_of_skills(profile: str) -> tuple[int, str]:
    """The order in which profiles are shown."""
    return profile.count("1"), profile[::-1]


def skills_in(scores: Any) -> list[str]:
    if not isinstance(scores, pd.DataFrame) or "profile" not in scores:
        raise DataError("Give a table of scores, such as diagnosis.scores or the result of Model.score.")
    return [
        str(name) for name, column in scores.items() if f"p_{name}" in scores and column.dtype.kind == "b"
    ]


def _discords(level: Any, n_levels: int, profile: Any, names: list[str]) -> pd.DataFrame:
    """An undecided skill counts whichever way avoids a discord."""
    n_skills = len(names[0])
    least = np.array([name.count("1") for name in names])[profile]
    most = np.array([n_skills - name.count("0") for name in names])[profile]
    fewest = np.array([most[level > own].min(initial=n_skills) for own in range(n_levels)])
    kinds = (level == n_levels - 1) & (most == 0), (level == 0) & (least == n_skills), least > fewest[level]
    return pd.DataFrame(dict(zip(DISCORDS, kinds, strict=True)))


def _empty_profiles(scores: pd.DataFrame, n_skills: int) -> list[str]:
    if n_skills > _MOST_SKILLS_LISTED:
        return []
    empty = set(patterns.pattern_names(n_skills)).difference(scores["profile"].dropna().unique())
    return sorted(empty, key=by_number_of_skills)


def prerequisite_hints(scores: pd.DataFrame) -> pd.DataFrame:
    """The pairs of skills in which next to nobody has the second without the first.

    Columns: prerequisite, skill, and the numbers of examinees with both, skill_only and prerequisite_only.
    """
    skills, counts = skills_in(scores), scores["profile"].value_counts()
    marks = np.array([list(str(name)) for name in counts.index]).reshape(len(counts), len(skills))
    has, lacks = (marks == "1").astype(float), (marks == "0").astype(float)

    def pairs(first: Floats, second: Floats) -> Floats:
        return np.asarray((first.T * counts.to_numpy()) @ second)

    both, only, neither = pairs(has, has), pairs(has, lacks), pairs(lacks, lacks)
    rows = []
    for first, second in permutations(range(len(skills)), 2):
        against, usual = only[second, first], only[first, second]
        masters, without = both[first, second] + against, neither[first, second] + against
        expected = masters * without / max(masters + usual + neither[first, second], 1)
        if against <= _RARE * masters and min(expected, usual) >= _LOPSIDED * (against + 1):
            rows.append((skills[first], skills[second], *map(int, (both[first, second], against, usual))))
    return pd.DataFrame(rows, columns=["prerequisite", "skill", "both", "skill_only", "prerequisite_only"])


def describe_hints(hints: pd.DataFrame) -> list[str]:
    if len(hints) > _MOST_HINTS_SPELT:
        pairs = (f"{first} before {skill}" for first, skill, *_ in hints.itertuples(index=False))
        return [f"Profiles that are all but empty hint at prerequisites: {listing(pairs, 4)}."]
    return [
        f"Of the {both + alone:,} examinees with {skill}, {f'only {alone:,}' if alone else 'none'} "
        f"{'lacks' if alone < 2 else 'lack'} {first}, so {first} may be a prerequisite of {skill}."
        for first, skill, both, alone, _ in hints.itertuples(index=False)
    ]


def describe_falls(skills: list[str]) -> list[str]:
    return [f"Mastery of {skill} does not rise with every level." for skill in skills]


def describe_discords(counts: pd.DataFrame) -> list[str]:
    rows = counts.drop(index="any").itertuples()
    return [
        f"Examinees {DISCORDS[str(kind)]}: {count:,} ({share:.1%})." for kind, count, share in rows if count
    ]
