"""New examinees' levels, feedback and reports, from saved files and with no refit."""

from pathlib import Path
from typing import Any

import msgspec

from cogdiag.calibration.summary import title
from cogdiag.data.names import fold
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.feedback.descriptors import Descriptors, read_descriptors
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.feedback.tomlfile import read_text
from cogdiag.model.model import load
from cogdiag.study import delivery
from cogdiag.study.delivery import Progress
from cogdiag.study.manifest import hash_inputs, input_files, read_manifest, write_manifest
from cogdiag.study.outputs import DESCRIPTORS, MODEL, delivered_names, results_folder
from cogdiag.study.settings import (
    DataSection,
    FeedbackSection,
    ReportsSection,
    ScoringSection,
    Settings,
    SummariesSection,
    as_list,
    parse_settings,
)

_OTHER_COLUMNS = (
    " The study carried it. Say which columns this file has with --carry, or none with --carry ''."
)
# Where each keyword goes. A key that two sections have belongs to the later.
_HOMES = {
    key: section
    for section, keys in {
        "scoring": ScoringSection,
        "feedback": FeedbackSection,
        "data": DataSection,
        "reports": ReportsSection,
        "summaries": SummariesSection,
    }.items()
    for key in keys.__struct_fields__
    if key not in ("responses", "qmatrix")
}


def report_examinees(
    saved: FilePath,
    responses: FilePath,
    out: FilePath,
    *,
    threads: int | None = None,
    pages: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> Diagnosis:
    """Give new examinees their scores, levels, feedback and reports. Nothing is fitted.

    Parameters
    ----------
    saved
        A study's folder of results, whose model, descriptors and options are used again; or a model file.
    responses
        The new examinees' file.
    out
        The folder to write to, as for `run_study`.
    threads, progress
        As for `run_study`.
    pages
        False writes the scores and the feedback alone.
    options
        Keys of a study file's [data], [scoring], [feedback], [reports] and [summaries], in place of the saved
        ones. `format` is that of the reports, and `file_type` that of the scores and feedback.

    Returns
    -------
    Diagnosis
        What has been written.
    """
    settings, target = _settings(Path(saved).expanduser(), responses, options), Path(out).expanduser()
    if not pages:
        settings = msgspec.structs.replace(settings, reports=None, summaries=None)
    files, names = input_files(settings), [*delivered_names(settings).values()]
    with results_folder(target, names, [*files.values()]) as folder:
        inputs = hash_inputs(files, target)
        model = load(str(settings.model.saved))
        delivery.check_options(settings, model.skills)
        try:
            examinees = delivery.read_examinees(settings, model.specification.q, threads)
        except DataError as error:
            inherited = Path(saved).is_dir() and "carry" not in options and "There is no column" in str(error)
            raise DataError(f"{error}{_OTHER_COLUMNS if inherited else ''}") from None
        descriptors = _descriptors(settings.feedback)
        diagnosis = delivery.diagnose_all(settings, model, examinees, descriptors, threads)
        delivery.deliver(settings, diagnosis, folder, threads, progress)
        write_manifest(folder, target, settings, inputs, title(model))
    return diagnosis


def _settings(saved: Path, responses: FilePath, options: dict[str, Any]) -> Settings:
    if not saved.exists():
        raise DataError(f"There is no {saved}. Give a study's folder of results, or a model file.")
    content: dict[str, Any] = _saved_options(saved) if saved.is_dir() else {"model": {"saved": str(saved)}}
    content = {"data": {}, "feedback": {}, "reports": {}} | content
    content["data"]["responses"] = str(responses)
    if "carry" in options:
        _forget_other_columns(content, as_list(options["carry"]))
    if options.get("view") == "relative":
        content["feedback"].pop("undecided", None)
    for key, value in options.items():
        if key not in _HOMES and key != "file_type":
            raise DataError(
                f"There is no option {key!r}.{suggestion(key, _HOMES) or f' See {listing(_HOMES, 40)}.'}"
            )
        section, key = ("scoring", "format") if key == "file_type" else (_HOMES[key], key)
        content.setdefault(section, {})[key] = msgspec.to_builtins(value, enc_hook=str)
    if "descriptors" in options:
        content["feedback"]["encoding"] = options.get("encoding")
    return parse_settings(content, "The report's options")


def _saved_options(folder: Path) -> dict[str, Any]:
    if not (manifest := read_manifest(folder)) or MODEL not in manifest.outputs:
        raise DataError(f"{folder} holds no results of a study. Give the folder that `cogdiag run` wrote.")
    study = parse_settings(manifest.options, f"The manifest in {folder}").located_in(folder.resolve())
    content: dict[str, Any] = {
        name: section.given("qmatrix", "descriptors", "encoding", "sheet")  # Those describe the old files.
        for name in ("data", "scoring", "feedback", "reports", "summaries")
        if (section := getattr(study, name))
    }
    if DESCRIPTORS in manifest.outputs:
        content["feedback"]["descriptors"] = str(folder / DESCRIPTORS)
    return content | {"model": {"saved": str(folder / MODEL)}}


def _forget_other_columns(content: dict[str, Any], carry: list[str]) -> None:
    """The new file need not have the columns that the study's had."""
    kept = set(map(fold, carry))
    for section, key in ("reports", "name"), ("reports", "details"), ("summaries", "by"):
        named: Any = content.get(section, {}).get(key)
        if named:
            rest = [name for name in as_list(named) if fold(name) in kept]
            content[section][key] = next(iter(rest), None) if key == "name" else rest


def _descriptors(feedback: FeedbackSection | None) -> Descriptors:
    if feedback is None or not (path := feedback.descriptors):
        return Descriptors()
    if not path.endswith(".json"):
        return read_descriptors(path, encoding=feedback.encoding or "utf-8")
    try:
        return read_descriptors(msgspec.json.decode(read_text(path, "utf-8"), type=dict[str, Any]))
    except msgspec.DecodeError as error:
        raise DataError(f"{path} is damaged: {error}. Run the study again, or give descriptors.") from None
