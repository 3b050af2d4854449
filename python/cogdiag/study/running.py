"""`run_study`: from a study file to a folder of results."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cogdiag.calibration.fitting import evaluate, fit
from cogdiag.calibration.result import Fit
from cogdiag.calibration.summary import title
from cogdiag.data.output import write_table
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.responses import Responses
from cogdiag.data.tables import FilePath
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, listing
from cogdiag.feedback.descriptors import Descriptors, read_descriptors
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.model.items import canonical_name
from cogdiag.model.model import Model, load
from cogdiag.report.folders import MANIFEST
from cogdiag.report.technical import TechnicalReport, technical_report
from cogdiag.selection.comparison import Comparison, compare
from cogdiag.study import delivery
from cogdiag.study.cuts import Cuts, needs_model, set_cuts
from cogdiag.study.delivery import DESCRIPTORS, MODEL, TABLES, TECHNICAL, Progress, part_of
from cogdiag.study.manifest import hash_inputs, input_files, write_json, write_manifest
from cogdiag.study.settings import FeedbackSection, Settings, read_settings, study_file


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `run_study` returns, after it has written it all to `out`."""

    out: Path
    fit: Fit
    comparison: Comparison | None
    diagnosis: Diagnosis
    report: TechnicalReport
    outputs: list[str]

    @property
    def model(self) -> Model:
        """With its levels, if the study has any."""
        return self.diagnosis.model

    def summary(self) -> Text:
        return page(
            section(self.report.title, self.report.overview),
            section("Needs attention", [finding.text for finding in self.report.findings]),
            section(f"Written to {self.out}", [listing(self.outputs, 20)]),
        )

    def __repr__(self) -> str:
        return str(self.summary())


def run_study(
    study: FilePath,
    out: FilePath | None = None,
    *,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Read, compare, choose, set cuts, check reliability, score, and write feedback and reports.

    Parameters
    ----------
    study
        A study file, such as `init_study` writes.
    out
        The folder for the results; by default "results" beside the study file. They appear all at once, when
        the run has succeeded. Those of an earlier run move into its subfolder "earlier".
    encoding
        Of the study file, and of the text files for which it gives none.
    threads
        By default, all usable cores.
    progress
        Called now and then with the share of the work done, from 0 to 1.
    """
    file = study_file(study)
    settings = read_settings(file, encoding)
    target = file.parent / "results" if out is None else Path(out).expanduser()
    files, names = input_files(settings, file), delivery.output_names(settings)
    with delivery.results_folder(target, names, [*files.values()]) as folder:
        inputs = hash_inputs(files, target)
        saved = load(settings.model.saved) if settings.model.saved else None
        source = saved.specification.q if saved else settings.data.qmatrix
        q = read_qmatrix(
            source, partial_credit=settings.data.partial_credit, encoding=settings.data.encoding or encoding
        )
        delivery.check_options(settings, q.skills)
        responses = delivery.read_examinees(settings, q, threads)
        q = replace(q, items=responses.items, named=True)
        # Whatever needs no model comes first, so that a fault in it is found before the long work.
        cuts = Cuts() if needs_model(settings) else set_cuts(settings, q)
        descriptors = _descriptors(settings, q, cuts, responses)

        result, comparison = _calibrate(settings, responses, q, saved, threads, part_of(progress, 0.05, 0.4))
        cuts = set_cuts(settings, q, result.model) if needs_model(settings) else cuts
        model = result.model.with_levels(cuts.levels or result.model.levels)
        diagnosis = delivery.diagnose_all(settings, model, responses, descriptors, threads)
        report = technical_report(
            result,
            comparison=comparison,
            levels=cuts.standard or model.levels,
            screening=cuts.screening,
            reliability=settings.levels.reliability,
            title=settings.title,
            notes=_wording_notes(descriptors),
            **settings.scoring.given("format"),
        )
        part_of(progress, 0.4, 0.5)(1)

        model.save(folder / MODEL)
        if DESCRIPTORS in names:
            write_json(descriptors, folder / DESCRIPTORS)
        _write_report(settings, report, folder, threads)
        delivery.deliver(settings, diagnosis, folder, threads, part_of(progress, 0.6, 1))
        write_manifest(folder, target, settings, inputs, title(model))
    return Study(target, result, comparison, diagnosis, report, [*names, MANIFEST])


def _descriptors(settings: Settings, q: QMatrix, cuts: Cuts, responses: Responses) -> Descriptors:
    """The descriptors, checked against the skills and the levels, as the responses' blanks are too."""
    feedback = settings.feedback or FeedbackSection()
    descriptors = read_descriptors(feedback.descriptors, encoding=feedback.encoding or "utf-8")
    descriptors.for_test(q.skills, cuts.levels.names if cuts.levels else ())
    if cuts.levels and not settings.scoring.blanks:
        gaps = np.flatnonzero(responses.counts[0] < len(q.chains))
        try:
            cuts.levels.totals(responses.take(gaps))
        except DataError as error:
            raise DataError(f"{error} In the study file, the key blanks goes under [scoring].") from None
    return descriptors


def _wording_notes(descriptors: Descriptors) -> list[str]:
    if not (phrases := descriptors.untranslated):
        return []
    return [f"These phrases are still in English; set them under [wording]: {listing(phrases, 60)}."]


def _calibrate(
    settings: Settings,
    responses: Responses,
    q: QMatrix,
    saved: Model | None,
    threads: int | None,
    progress: Progress,
) -> tuple[Fit, Comparison | None]:
    options: dict[str, Any] = {**settings.model.given("name", "saved", "link"), "threads": threads}
    if saved:
        return evaluate(saved, responses, **options), None
    if "anchors" in options:
        options["anchors"] = load(options["anchors"])
    options |= {"seed": settings.seed, "progress": progress}
    name, link = settings.model.name, settings.model.link
    if settings.compare is None:
        return fit(responses, q, name or "gdina", link=link, **options), None
    comparison = compare(responses, q, **settings.compare.given(), **options)
    name = name or comparison.recommended
    if isinstance(name, str) and canonical_name(name) in comparison.fits and not link:
        return comparison.fits[canonical_name(name)], comparison
    return fit(responses, q, name, link=link, **options), comparison


def _write_report(settings: Settings, report: TechnicalReport, folder: Path, threads: int | None) -> None:
    report.save(folder / TECHNICAL, templates=settings.reports.templates if settings.reports else None)
    (folder / TABLES).mkdir()
    for name, table in report.tables.items():
        if table.index.name == "id":
            delivery.write_examinees(table, folder / TABLES / f"{name}.{settings.scoring.format}", threads)
        else:
            write_table(table, folder / TABLES / f"{name}.csv")
