"""Item models. Each is a design matrix over the patterns of the item's skills, and a link."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, frozen
from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError, listing, require_choice, suggestion
from cogdiag.model import patterns
from cogdiag.model.links import LINKS

# Each name's family, and its link if the name fixes one.
_NAMES = {
    "gdina": ("saturated", None),
    "lcdm": ("saturated", "logit"),
    "dina": ("dina", None),
    "dino": ("dino", None),
    "acdm": ("additive", None),
    "llm": ("additive", "logit"),
    "rrum": ("additive", "log"),
    "crum": ("additive", "logit"),
    "nida": ("by_skill", "log"),
    "nido": ("by_skill", "logit"),
}
_MAX_DESIGN_COLUMNS = 64


@dataclass(frozen=True)
class ItemModel:
    family: str
    """saturated, additive, dina, dino, custom, or by_skill: additive, with effects common to all items."""
    link: str
    n_skills: int
    rows: tuple[tuple[float, ...], ...] = ()
    """A custom design."""

    @property
    def name(self) -> str:
        for wanted in ((self.family, self.link), (self.family, None)):
            for name, meaning in _NAMES.items():
                if meaning == wanted:
                    return name
        return self.family

    @property
    def unshared(self) -> "ItemModel":
        """The same model with parameters of the item's own."""
        return replace(self, family="additive") if self.family == "by_skill" else self

    @cached_property
    def design(self) -> Floats:
        """A row per pattern and a column per coefficient."""
        if self.family == "custom":
            return frozen(np.array(self.rows))
        if self.family == "saturated":
            every = patterns.everything(self.n_skills)
            return frozen((every[:, None] & every == every).astype(float))
        mastered = patterns.pattern_bits(self.n_skills)
        effects = {"dina": mastered.all(axis=1), "dino": mastered.any(axis=1)}
        return frozen(np.column_stack([np.ones(len(mastered)), effects.get(self.family, mastered)]))

    def spans(self, values: Floats) -> bool:
        """Whether the design can give these linear predictors, a row per pattern."""
        return self.family == "saturated" or np.allclose(
            self.design @ np.linalg.lstsq(self.design, values)[0], values
        )


def canonical_name(name: str) -> str:
    plain = "".join(filter(str.isalnum, name.lower()))
    if plain not in _NAMES:
        raise DataError(
            f"There is no model {name!r}; choose from {listing(_NAMES, 20)}.{suggestion(plain, _NAMES)}"
        )
    return plain


@cache
def named_model(name: str, link: str | None, n_skills: int) -> ItemModel:
    family, own_link = _NAMES[canonical_name(name)]
    if link and own_link and link != own_link:
        raise DataError(
            f"The model {name!r} has the {own_link} link, not {link!r}. "
            "Leave out the link, or use 'gdina' or 'acdm'."
        )
    return ItemModel(family, link or own_link or "identity", n_skills)


def custom_model(design: Any, link: str, n_skills: int, item: str) -> ItemModel:
    require_choice("link", link, LINKS)
    names = patterns.pattern_names(n_skills)
    try:
        if isinstance(design, pd.DataFrame) and set(design.index) == set(names):
            design = design.loc[list(names)]
        matrix = np.array(design, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        matrix = np.empty((0, 0))
    if matrix.ndim != 2 or len(matrix) != len(names) or not np.isfinite(matrix).all():
        raise DataError(
            f"The design of item {item!r} needs a row of numbers for each pattern: {listing(names)}."
        )
    if not 1 <= matrix.shape[1] <= _MAX_DESIGN_COLUMNS or np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise DataError(
            f"The design of item {item!r} needs 1 to {_MAX_DESIGN_COLUMNS} columns, none a combination of "
            "the others."
        )
    model = ItemModel("custom", link, n_skills, tuple(map(tuple, matrix.tolist())))
    if not model.spans(np.ones(len(matrix))):
        raise DataError(f"The design of item {item!r} has no intercept. Add a column of ones.")
    return model


def item_models(q: QMatrix, model: Any, link: str | None) -> tuple[ItemModel, ...]:
    """Interpret the `model` and `link` arguments of a fit."""
    if link is not None:
        require_choice("link", link, LINKS)
    if isinstance(model, str):
        model = [model] * len(q.items)
    elif isinstance(model, Mapping | pd.Series):
        chosen = {str(item): choice for item, choice in model.items()}
        if unknown := sorted(chosen.keys() - {*q.items, *q.chains}):
            raise DataError(
                f"The model names item {unknown[0]!r}, which is not in the "
                f"Q-matrix.{suggestion(unknown[0], q.items)}"
            )
        model = [chosen.get(row, chosen.get(q.item_of(j), "gdina")) for j, row in enumerate(q.items)]
    if not isinstance(model, list | tuple) or len(model) != len(q.items):
        raise DataError(
            "The model is a name such as 'gdina', or a mapping from item to a name or to (design, link)."
        )
    return tuple(
        _item_model(choice, link, needs.bit_count(), item)
        for choice, needs, item in zip(model, q.needs, q.items, strict=True)
    )


def _item_model(choice: Any, link: str | None, n_skills: int, item: str) -> ItemModel:
    if isinstance(choice, ItemModel):
        choice = (choice.rows or choice.name, choice.link)
    if isinstance(choice, Mapping) and "design" in choice and choice.keys() <= {"design", "link"}:
        choice, link = choice["design"], choice.get("link", link)
    elif isinstance(choice, tuple | list) and len(choice) == 2 and isinstance(choice[1], str):
        choice, link = choice
        require_choice("link", link, LINKS)
    if isinstance(choice, str):
        return named_model(choice, link, n_skills)
    return custom_model(choice, link or "identity", n_skills, item)
