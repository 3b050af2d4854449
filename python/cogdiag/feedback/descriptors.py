"""Descriptors: the words that feedback is made of."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

from cogdiag.data.names import places_of
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing, suggestion
from cogdiag.feedback.tomlfile import convert, read_toml

BUILT_IN_LANGUAGES = ("en", "zh")

_PUNCTUATION = ("space", "colon", "comma", "stop")
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")
_Entry = TypeVar("_Entry")
_Sentence = Annotated[str, msgspec.Meta(pattern=r"\S")]


class LevelText(msgspec.Struct, frozen=True):
    descriptor: str
    """The material that an examinee at this level can handle."""
    label: str = ""


class SkillText(msgspec.Struct, frozen=True):
    mastered: _Sentence
    practise: _Sentence
    example: str = ""
    label: str = ""


class Descriptors(msgspec.Struct, frozen=True):
    """What to say of each level and each skill, and the wording of the headings around it."""

    language: str = "en"
    """A code such as en, zh-TW or pt-BR."""
    levels: dict[str, LevelText] = {}
    """By level: its ``descriptor`` and ``label``."""
    skills: dict[str, SkillText] = {}
    """By skill: its sentences ``mastered`` and ``practise``, its ``example`` and its ``label``."""
    wording: dict[str, str] = {}
    """The fixed phrases that differ from the built-in ones."""
    labels: dict[str, str] = {}
    """How to print the names of carried columns, such as class."""

    @property
    def base_language(self) -> str:
        return self.language.partition("-")[0].lower()

    @property
    def direction(self) -> str:
        return "rtl" if self.base_language in _RIGHT_TO_LEFT else "ltr"

    @property
    def words(self) -> dict[str, str]:
        """Every fixed phrase: the file's own, or else the built-in one."""
        return built_in_wording(self.base_language) | self.wording

    @property
    def untranslated(self) -> list[str]:
        """The phrases that stay in English, since the file's language has no built-in wording."""
        if self.base_language in BUILT_IN_LANGUAGES:
            return []
        return [key for key in self.words if key not in (*self.wording, *_PUNCTUATION)]

    def for_test(self, skills: Sequence[str], levels: Sequence[str]) -> "Descriptors":
        # The entries of these skills and levels, each with a label. The skills keep the file's order.
        words = self.words
        plain = {
            skill: SkillText(
                fill(words["mastered_sentence"], skill=skill), fill(words["practise_sentence"], skill=skill)
            )
            for skill in skills
        }
        described = _matched(self.levels or dict.fromkeys(levels, LevelText("")), levels, "level")
        return msgspec.structs.replace(
            self,
            skills=_matched(self.skills or plain, skills, "skill"),
            levels={level: described[level] for level in levels},
        )


DescriptorsSource: TypeAlias = Descriptors | Mapping[str, Any] | FilePath | None


@cache
def built_in_wording(language: str) -> dict[str, str]:
    name = language if language in BUILT_IN_LANGUAGES else "en"
    return tomllib.loads((files("cogdiag.feedback") / "wording" / f"{name}.toml").read_text("utf-8"))


def fill(phrase: str, **values: object) -> str:
    """A phrase with its {placeholders} replaced. Other braces, and those in the values, stay."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), phrase)


def read_descriptors(source: DescriptorsSource, *, encoding: str = "utf-8") -> Descriptors:
    """Read and check the sentences that feedback is made of.

    Parameters
    ----------
    source
        A TOML file, or a mapping of the same shape. None gives plain English sentences that name each skill.
    encoding
        Of the file.

    Returns
    -------
    Descriptors
        For `diagnose`.
    """
    if source is None or isinstance(source, Descriptors):
        return source or Descriptors()
    name = "The descriptors" if isinstance(source, Mapping) else Path(source).name
    content = source if isinstance(source, Mapping) else read_toml(source, encoding)
    if not content:
        raise DataError(f"{name} is empty. Add a [skills.NAME] section for each skill.")
    descriptors = convert(content, Descriptors, name)
    if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*", descriptors.language):
        raise DataError(
            f"{name} has language = {descriptors.language!r}. Give a code such as en, zh-TW or pt-BR."
        )
    english = built_in_wording("en")
    for key, phrase in descriptors.wording.items():
        if key not in english:
            raise DataError(
                f"{name} has an unknown key {key!r} under [wording]."
                f"{suggestion(key, english) or ' `cogdiag init` writes a file that lists the keys.'}"
            )
        for placeholder in set(re.findall(r"\{\w+\}", phrase)).difference(
            known := re.findall(r"\{\w+\}", english[key])
        ):
            raise DataError(
                f"{name} has {placeholder} in {key!r} under [wording], where nothing would fill it. "
                + (f"Use {listing(known)}." if known else "Take it out.")
            )
    return descriptors


def _matched(entries: dict[str, _Entry], names: Sequence[str], kind: str) -> dict[str, _Entry]:
    """The entries under the test's own names, in the file's order. One file may serve several tests."""
    keys, found = list(entries), {}
    for name, places in zip(names, places_of(names, keys), strict=True):
        if len(places) != 1:
            spare = [key for key in keys if key not in names]
            if name == f"below {names[min(1, len(names) - 1)]}" and spare and not places:
                raise DataError(
                    f"The panel's lowest level has no name, and the descriptors have {listing(spare)} to "
                    "spare. "
                    "List all the levels from low to high: as levels=, or as names under [levels] in a study."
                )
            raise DataError(
                f"The descriptors have {len(places) or 'no'} sections for the {kind} {name!r}; they describe "
                f'{listing(keys, 20)}. Give it one, headed [{kind}s."{name}"].'
                + suggestion(name, spare).replace("Did you mean", "Is it misspelt as")
            )
        found[places[0]] = name
    return {name: _tidied(entries[keys[place]], name) for place, name in sorted(found.items())}


def _tidied(entry: Any, name: str) -> Any:
    texts = {field: text.strip() for field, text in msgspec.structs.asdict(entry).items()}
    return type(entry)(**texts | {"label": texts["label"] or name})
