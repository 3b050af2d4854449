"""The technical report's chapters on the levels (Min & He, 2022)."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cogdiag.arrays import Floats
from cogdiag.calibration.result import Fit
from cogdiag.errors import listing
from cogdiag.feedback.agreement import DISCORDS, describe_discords, describe_falls, level_agreement
from cogdiag.model.form import Blanks
from cogdiag.model.levels import Levels
from cogdiag.report.exhibits import Chapter
from cogdiag.report.level_plots import plot_mastery_by_level, plot_panelist_fit, plot_scores
from cogdiag.standards.classification.methods import livingston_lewis
from cogdiag.standards.panel.cuts import Panel, Screening
from cogdiag.standards.standard import Standard

LEAST_LEVEL_ACCURACY = 0.7
LEAST_LEVEL_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Placed:
    """The examinees of a fit, with their levels."""

    fit: Fit
    levels: Levels
    scores: pd.DataFrame
    blanks: Blanks | None

    @property
    def weights(self) -> Floats | None:
        """Scaled so that they sum to the number of examinees."""
        weights = self.fit.evidence.examinees.weights
        return None if weights is None else weights / weights.mean()

    @cached_property
    def totals(self) -> "pd.Series[float]":
        return self.levels.totals(self.fit.responses, blanks=self.blanks)


def panel(standard: Standard, placed: Placed) -> Chapter:
    chapter = Chapter("The panel and its cuts")
    if isinstance(standard, Panel) and placed.totals.notna().any():
        standard = standard.with_difficulty(
            placed.fit.responses, weights=placed.weights, blanks=placed.blanks
        )
    tables = standard.tables
    chapter.table("cuts", cuts := tables.pop("cuts"), standard.description, *standard.notes)
    if len(rounds := tables.pop("rounds", cuts)) > len(cuts):
        chapter.table("panel_rounds", rounds)
    if isinstance(standard, Panel):
        chapter.table("panel_agreement", tables.pop("agreement"))
        with chapter.attempt("panelist_fit"):
            _screening(chapter, standard.screening or standard.screen(), standard)
    chapter.appendix |= {f"panel_{name}": table for name, table in tables.items()}
    return chapter


def _screening(chapter: Chapter, screening: Screening, used: Panel) -> None:
    chapter.table("panelist_fit", screening.panelists, *screening.rasch.notes)
    chapter.figure("panelist_fit_figure", lambda: plot_panelist_fit(screening))
    chapter.table("facet_separation", screening.rasch.separation())
    chapter.appendix |= {f"facet_{name}": screening.rasch.facets[name] for name in ("item", "level")}
    if screening.flagged:
        chapter.table("cuts_after_screening", screening.cuts)
        removed = set(screening.flagged) <= set(used.dropped)
        outcome = "The cuts leave them out." if removed else "The cuts still include their ratings."
        chapter.find("panelist_fit", [f"Erratic panelists: {listing(screening.flagged, 20)}. {outcome}"])


def levels(placed: Placed, reliability: float | None) -> Chapter:
    chapter, standard = Chapter("Levels and their reliability"), placed.levels
    if without := int((placed.totals.isna() & (placed.scores["answered"] > 0)).sum()):
        chapter.find(
            "levels", [f"Examinees with no level, as they were not given the whole form: {without:,}."]
        )
    if unrated := [item for item in placed.fit.responses.chains if item not in standard.items]:
        chapter.find(
            "levels", [f"The cuts were set without {listing(unrated)}, so levels do not count them."]
        )
    with chapter.attempt("levels"):
        shares = standard.shares(placed.totals, weights=placed.weights)
        chapter.table("levels", shares)
        chapter.figure("scores_figure", lambda: plot_scores(placed.totals, standard, weights=placed.weights))
        listed = (f"{row.Index} from {row.from_score:g} ({row.share:.0%})" for row in shares.itertuples())
        chapter.overview.append(f"Levels: {listing(listed, 12)}.")
        rare = shares["share"][shares["share"] < LEAST_LEVEL_SHARE]
        chapter.find(
            "levels", (f"Level {name} holds only {share:.1%} of examinees." for name, share in rare.items())
        )
    with chapter.attempt("level_reliability"):
        result = livingston_lewis(
            placed.fit.responses,
            standard,
            reliability=reliability,
            weights=placed.weights,
            blanks=placed.blanks,
        )
        overall = result.overall.to_frame().T.assign(score_reliability=result.reliability)
        chapter.table("level_reliability", overall, result.description, *result.notes)
        chapter.table("level_reliability_by_level", result.levels)
        chapter.table("level_reliability_by_cut", result.cuts)
        chapter.table("level_accuracy", result.accuracy_table, labelled=True)
        chapter.table("level_consistency", result.consistency_table, labelled=True)
        chapter.overview.append(
            f"Levels have accuracy {result.accuracy:.2f}, consistency {result.consistency:.2f} and kappa "
            f"{result.kappa:.2f}."
        )
        if result.accuracy < LEAST_LEVEL_ACCURACY:
            advice = "Fewer levels or a longer test would raise that."
            chapter.find(
                "level_reliability",
                [f"Only {result.accuracy:.0%} of examinees are at their true level. {advice}"],
            )
    return chapter


def agreement(placed: Placed) -> Chapter:
    chapter = Chapter("Levels against profiles")
    with chapter.attempt("level_by_profile"):
        result = level_agreement(placed.scores, weights=placed.weights)
        empty = f"Nobody has {listing(result.empty_profiles, 16)}." if result.empty_profiles else ""
        chapter.table("level_by_profile", result.profiles.T, empty, labelled=True)
        chapter.table("mastery_by_level", result.mastery, labelled=True)
        chapter.figure("mastery_by_level_figure", lambda: plot_mastery_by_level(result))
        chapter.table("discordant_counts", result.counts.rename(index=DISCORDS))
        chapter.find("mastery_by_level", describe_falls(result.not_rising))
        chapter.find("discordant_counts", describe_discords(result.counts))
    return chapter
