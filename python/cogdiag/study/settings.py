"""What a study file may say. The sections' keys are the keywords of the functions that they feed."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import field

from cogdiag.calibration.surveys import spelt_out
from cogdiag.data.coding import Blank, Treatment
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError
from cogdiag.feedback.status import View
from cogdiag.feedback.tomlfile import convert, read_toml
from cogdiag.model.form import Blanks
from cogdiag.model.scoring import Rule
from cogdiag.report.pages import Format
from cogdiag.report.pdf import Paper
from cogdiag.standards.panel.ratings import Missing
from cogdiag.standards.policy import MethodName, Rounding, Statistic

FORMAT = 1

_Codes = int | float | str | list[int | float | str] | None
_Names = str | list[str]
_PATHS = {
    "data": ("responses", "qmatrix", "key"),
    "model": ("saved", "anchors"),
    "panel": ("ratings", "items"),
    "feedback": ("descriptors",),
    "reports": ("templates", "fonts"),
}


class Section(msgspec.Struct, frozen=True, kw_only=True):
    def given(self, *but: str) -> dict[str, Any]:
        """The keys that have a value, as keywords."""
        values = msgspec.structs.asdict(self)
        return {key: value for key, value in values.items() if value is not None and key not in but}


class DataSection(Section, frozen=True):
    responses: str
    qmatrix: str | None = None
    id: str | None = None
    carry: _Names = []
    partial_credit: dict[str, int] | None = None
    missing: _Codes = None
    omitted: _Codes = None
    not_reached: _Codes = None
    blank: Blank | None = None
    omitted_as: Treatment = "wrong"
    not_reached_as: Treatment = "not_given"
    key: str | None = None
    choices: _Codes = None
    form: str | None = None
    long: bool | list[str] = False
    answers: str | None = None
    positions: dict[str, str] | None = None
    sheet: str | None = None
    encoding: str | None = None


class ReplicatesSection(Section, frozen=True):
    weights: _Names
    method: Literal["jk1", "jk2", "brr", "fay"]
    fay: float | None = None
    scale: Annotated[float, msgspec.Meta(gt=0)] | None = None

    @property
    def columns(self) -> list[str]:
        return spelt_out(as_list(self.weights))


class ModelSection(Section, frozen=True):
    name: str | dict[str, str] | None = None
    saved: str | None = None
    link: str | None = None
    monotone: bool | None = None
    starts: int | None = None
    weights: str | None = None
    groups: str | None = None
    hierarchy: list[tuple[str, str]] | None = None
    profiles: list[str] | None = None
    distribution: str | dict[str, Any] | None = None
    anchors: str | None = None
    n_earlier: Annotated[float, msgspec.Meta(gt=0)] | None = None
    prior: bool | tuple[float, float] | None = None
    interchangeable: list[list[str]] | None = None
    se: Literal["opg_complete", "opg_items", "opg_itemwise", "bootstrap"] | None = None
    replicates: ReplicatesSection | None = None


class CompareSection(Section, frozen=True):
    models: list[str] | None = None
    recommend: str | None = None
    bootstrap: int | None = None


class ScoringSection(Section, frozen=True):
    rule: Rule = "eap"
    threshold: float | dict[str, float] = 0.5
    blanks: Blanks | None = None
    format: Literal["csv", "xlsx", "parquet"] = "csv"


class PanelSection(Section, frozen=True):
    ratings: str
    method: MethodName = "modified"
    scale: float | None = None
    round: int | None = None
    drop: list[str] = []
    remove_flagged: bool | None = None
    statistic: Statistic | None = None
    rounding: Rounding | None = None
    shift: float | None = None
    shift_se: float | None = None
    missing: Missing | None = None
    items: str | None = None
    rp: float | None = None
    marks: str | None = None
    location: str | None = None
    unjudged: str | None = None
    encoding: str | None = None


class LevelsSection(Section, frozen=True):
    names: list[str] | None = None
    cuts: list[float] | None = None
    reliability: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None


class FeedbackSection(Section, frozen=True):
    descriptors: str | None = None
    view: View = "mastery"
    undecided: float = 0
    encoding: str | None = None


class ReportsSection(Section, frozen=True):
    format: Format | list[Format] = "html"
    archive: bool = False
    name: str | None = None
    details: list[str] | None = None
    templates: str | None = None
    fonts: str | None = None
    paper: Paper = "a4"


class SummariesSection(Section, frozen=True):
    by: _Names = []


class Settings(Section, frozen=True):
    """A study. A section that is None is skipped."""

    data: DataSection
    format: int = FORMAT
    title: str = "Technical report"
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    model: ModelSection = field(default_factory=ModelSection)
    compare: CompareSection | None = None
    scoring: ScoringSection = field(default_factory=ScoringSection)
    panel: PanelSection | None = None
    levels: LevelsSection = field(default_factory=LevelsSection)
    feedback: FeedbackSection | None = None
    reports: ReportsSection | None = None
    summaries: SummariesSection | None = None

    def paths(self) -> Iterator[tuple[str, str, str]]:
        """The section, the key and the value of every path."""
        for section, keys in _PATHS.items():
            for key in keys:
                if (path := getattr(getattr(self, section), key, None)) is not None:
                    yield section, key, path

    def changed(self, section: str, **values: Any) -> "Settings":
        inner = msgspec.structs.replace(getattr(self, section), **values)
        return msgspec.structs.replace(self, **{section: inner})

    def with_paths(self, change: Callable[[str], object]) -> "Settings":
        for section, key, path in self.paths():
            self = self.changed(section, **{key: str(change(path))})
        return self

    def located_in(self, folder: Path) -> "Settings":
        """The same, with relative paths taken to start from `folder`."""
        return self.with_paths(lambda path: folder / Path(path.replace("\\", os.sep)).expanduser())


def as_list(names: _Names) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names) if name]


def study_file(path: FilePath) -> Path:
    given = Path(path).expanduser()
    return given / "study.toml" if given.is_dir() else given


def read_settings(path: FilePath, encoding: str = "utf-8") -> Settings:
    """A study file, with its paths resolved. `encoding` is its own, and the default of the files it names."""
    file = study_file(path)
    settings = parse_settings(read_toml(file, encoding), file.name).located_in(file.parent)
    for section in ("data", "panel", "feedback"):
        if getattr(getattr(settings, section), "encoding", "") is None:
            settings = settings.changed(section, encoding=encoding)
    return settings


def parse_settings(content: dict[str, Any], source: str) -> Settings:
    if isinstance(version := content.get("format", FORMAT), int) and version != FORMAT:
        raise DataError(
            f"{source} has format = {version}, and this cogdiag reads format {FORMAT}. "
            + ("Upgrade cogdiag." if version > FORMAT else "Correct it.")
        )
    settings = convert(content, Settings, source)
    model, levels = settings.model, settings.levels
    faults = {
        "needs the key 'qmatrix' under [data]. Add it.": not (settings.data.qmatrix or model.saved),
        "names a saved model, which is not fitted again. Take out [compare], qmatrix, and the other keys "
        "under [model].": model.saved
        and (
            settings.compare
            or settings.data.qmatrix
            or model.given("saved", "weights", "groups", "se", "replicates", "n_earlier")
        ),
        "has both replicates and se under [model]. Keep one.": model.replicates and model.se,
        "has both a [panel] and cuts under [levels]. Keep one.": settings.panel and levels.cuts is not None,
        "has cuts under [levels], and needs their names there too: one more than the cuts, from low to "
        "high.": levels.cuts is not None and levels.names is None,
        "has names under [levels] but no cuts. Add cuts or a [panel], or take [levels] out.": levels.names
        and not (settings.panel or levels.cuts is not None),
    }
    for fault, found in faults.items():
        if found:
            raise DataError(f"{source} {fault}")
    return settings
