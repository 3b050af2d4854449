"""`run_study`: from a study file to a folder of results."""

from dataclasses import dataclass, replace
from pathlib import Path

from cogdiag.calibration.result import Fit
from cogdiag.calibration.summary import title
from cogdiag.data.output import write_table
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.responses import Responses
from cogdiag.data.tables import FilePath
from cogdiag.display import Text, page, section
from cogdiag.errors import DataError, listing
from cogdiag.feedback.agreement import level_agreement
from cogdiag.feedback.descriptors import Descriptors, read_descriptors
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.model.levels import Levels
from cogdiag.model.model import Model, load
from cogdiag.report.folders import MANIFEST
from cogdiag.report.technical import TechnicalReport, technical_report
from cogdiag.selection.comparison import Comparison
from cogdiag.standards.standard import Standard
from cogdiag.study import delivery
from cogdiag.study.calibration import calibrate, standard_errors
from cogdiag.study.cuts import needs_model, set_cuts
from cogdiag.study.delivery import Progress, part_of
from cogdiag.study.manifest import hash_inputs, input_files, write_json, write_manifest
from cogdiag.study.outputs import (
    DESCRIPTORS,
    MODEL,
    TABLES,
    TECHNICAL,
    discordant_name,
    output_names,
    results_folder,
)
from cogdiag.study.settings import FeedbackSection, Settings, read_settings, study_file


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A finished study. `run_study` returns it, after it has written it all."""

    out: Path
    """The folder of results."""
    fit: Fit
    """Of the model in use."""
    comparison: Comparison | None
    """If the study has a section [compare]."""
    standard: Standard | None
    """The panel, if there is one: the result of `angoff`, `bookmark` or `profile_cuts`."""
    diagnosis: Diagnosis
    """The examinees' scores and feedback."""
    report: TechnicalReport
    """The findings and the tables."""
    outputs: list[str]
    """The names of what was written to `out`."""

    @property
    def model(self) -> Model:
        """With its levels, if the study has any."""
        return self.diagnosis.model

    def summary(self) -> Text:
        """The main results, the findings, and what was written."""
        return page(repr(self.report), section(f"Written to {self.out}", [listing(self.outputs, 20)]))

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

    Returns
    -------
    Study
        The fit, the panel, the diagnosis and the technical report.
    """
    file = study_file(study)
    settings = read_settings(file, encoding)
    target = file.parent / "results" if out is None else Path(out).expanduser()
    files, names = input_files(settings, file), output_names(settings)
    with results_folder(target, names, [*files.values()]) as folder:
        inputs = hash_inputs(files, target)
        saved = load(settings.model.saved) if settings.model.saved else None
        source = saved.specification.q if saved else settings.data.qmatrix
        q = read_qmatrix(
            source, partial_credit=settings.data.partial_credit, encoding=settings.data.encoding or encoding
        )
        delivery.check_options(settings, q.skills)
        se, responses = standard_errors(settings, delivery.read_examinees(settings, q, threads))
        q = replace(q, items=responses.items, named=True)
        # Whatever needs no model comes first, so that a fault in it is found before the long work.
        levels, standard = (None, None) if needs_model(settings) else set_cuts(settings, q)
        descriptors = _descriptors(settings, q, levels)
        if levels and not settings.scoring.blanks:
            _refuse_blanks(levels, responses)

        result, comparison = calibrate(settings, responses, q, saved, threads, part_of(progress, 0.05, 0.4))
        if needs_model(settings):
            levels, standard = set_cuts(settings, q, result.model)
        model = result.model.with_levels(levels or result.model.levels)
        diagnosis = delivery.diagnose_all(settings, model, responses, descriptors, threads)
        report = technical_report(
            result,
            comparison=comparison,
            levels=standard or model.levels,
            se=se,
            n_earlier=settings.model.n_earlier,
            reliability=settings.levels.reliability,
            title=settings.title,
            notes=_wording_notes(descriptors),
            **settings.scoring.given("format"),
        )
        part_of(progress, 0.4, 0.5)(1)

        model.save(folder / MODEL)
        if DESCRIPTORS in names:
            write_json(descriptors, folder / DESCRIPTORS)
        _write_report(settings, report, folder)
        if (diagnosis.level_codes >= 0).any():
            discordant = level_agreement(diagnosis.scores).discordant
            delivery.write_examinees(discordant, folder / discordant_name(settings), threads)
        delivery.deliver(settings, diagnosis, folder, threads, part_of(progress, 0.6, 1))
        write_manifest(folder, target, settings, inputs, title(model))
        written = [name for name in (*names, MANIFEST) if (folder / name).exists()]
    return Study(target, result, comparison, standard, diagnosis, report, written)


def _descriptors(settings: Settings, q: QMatrix, levels: Levels | None) -> Descriptors:
    """The descriptors, checked against the skills and the levels."""
    feedback = settings.feedback or FeedbackSection()
    descriptors = read_descriptors(feedback.descriptors, encoding=feedback.encoding or "utf-8")
    descriptors.for_test(q.skills, levels.names if levels else ())
    return descriptors


def _refuse_blanks(levels: Levels, responses: Responses) -> None:
    try:
        levels.totals(responses)
    except DataError as error:
        raise DataError(f"{error} In the study file, the key blanks goes under [scoring].") from None


def _wording_notes(descriptors: Descriptors) -> list[str]:
    if not (phrases := descriptors.untranslated):
        return []
    return [f"These phrases are still in English; set them under [wording]: {listing(phrases, 60)}."]


def _write_report(settings: Settings, report: TechnicalReport, folder: Path) -> None:
    report.save(folder / TECHNICAL, templates=settings.reports.templates if settings.reports else None)
    (folder / TABLES).mkdir()
    for name, table in report.tables.items():
        write_table(table, folder / TABLES / f"{name}.csv")
