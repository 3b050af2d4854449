"""The last part of a study, which new examinees get too: scores, feedback and reports."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cogdiag.data.names import fold
from cogdiag.data.output import write_table
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import Responses, read_responses
from cogdiag.errors import DataError
from cogdiag.extras import require_extra
from cogdiag.feedback.descriptors import Descriptors
from cogdiag.feedback.diagnosis import Diagnosis, check_view, diagnose
from cogdiag.model.model import Model
from cogdiag.model.scoring import thresholds_for
from cogdiag.report.pages import write_reports
from cogdiag.report.summaries import write_summaries
from cogdiag.report.templating import template_folders
from cogdiag.study.outputs import delivered_names
from cogdiag.study.settings import FeedbackSection, ReportsSection, Settings, as_list

Progress: TypeAlias = Callable[[float], object]


def part_of(progress: Progress | None, start: float, end: float) -> Progress:
    """The progress of one stage, as a share of the whole."""
    return lambda share: progress and progress(start + (end - start) * share)


def check_options(settings: Settings, skills: Sequence[str]) -> None:
    """Refuse now what would otherwise fail after the long work."""
    feedback, scoring = settings.feedback or FeedbackSection(), settings.scoring
    check_view(feedback.view, feedback.undecided, thresholds_for(skills, scoring.rule, scoring.threshold))
    if reports := settings.reports:
        template_folders(reports.templates)
        if "pdf" in reports.format:
            require_extra("pdf", "A PDF report")


def read_examinees(settings: Settings, q: QMatrix, threads: int | None) -> Responses:
    """The responses, with every column that another section names carried too."""
    reports = settings.reports or ReportsSection()
    named = [
        *as_list(settings.data.carry),
        reports.name,
        *(reports.details or ()),
        *(as_list(settings.summaries.by) if settings.summaries else ()),
        settings.model.weights,
        settings.model.groups,
        *(settings.model.replicates.columns if settings.model.replicates else ()),
    ]
    carry: dict[str, str] = {}
    for name in filter(None, named):
        carry.setdefault(fold(name), name)
    options = settings.data.given("responses", "qmatrix", "carry")
    return read_responses(settings.data.responses, q, carry=[*carry.values()], threads=threads, **options)


def diagnose_all(
    settings: Settings, model: Model, responses: Responses, descriptors: Descriptors, threads: int | None
) -> Diagnosis:
    options = (settings.feedback or FeedbackSection()).given("descriptors", "encoding")
    return diagnose(
        model, responses, descriptors, threads=threads, **options, **settings.scoring.given("format")
    )


def write_examinees(table: pd.DataFrame, path: Path, threads: int | None) -> None:
    try:
        write_table(table.rename_axis("id"), path, rounded=True, threads=threads)
    except DataError as error:
        raise DataError(f"{error} In a study, the key format under [scoring] sets the file type.") from None


def deliver(
    settings: Settings, diagnosis: Diagnosis, folder: Path, threads: int | None, progress: Progress | None
) -> None:
    names, reports = delivered_names(settings), settings.reports or ReportsSection()
    write_examinees(diagnosis.scores, folder / names["scores"], threads)
    if settings.feedback:
        write_examinees(diagnosis.to_frame(), folder / names["feedback"], threads)
    if settings.summaries:
        write_summaries(
            diagnosis,
            folder / names["summaries"],
            by=as_list(settings.summaries.by),
            name=reports.name,
            templates=reports.templates,
            progress=part_of(progress, 0, 0.1),
        )
    if settings.reports:
        # Columns that were carried only for the model, such as weights and groups, stay off the pages.
        options: dict[str, Any] = {"details": as_list(settings.data.carry), **reports.given("archive")}
        write_reports(
            diagnosis,
            folder / names["reports"],
            threads=threads,
            progress=part_of(progress, 0.1, 1),
            **options,
        )
