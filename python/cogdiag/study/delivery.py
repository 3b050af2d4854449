"""The last part of a study, which new examinees get too: scores, feedback and reports."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cogdiag.data.names import fold
from cogdiag.data.output import write_table
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import Responses, read_responses
from cogdiag.errors import DataError
from cogdiag.feedback.descriptors import Descriptors
from cogdiag.feedback.diagnosis import Diagnosis, check_view, diagnose
from cogdiag.model.model import Model
from cogdiag.model.scoring import thresholds_for
from cogdiag.report.content import match_carried
from cogdiag.report.folders import MANIFEST, publishing, refuse_clashes
from cogdiag.report.pages import write_reports
from cogdiag.report.pdf import require_typst
from cogdiag.report.summaries import write_summaries
from cogdiag.report.templating import template_folders
from cogdiag.study.manifest import read_manifest
from cogdiag.study.settings import FeedbackSection, ReportsSection, Settings, as_list

Progress: TypeAlias = Callable[[float], object]

MODEL, DESCRIPTORS, TABLES, TECHNICAL = "model.json", "descriptors.json", "tables", "technical-report.html"


def part_of(progress: Progress | None, start: float, end: float) -> Progress:
    """The progress of one stage, as a share of the whole."""
    return lambda share: progress and progress(start + (end - start) * share)


def delivered_names(settings: Settings) -> dict[str, str]:
    """The name of each output that `deliver` will write."""
    archive = ".zip" if settings.reports and settings.reports.archive else ""
    names = {
        "scores": f"scores.{settings.scoring.format}",
        "feedback": settings.feedback and f"feedback.{settings.scoring.format}",
        "reports": settings.reports and f"reports{archive}",
        "summaries": settings.summaries and f"summaries{archive}",
    }
    return {key: name for key, name in names.items() if name}


def output_names(settings: Settings) -> list[str]:
    described = [DESCRIPTORS] if settings.feedback and settings.feedback.descriptors else []
    return [TECHNICAL, *delivered_names(settings).values(), MODEL, *described, TABLES]


def check_folder(out: Path, names: Sequence[str], inputs: Sequence[Path]) -> list[str]:
    """Refuse a folder in which these outputs would do harm. Give the earlier results that they supersede."""
    earlier = manifest.outputs if (manifest := read_manifest(out)) else []
    refuse_clashes(out, [*names, MANIFEST], earlier)
    for file in inputs:
        if any(file.resolve().is_relative_to(out.resolve() / name) for name in earlier):
            raise DataError(f"{file} is an input, and one of the results in {out}. Choose another folder.")
    return earlier


@contextmanager
def results_folder(out: Path, names: Sequence[str], inputs: Sequence[Path]) -> Iterator[Path]:
    with publishing(out, check_folder(out, names, inputs)) as folder:
        yield folder


def check_options(settings: Settings, skills: Sequence[str]) -> None:
    """Refuse now what would otherwise fail after the long work."""
    feedback, scoring = settings.feedback or FeedbackSection(), settings.scoring
    check_view(feedback.view, feedback.undecided, thresholds_for(skills, scoring.rule, scoring.threshold))
    if reports := settings.reports:
        template_folders(reports.templates)
        if "pdf" in reports.format:
            require_typst()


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
        write_table(table.rename_axis("id"), path, threads=threads)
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
        shown = match_carried(as_list(settings.data.carry), diagnosis.carried, "carry")
        options: dict[str, Any] = {"details": shown, **reports.given("archive")}
        write_reports(
            diagnosis,
            folder / names["reports"],
            threads=threads,
            progress=part_of(progress, 0.1, 1),
            **options,
        )
