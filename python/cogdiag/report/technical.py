"""The technical report: the evidence on a test's diagnosis and its levels, in one HTML file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cogdiag._core import __version__
from cogdiag.calibration.result import Errors, Fit
from cogdiag.data.output import replacing
from cogdiag.data.tables import FilePath
from cogdiag.display import page, section
from cogdiag.errors import DataError
from cogdiag.model.form import Blanks
from cogdiag.model.levels import Levels
from cogdiag.model.scoring import Rule, Threshold
from cogdiag.report import design_chapters, level_chapters, model_chapters
from cogdiag.report.canvas import as_image
from cogdiag.report.exhibits import Chapter, Exhibit, Finding
from cogdiag.report.printing import printed
from cogdiag.report.templating import html_template
from cogdiag.selection.comparison import Comparison
from cogdiag.standards.standard import Standard


def technical_report(
    fit: Fit | Comparison,
    *,
    comparison: Comparison | None = None,
    levels: Standard | Levels | None = None,
    se: Errors = "opg_complete",
    n_earlier: float | None = None,
    reliability: float | None = None,
    rule: Rule = "eap",
    threshold: Threshold = 0.5,
    blanks: Blanks | None = None,
    title: str = "Technical report",
    notes: Sequence[str] = (),
) -> "TechnicalReport":
    """Gather the tables, figures and findings on a fit and its levels. `save` writes them as one page.

    Parameters
    ----------
    fit
        The model in use. A comparison stands for its recommended fit.
    comparison
        The models that it was chosen from.
    levels
        The result of `angoff`, `bookmark` or `profile_cuts`, or fixed `Levels`. By default, the model's own.
    se
        How standard errors are had, as for `Fit.item_parameters`; for a survey, its `Replicates`.
    n_earlier
        With anchors, how many examinees they were calibrated on, which `drift` needs to test them.
    reliability
        Of the total score. By default, coefficient alpha.
    rule, threshold, blanks
        As for `Model.score`.
    title, notes
        The heading, and sentences of your own to add to the findings.

    Returns
    -------
    TechnicalReport
        It prints its main results and its findings.
    """
    if isinstance(fit, Comparison):
        comparison, fit = fit, fit.fits[fit.recommended]
    if not isinstance(fit, Fit):
        raise DataError(f"A technical report needs the result of fit, evaluate or compare, not {fit!r:.60}.")
    standard = levels if isinstance(levels, Standard) else None
    model = fit.model.with_levels(
        (levels.levels if isinstance(levels, Standard) else levels) or fit.model.levels
    )
    scores = model.score(fit.responses, rule=rule, threshold=threshold, blanks=blanks)
    chapters = [
        model_chapters.data(fit),
        *([model_chapters.choice(comparison, fit)] if comparison else []),
        model_chapters.absolute_fit(fit),
        model_chapters.items(fit, se),
        model_chapters.qmatrix(fit, comparison),
        model_chapters.skills(fit, scores, rule, threshold, se),
        *([design_chapters.groups(fit, se)] if len(model.specification.groups) > 1 else []),
        *([design_chapters.anchors(fit, n_earlier)] if model.specification.anchored else []),
    ]
    if model.levels:
        examinees = level_chapters.Placed(fit, model.levels, scores, blanks)
        chapters += [
            *([level_chapters.panel(standard, examinees)] if standard else []),
            level_chapters.levels(examinees, reliability),
            level_chapters.agreement(examinees),
        ]
    return TechnicalReport(title, chapters, tuple(notes))


@dataclass(frozen=True, eq=False, repr=False)
class TechnicalReport:
    """The evidence on a fit and its levels. `technical_report` returns it."""

    title: str
    chapters: list[Chapter]
    notes: tuple[str, ...]

    @property
    def overview(self) -> list[str]:
        """The main results, in a few sentences."""
        return [line for chapter in self.chapters for line in chapter.overview]

    @property
    def findings(self) -> list[Finding]:
        """What needs attention: each one's ``text``, and as ``exhibit`` the name of its table."""
        found = [finding for chapter in self.chapters for finding in chapter.findings]
        return found + [Finding(note, "") for note in self.notes]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name, unrounded and whole. None names an examinee."""
        tables: dict[str, pd.DataFrame] = {}
        for chapter in self.chapters:
            tables |= {part.name: part.table for part in chapter.exhibits if part.table is not None}
            tables |= chapter.appendix
        return tables

    def __repr__(self) -> str:
        attention = [finding.text for finding in self.findings]
        return page(section(self.title, self.overview), section("Needs attention", attention))

    def save(self, path: FilePath, *, templates: FilePath | None = None) -> None:
        """Write one HTML file, which needs no other file and no network.

        Parameters
        ----------
        path
            The file.
        templates
            A folder whose files take the place of the built-in templates of the same names.
        """
        render = html_template("technical.html", templates, language="en", direction="ltr")
        counts = {"Table": 0, "Figure": 0}
        chapters = [(chapter.title, list(_shown(chapter.exhibits, counts))) for chapter in self.chapters]
        labels = {part["name"]: part["label"] for _, parts in chapters for part in parts}
        html = render(report=self, chapters=chapters, labels=labels, version=__version__)
        with replacing(path) as scratch:
            scratch.write_bytes(html)


def _shown(exhibits: list[Exhibit], counts: dict[str, int]) -> Iterator[dict[str, Any]]:
    for exhibit in exhibits:
        counts[kind := "Figure" if exhibit.draw else "Table"] += 1
        yield {
            "name": exhibit.name,
            "label": f"{kind} {counts[kind]}",
            "title": exhibit.title,
            "guide": exhibit.guide,
            "notes": exhibit.notes,
            "table": None if exhibit.table is None else printed(exhibit.table, exhibit.labelled),
            "image": exhibit.draw and as_image(exhibit.draw()),
        }
