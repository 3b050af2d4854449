"""The names of a study's results, and the folder that they go to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cogdiag.errors import DataError
from cogdiag.report.folders import MANIFEST, publishing, refuse_clashes
from cogdiag.study.manifest import read_manifest
from cogdiag.study.settings import Settings

MODEL, DESCRIPTORS, TABLES, TECHNICAL = "model.json", "descriptors.json", "tables", "technical-report.html"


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


def discordant_name(settings: Settings) -> str:
    return f"discordant.{settings.scoring.format}"


def output_names(settings: Settings) -> list[str]:
    """All that a study may write."""
    described = [DESCRIPTORS] if settings.feedback and settings.feedback.descriptors else []
    return [
        TECHNICAL,
        *delivered_names(settings).values(),
        discordant_name(settings),
        MODEL,
        *described,
        TABLES,
    ]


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
