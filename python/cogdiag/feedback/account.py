"""The account of one level and one pattern of statuses, which all who have them share."""

from collections.abc import Sequence

from msgspec import Struct

from cogdiag.feedback.descriptors import Descriptors, LevelText, SkillText
from cogdiag.feedback.status import NAMES, Status, View


class Point(Struct, frozen=True):
    text: str
    label: str = ""
    example: str = ""


class Section(Struct, frozen=True):
    kind: str
    """level, strengths, next_steps, undecided, not_assessed or note."""
    heading: str
    points: tuple[Point, ...]


def _point(sentence: str, label: str, example: str = "") -> Point:
    """A sentence that names its skill needs no label."""
    return Point(sentence, "" if label in sentence else label, example)


class Writer:
    """Puts the descriptors of one test together."""

    def __init__(self, descriptors: Descriptors, view: View) -> None:
        self.words = descriptors.words
        self.skills: list[SkillText] = list(descriptors.skills.values())
        self.levels: list[LevelText] = list(descriptors.levels.values())
        self.view = view
        self.strengths = [_point(skill.mastered, skill.label) for skill in self.skills]
        self.next_steps = [_point(skill.practise, skill.label, skill.example) for skill in self.skills]

    def sections(self, level: int, statuses: Sequence[int]) -> list[Section]:
        """The level, strengths, next steps, and what is not known. `level` is -1 for none."""
        by_status: list[list[int]] = [[] for _ in Status]
        for skill, status in enumerate(statuses):
            by_status[status].append(skill)
        weak, strong, unclear, absent = by_status
        if len(absent) == len(statuses):
            return [self._note("no_answers")]
        sections = [self._level(level)] if self.levels else []
        if self.view == "relative":
            sections += self._relative(strong, weak, unclear)
        else:
            sections += self._mastery(strong, weak, len(statuses))
            sections += self._unknown(Status.UNCLEAR, unclear)
        return sections + self._unknown(Status.NOT_ASSESSED, absent)

    def text(self, level: int, statuses: Sequence[int]) -> str:
        """The same as plain text, with a line for each section."""
        return "\n".join(map(self._line, self.sections(level, statuses)))

    def _line(self, section: Section) -> str:
        words = self.words
        colon, space = words["colon"], words["space"]
        sentences = [section.points[0].label + words["stop"]] if section.kind == "level" else []
        for point in section.points:
            sentences += [point.text] if point.text else []
            sentences += [words["example"] + colon + point.example] if point.example else []
        return (section.heading and section.heading + colon) + space.join(sentences)

    def _note(self, phrase: str) -> Section:
        return Section("note", "", (Point(self.words[phrase]),))

    def _level(self, level: int) -> Section:
        if level < 0:
            return self._note("no_level")
        described = self.levels[level]
        return Section("level", self.words["level"], (Point(described.descriptor, described.label),))

    def _mastery(self, strong: list[int], weak: list[int], n_skills: int) -> list[Section]:
        words = self.words
        strengths = tuple(self.strengths[k] for k in strong) or (Point(words["no_strengths"]),)
        steps = tuple(self.next_steps[k] for k in weak)
        if len(strong) == n_skills:
            steps = (Point(words["all_mastered"]),)
        # Someone with no strength to name reads the encouragement as the start of their next steps.
        if not strong:
            return [Section("next_steps", words["next_steps"], strengths + steps)]
        sections = [Section("strengths", words["strengths"], strengths)]
        return [*sections, Section("next_steps", words["next_steps"], steps)] if steps else sections

    def _relative(self, strong: list[int], weak: list[int], middle: list[int]) -> list[Section]:
        if not strong:
            return [self._note("even")] if len(middle) > 1 else []
        steps = (Point(self._named(weak)), *(self.next_steps[k] for k in weak))
        return [
            Section("strengths", self.words["stronger"], (Point(self._named(strong)),)),
            Section("next_steps", self.words["weaker"], steps),
        ]

    def _unknown(self, status: Status, skills: list[int]) -> list[Section]:
        if not skills:
            return []
        name = NAMES["mastery"][status]
        text = self._named(skills) + self.words["space"] + self.words[f"{name}_note"]
        return [Section(name, self.words[name], (Point(text),))]

    def _named(self, skills: list[int]) -> str:
        return self.words["comma"].join(self.skills[k].label for k in skills) + self.words["stop"]
