"""The model file: versioned JSON that holds parameters and no examinee data."""

from dataclasses import replace
from typing import TypeAlias

import msgspec
import numpy as np

from cogdiag._core import __version__
from cogdiag.arrays import Floats
from cogdiag.data.output import replacing
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.steps import step_name
from cogdiag.data.tables import FilePath, as_path
from cogdiag.errors import DataError
from cogdiag.model import patterns, published
from cogdiag.model.distributions import Distribution, Saturated
from cogdiag.model.levels import Levels
from cogdiag.model.specification import Specification

FORMAT = "cogdiag-model"
VERSION = 1
Contents: TypeAlias = tuple[Specification, Floats, Floats, Levels | None, Floats | None]


class _Header(msgspec.Struct):
    format: str
    version: int


class _Item(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    skills: list[str]
    model: str
    link: str
    monotone: bool
    probabilities: dict[str, float]
    design: tuple[tuple[float, ...], ...] = ()
    anchored: bool = False
    step: int = 0
    """A partial-credit item has an entry for each step, in order."""


class _File(_Header, omit_defaults=True, forbid_unknown_fields=True):
    written_by: str
    skills: list[str]
    items: list[_Item]
    profile_proportions: dict[str, float]
    items_by_position: bool = False
    levels: Levels | None = None
    distribution: Distribution = msgspec.field(default_factory=Saturated)
    group_proportions: dict[str, dict[str, float]] = {}
    interchangeable: list[list[str]] = []
    prior: tuple[float, float] | None = None


def _labelled(names: list[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def write(
    path: FilePath,
    specification: Specification,
    success: Floats,
    proportions: Floats,
    levels: Levels | None,
    by_group: Floats | None,
) -> None:
    q = specification.q
    profiles = patterns.spell(specification.profiles, len(q.skills))
    items = [
        _Item(
            name=q.item_of(j),
            skills=q.skills_of(j),
            model=model.name,
            link=model.link,
            monotone=specification.monotone[j],
            probabilities=_labelled(specification.pattern_names(j), success[specification.places(j)]),
            design=model.rows,
            anchored=j in specification.anchored,
            step=q.step_of(j),
        )
        for j, model in enumerate(specification.item_models)
    ]
    groups = zip(specification.groups, () if by_group is None else by_group, strict=True)
    content = _File(
        format=FORMAT,
        version=VERSION,
        written_by=f"cogdiag {__version__}",
        skills=list(q.skills),
        items=items,
        profile_proportions=_labelled(profiles, proportions),
        items_by_position=not q.named,
        levels=levels,
        distribution=specification.distribution,
        group_proportions={group: _labelled(profiles, row) for group, row in groups},
        interchangeable=[[q.items[j] for j in together] for together in specification.interchangeable],
        prior=specification.prior,
    )
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")


def read(path: FilePath) -> Contents:
    path = as_path(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT or header.version < 1:
            raise DataError(f"It says that it is {header.format!r}, version {header.version}.")
        if header.version <= VERSION:
            return _interpret(msgspec.json.decode(text, type=_File))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{path} is damaged, cut off or not a cogdiag model file. {str(error).rstrip('.')}. "
            "Restore it from a copy, or fit the model again."
        ) from None
    raise DataError(
        f"{path} has format version {header.version}, and this cogdiag reads up to {VERSION}. "
        "Upgrade cogdiag."
    )


def _interpret(content: _File) -> Contents:
    for item in content.items:
        if item.skills != [skill for skill in content.skills if skill in item.skills]:
            raise DataError(
                f"The skills of item {item.name!r} must be among the model's skills, in the same order."
            )
    needs = [sum(1 << content.skills.index(skill) for skill in item.skills) for item in content.items]
    steps = tuple(item.step for item in content.items)
    q = QMatrix(
        tuple(step_name(item.name, item.step) for item in content.items),
        tuple(content.skills),
        tuple(needs),
        not content.items_by_position,
        steps=steps if any(steps) else (),
    )
    profiles, proportions = published.read_proportions(content.profile_proportions, len(q.skills))
    models = [(item.design or item.model, item.link) for item in content.items]
    specification = Specification.of(q, models, None, False, profiles)
    success = published.read_probabilities(
        {name: item.probabilities for name, item in zip(q.items, content.items, strict=True)}, specification
    )
    groups = [published.read_proportions(row, len(q.skills)) for row in content.group_proportions.values()]
    if not all(np.array_equal(own, profiles) for own, _ in groups):
        raise DataError("Each group must list the same profiles.")
    specification = replace(
        specification,
        monotone=tuple(item.monotone for item in content.items),
        distribution=content.distribution,
        groups=tuple(content.group_proportions),
        anchored={
            j: success[specification.spans[j]] for j, item in enumerate(content.items) if item.anchored
        },
        prior=content.prior,
    ).sharing(content.interchangeable)
    return (
        specification,
        success,
        proportions,
        content.levels,
        np.array([row for _, row in groups]) if groups else None,
    )
