"""A page for each class or school: who needs which skill."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from cogdiag.data.cells import Rows, spell
from cogdiag.data.tables import FilePath
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.feedback.status import NAMES, Status
from cogdiag.report.content import Content, Detail, carried_columns
from cogdiag.report.folders import collection
from cogdiag.report.names import file_stems
from cogdiag.report.pages import require_diagnosis
from cogdiag.report.templating import html_template

MOST_LISTED = 3000
"""A larger group gets its counts, and no names."""
MOST_NAMED = 200
"""In a larger group, the names under each skill would bury the rest, so only the roster has them."""


class Member(Struct, frozen=True):
    id: str
    name: str
    level: str
    statuses: tuple[str, ...]


class Need(Struct, frozen=True):
    label: str
    practise: str
    counts: list[tuple[str, int]]
    """The examinees with each status, the weak one first."""
    who: list[Member] | None
    """None in a large group."""


class Group(Struct, frozen=True):
    details: list[Detail]
    size: int
    unscored: int
    levels: list[tuple[str, int]]
    skills: list[str]
    needs: list[Need]
    members: list[Member]


def write_summaries(
    diagnosis: Diagnosis,
    out: FilePath,
    *,
    by: str | Sequence[str] = (),
    name: str | None = None,
    templates: FilePath | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """Write a page for each class or school, which tells its teachers who needs which skill.

    Parameters
    ----------
    diagnosis
        From `diagnose`.
    out
        A new or empty folder, or a new archive whose name ends with .zip.
    by
        The carried columns that together name a group, such as ``["school", "class"]``. By default there is
        one page, all.html.
    name
        The carried column of names. By default, one headed "name".
    templates
        A folder whose files take the place of the built-in templates of the same names.
    progress
        Called now and then with the share of the work done, from 0 to 1.
    """
    require_diagnosis(diagnosis)
    content, columns = Content(diagnosis, name, ()), list(dict.fromkeys(carried_columns(diagnosis, by, "by")))
    render = html_template("summary.html", templates, **content.common)
    groups = _groups(diagnosis.scores, columns)
    with collection(out) as put:
        for done, (stem, values) in enumerate(zip(file_stems(_titles(list(groups))), groups, strict=True), 1):
            put(
                f"{stem}.html",
                render(group=_describe(content, dict(zip(columns, values, strict=True)), groups[values])),
            )
            if progress:
                progress(done / len(groups))


def _groups(scores: pd.DataFrame, columns: list[str]) -> dict[tuple[str, ...], Rows]:
    if not columns:
        return {(): np.arange(len(scores))}
    texts = pd.DataFrame({column: [*map(spell, scores[column].tolist())] for column in columns})
    found: dict[Any, Any] = texts.groupby(columns).indices
    return {values if isinstance(values, tuple) else (values,): rows for values, rows in found.items()}


def _titles(groups: list[tuple[str, ...]]) -> "pd.Index[str]":
    """Such as "North-7a". Where that could stand for two groups, a spelling that cannot."""
    titles = pd.Index(["-".join(value or "none" for value in values) or "all" for values in groups])
    unclear = titles.duplicated(keep=False)
    return pd.Index([repr(groups[n]) if unclear[n] else title for n, title in enumerate(titles)])


def _describe(content: Content, values: dict[str, str], rows: Rows) -> Group:
    diagnosis = content.diagnosis
    names, writer = NAMES[diagnosis.view], diagnosis.writer
    codes, levels = diagnosis.codes[:, rows], diagnosis.level_codes[rows]
    members = _members(content, rows) if len(rows) <= MOST_LISTED else []
    order = Status.WEAK, Status.UNCLEAR, Status.STRONG, Status.NOT_ASSESSED
    counts = [np.bincount(own, minlength=len(Status)).tolist() for own in codes]
    needs = [
        Need(
            skill.label,
            skill.practise,
            [(names[status], counts[k][status]) for status in order],
            [members[row] for row in np.flatnonzero(codes[k] == Status.WEAK).tolist()]
            if len(rows) <= MOST_NAMED
            else None,
        )
        for k, skill in enumerate(writer.skills)
    ]
    return Group(
        details=[
            Detail(diagnosis.descriptors.labels.get(column, column), value or content.words["no_group"])
            for column, value in values.items()
        ],
        size=len(rows),
        unscored=int((codes == Status.NOT_ASSESSED).all(axis=0).sum()),
        levels=[(level.label, int((levels == code).sum())) for code, level in enumerate(writer.levels)],
        skills=[skill.label for skill in writer.skills],
        needs=sorted(needs, key=lambda need: -need.counts[0][1]),
        members=members,
    )


def _members(content: Content, rows: Rows) -> list[Member]:
    diagnosis = content.diagnosis
    scores, names = diagnosis.scores, NAMES[diagnosis.view]
    labels = [*(level.label for level in diagnosis.writer.levels), ""]
    return [
        Member(spell(label), spell(name), labels[level], tuple(map(names.__getitem__, statuses)))
        for label, name, level, statuses in zip(
            scores.index[rows].tolist(),
            scores[content.name].iloc[rows].tolist() if content.name else [""] * len(rows),
            diagnosis.level_codes[rows].tolist(),
            diagnosis.codes[:, rows].T.tolist(),
            strict=True,
        )
    ]
