"""What stands on an examinee's page. Templates get this, and nothing of anyone else."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from cogdiag.data.cells import spell
from cogdiag.data.names import places_of
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.feedback.account import Section
from cogdiag.feedback.descriptors import SkillText, fill
from cogdiag.feedback.diagnosis import Diagnosis
from cogdiag.feedback.status import NAMES, Status, relative_shares

_ROWS_AT_ONCE = 4096
_NAME_HEADINGS = ("name", "full name", "full_name", "student name", "student_name", "姓名")


class Detail(Struct, frozen=True):
    label: str
    value: str


class Rung(Struct, frozen=True):
    label: str
    current: bool


class SkillRow(Struct, frozen=True):
    label: str
    status: str
    """The key of the wording that `result` comes from, such as mastered."""
    result: str
    certainty: str
    """In the mastery view, of a decided skill."""
    share: float | None
    """In the relative view, of an assessed skill."""


class Page(Struct, frozen=True):
    id: str
    name: str
    details: list[Detail]
    levels: tuple[Rung, ...]
    skills: list[SkillRow]
    sections: tuple[Section, ...]


def carried_columns(diagnosis: Diagnosis, names: str | Sequence[str], option: str) -> list[str]:
    """These columns as they are spelt in the scores."""
    return match_carried([names] if isinstance(names, str) else names, diagnosis.carried, option)


def match_carried(names: Sequence[str], carried: Sequence[str], option: str) -> list[str]:
    places = places_of(names, carried)
    for name, found in zip(names, places, strict=True):
        if not found:
            raise DataError(
                f"{option} names the column {name!r}, but the columns carried from the responses are: "
                f"{listing(carried) or 'none'}.{suggestion(name, carried) or ' Add it to carry.'}"
            )
    return [carried[found[0]] for found in places]


def name_column(diagnosis: Diagnosis, name: str | None) -> str | None:
    """The column of examinees' names: the one asked for, or else one with a usual heading."""
    if name is not None:
        return carried_columns(diagnosis, name, "name")[0] if name else None
    found = (places for places in places_of(_NAME_HEADINGS, diagnosis.carried) if places)
    return next((diagnosis.carried[places[0]] for places in found), None)


def certainty(chance: float, words: dict[str, str]) -> str:
    """How sure a decision is, in words and never as 100%.

    A strict threshold can give a decision that is more likely wrong than right, which gets no figure.
    """
    if chance < 0.5:
        return words["not_sure"]
    percent = round(100 * chance)
    phrase = words["very_sure" if percent >= 90 else "fairly_sure" if percent >= 70 else "not_sure"]
    return f"{phrase} ({'>99' if percent == 100 else percent}%)"


class Content:
    """Makes each examinee's `Page`, a block of rows at a time."""

    def __init__(self, diagnosis: Diagnosis, name: str | None, details: Sequence[str]) -> None:
        self.diagnosis = diagnosis
        self.words = diagnosis.descriptors.words
        self.name = name_column(diagnosis, name)
        shown = carried_columns(diagnosis, details, "details")
        self.details = [column for column in shown if column != self.name]
        self.labels = [diagnosis.descriptors.labels.get(column, column) for column in self.details]
        self.sections = lru_cache(4096)(lambda *kind: tuple(diagnosis.writer.sections(*kind)))
        levels = diagnosis.writer.levels
        self.ladders = [tuple(Rung(level.label, level is own) for level in levels) for own in levels] + [()]

    @property
    def common(self) -> dict[str, Any]:
        """What is the same on every page."""
        descriptors = self.diagnosis.descriptors
        return {
            "language": descriptors.language,
            "direction": descriptors.direction,
            "view": self.diagnosis.view,
            "words": self.words,
        }

    def own_characters(self) -> set[str]:
        """Those beyond ASCII in the examinees' ids, names and details."""
        scores = self.diagnosis.scores
        columns = [scores.index, *(scores[name] for name in (self.name, *self.details) if name)]
        texts = (spell(cell) for column in columns for cell in column)
        return {character for text in texts if not text.isascii() for character in text}

    def __iter__(self) -> Iterator[Page]:
        for first in range(0, len(self.diagnosis), _ROWS_AT_ONCE):
            yield from self._block(slice(first, first + _ROWS_AT_ONCE))

    def _block(self, rows: slice) -> Iterator[Page]:
        diagnosis = self.diagnosis
        scores, codes, figures = (
            diagnosis.scores.iloc[rows],
            diagnosis.codes[:, rows],
            diagnosis.chances(rows),
        )
        if diagnosis.view == "relative":
            figures = relative_shares(figures, codes)
        columns = [scores.index, *(scores[column] for column in self.details)]
        labels = [self.words["id"], *self.labels, self.words["score"]]
        for name, level, statuses, own_figures, *values in zip(
            map(spell, scores[self.name].tolist() if self.name else [""] * len(scores)),
            diagnosis.level_codes[rows].tolist(),
            map(tuple, codes.T.tolist()),
            figures.T.tolist(),
            *(map(spell, column.tolist()) for column in columns),
            self._scores(rows),
            strict=True,
        ):
            assessed = min(statuses) != Status.NOT_ASSESSED
            yield Page(
                id=values[0],
                name=" ".join(name.split()),
                details=[Detail(label, value) for label, value in zip(labels, values, strict=True) if value],
                levels=self.ladders[level],
                skills=[*map(self._skill, diagnosis.writer.skills, statuses, own_figures)]
                if assessed
                else [],
                sections=self.sections(level, statuses),
            )

    def _scores(self, rows: slice) -> list[str]:
        """The total, where it is out of the whole test and is the one that the level rests on."""
        model, scores = self.diagnosis.model, self.diagnosis.scores.iloc[rows]
        tops = model.specification.q.tops
        top, whole = sum(tops), scores["answered"].to_numpy() == len(tops)
        if levels := model.levels:
            plain = len(levels.items) == len(tops) and levels.score_range[1] == top
            whole = (self.diagnosis.level_codes[rows] >= 0) & plain & (set(levels.item_weights) <= {1})
        texts = [fill(self.words["score_out_of"], score=score, maximum=top) for score in range(top + 1)]
        return [texts[total] if shown else "" for total, shown in zip(scores["total"], whole, strict=True)]

    def _skill(self, skill: SkillText, status: int, figure: float) -> SkillRow:
        key, sure, share = NAMES[self.diagnosis.view][status], "", None
        if self.diagnosis.view == "relative":
            share = None if status == Status.NOT_ASSESSED else round(figure, 2)
        elif status < Status.UNCLEAR:
            sure = certainty(figure if status else 1 - figure, self.words)
        return SkillRow(skill.label, key, self.words[key], sure, share)
