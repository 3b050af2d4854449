"""Raw cuts from judgements of skill profiles. The idea is Skaggs, Hein and Wilkins's; the rule is our own."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, Indices
from cogdiag.display import counted, section
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.model.form import Form
from cogdiag.model.levels import Levels
from cogdiag.model.model import Model
from cogdiag.standards.policy import judgements_up_to, levels_from
from cogdiag.standards.sheet import Sheet, Table
from cogdiag.standards.standard import Standard

Unjudged = Literal["error", "skip"]

_NEGLIGIBLE = 1e-3  # of examinees


@dataclass(frozen=True, repr=False, eq=False)
class ProfileCuts(Standard):
    """The cuts that best reproduce a panel's judgements of skill profiles.

    Attributes
    ----------
    cuts
        By level: raw and cut (the same whole score), se (from the panelists' own cuts), and the share of
        examinees on whom the cut and a random panelist disagree.
    levels
        The `Levels` that the cuts mark.
    profiles
        By profile: its proportion, its mean score, the level that a majority gives it at least, and the
        share of the panel that puts it at or above each level.
    panelists
        Each panelist's own cuts.
    reversals
        Pairs of profiles in which a panelist gave the one with more skills the lower level.
    distributions
        The chance of each raw score (columns) in each profile.
    """

    TABLES = ("cuts", "profiles", "panelists", "reversals")

    cuts: pd.DataFrame
    levels: Levels
    profiles: pd.DataFrame
    panelists: pd.DataFrame
    reversals: pd.DataFrame
    distributions: pd.DataFrame
    round: int
    notes: tuple[str, ...]

    @property
    def description(self) -> str:
        """The method, in words."""
        return (
            f"Profile judgements, round {self.round}: {counted(len(self.panelists), 'panelist')}.\n"
            "Each cut is the score that disagrees least with the panel. "
            "The rule is cogdiag's own, after Skaggs et al."
        )

    def _evidence(self) -> str:
        return section("Profiles", self.profiles)


def profile_cuts(
    judgements: Table,
    model: Model,
    *,
    levels: Sequence[Hashable] | None = None,
    round: int | None = None,
    drop: Iterable[Hashable] = (),
    unjudged: Unjudged = "error",
    encoding: str = "utf-8",
) -> ProfileCuts:
    """Raw cuts from the levels that panelists give to skill profiles.

    This is cogdiag's own rule, after Skaggs, Hein and Wilkins (2016), and not their formula: each cut is the
    score at which the fewest examinees land on the other side from where the panel put their profile.

    Parameters
    ----------
    judgements
        Columns ``panelist``, ``profile`` (such as "101") and ``level``, with ``round`` if there are several.
    model
        The calibrated model of the form, which gives each profile's proportion and score distribution.
    levels
        All the levels from low to high. By default they are ordered by the mean score of their profiles.
    round, drop, encoding
        As for `angoff`.
    unjudged
        Profiles that nobody judged are an error if they hold over 0.1% of examinees. ``"skip"`` omits them.

    Returns
    -------
    ProfileCuts
        The cuts and the levels, with the panel's level for each profile.
    """
    require_choice("unjudged", unjudged, get_args(Unjudged))
    sheet, rounds = judgements_up_to(Sheet.read(judgements, "judgements", encoding), round, drop)
    last = int(rounds.max())
    sheet = sheet.keep(rounds == last)
    sheet, profile, judged, notes = _read_profiles(sheet, model.profile_proportions.index)
    panelist, names = sheet.labels(sheet.column("panelist"))
    sheet.refuse_repeats([panelist, profile], "judgement", "Remove one, or add a column 'round'.")
    form = Form.of(model.top_scores.index, model.top_scores)
    by_item = np.split(model.score_probabilities()[judged].to_numpy(), np.cumsum(model.top_scores + 1)[:-1])
    distributions, proportions = score_distributions(by_item), model.profile_proportions[judged].to_numpy()
    mean_score = distributions @ np.arange(distributions.shape[1])
    level, level_names = _read_levels(sheet, levels, mean_score[profile])

    grid = np.full((len(names), len(judged)), -1)
    grid[panelist, profile] = level
    if len(gaps := np.argwhere(grid < 0)):
        raise DataError(
            f"Panelist {str(names[gaps[0, 0]])!r} has no judgement of profile {judged[gaps[0, 1]]!r} "
            f"in round {last}. Add it, or drop the panelist."
        )
    notes += _coverage(model.profile_proportions.drop(judged), unjudged)

    rated = pd.Index(level_names[1:], name="level")
    passes = grid[:, None, :] > np.arange(len(rated))[:, None]  # panelists by levels by profiles
    own = _disagreement(passes, proportions, distributions)
    panelists = pd.DataFrame(own.argmin(axis=-1), names.rename("panelist"), rated)
    pooled = own.mean(axis=0)
    cut = pooled.argmin(axis=-1)
    cuts = pd.DataFrame(
        {"raw": cut.astype(float), "se": panelists.sem(), "cut": cut, "disagreement": pooled.min(axis=-1)},
        rated,
    )
    votes = passes.mean(axis=0)
    majority = pd.Categorical.from_codes((votes > 0.5).sum(axis=0), pd.Index(level_names), ordered=True)
    profiles = pd.DataFrame({"proportion": proportions, "mean_score": mean_score, "level": majority}, judged)
    profiles[[f"at_least_{name}" for name in rated]] = votes.T
    if len(reversals := _reversals(grid, names, judged, level_names)):
        notes.append(f"More skills got a lower level in {counted(len(reversals), 'pair')} of judgements.")
    return ProfileCuts(
        cuts=cuts,
        levels=levels_from(cuts, level_names[0], form),
        profiles=profiles,
        panelists=panelists,
        reversals=reversals,
        distributions=pd.DataFrame(distributions, judged).rename_axis(columns="score"),
        round=last,
        notes=tuple(notes),
    )


def score_distributions(items: Sequence[Floats]) -> Floats:
    """Profiles by raw scores, from each item's scores by profiles (the Lord-Wingersky recursion)."""
    chances: Any = np.zeros((sum(map(len, items)) - len(items) + 1, items[0].shape[1]))
    chances[0] = 1
    for item in items:
        chances = sum(np.roll(chances, score, axis=0) * chance for score, chance in enumerate(item))
    return np.asarray(chances.T)


def _disagreement(passes: Any, proportions: Any, distributions: Floats) -> Floats:
    """The share of examinees on the wrong side of each cut, from 0 (all pass) to one above the top score."""
    below = np.pad(distributions.cumsum(axis=1), ((0, 0), (1, 0)))
    shares = proportions / proportions.sum()
    return np.asarray((passes * shares) @ below + (~passes * shares) @ (1 - below))


def _read_profiles(sheet: Sheet, known: "pd.Index[str]") -> tuple[Sheet, Indices, "pd.Index[str]", list[str]]:
    """The rows whose profile the model permits, with their codes and profiles; and a note of the others."""
    column, n_skills = sheet.column("profile"), len(known[0])
    codes, labels = sheet.labels(column)
    spelt = labels.astype(str).str.zfill(n_skills)  # A spreadsheet or read_csv takes 011 for the number 11.
    valid, places = np.asarray(spelt.str.fullmatch(f"[01]{{{n_skills}}}")), known.get_indexer(spelt)
    sheet.refuse(
        column,
        ~valid[codes] | (places < 0).all(),
        f"Give one of the model's profiles, such as {known[-1]!r}, first skill first.",
    )
    permitted, forbidden = places[codes] >= 0, listing(spelt[places < 0])
    used, profile = np.unique(places[codes][permitted], return_inverse=True)
    notes = [f"The model forbids {forbidden}, so those judgements do not count."] if forbidden else []
    return sheet.keep(permitted), profile, known[used].rename("profile"), notes


def _read_levels(
    sheet: Sheet, levels: Sequence[Hashable] | None, mean_score: Floats
) -> tuple[Indices, list[str]]:
    column = sheet.column("level")
    codes, labels = sheet.labels(column)
    if levels is None:
        levels = labels[np.argsort(np.bincount(codes, mean_score) / np.bincount(codes))].tolist()
    names = [str(level) for level in levels]
    if len(set(names)) < max(len(names), 2):
        raise DataError(f"The levels are {listing(names)}; a cut needs two or more, each named once.")
    level = pd.Index(names).get_indexer(labels.astype(str))[codes]
    sheet.refuse(column, level < 0, f"The levels are {listing(names)}.")
    return level, names


def _coverage(left_out: "pd.Series[float]", unjudged: Unjudged) -> list[str]:
    if left_out.empty:
        return []
    commonest = left_out.sort_values(ascending=False).index
    note = f"Nobody judged {listing(commonest)}: {left_out.sum():.1%} of examinees."
    if unjudged == "error" and left_out.sum() > _NEGLIGIBLE:
        raise DataError(f"{note} Add those judgements, or set unjudged to 'skip'.")
    return [note]


def _reversals(
    grid: Indices, panelists: "pd.Index[Any]", profiles: "pd.Index[str]", names: list[str]
) -> pd.DataFrame:
    skills = np.array([[digit == "1" for digit in profile] for profile in profiles], dtype=float)
    fewer, more = np.nonzero(skills @ (1 - skills).T == 0)
    who, pair = np.nonzero(grid[:, more] < grid[:, fewer])
    fewer, more, levels = fewer[pair], more[pair], np.array(names)
    columns = {
        "panelist": panelists[who],
        "profile": profiles[more],
        "level": levels[grid[who, more]],
        "lesser_profile": profiles[fewer],
        "lesser_profile_level": levels[grid[who, fewer]],
    }
    return pd.DataFrame(columns)
