"""Tables as the technical report prints them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.display import p_value

MOST_ROWS, MOST_COLUMNS = 300, 24

_CAPITALS = re.compile(r"\b(aic|bic|caic|sabic|lr|m2|mx2|rmsea2?|srmsr|se|sd|pvaf|gdi|rmse|q3|madq3|rmsd)\b")
_SPELLINGS = {
    "aicc": "AICc",
    "wang": "Wang",
    "item rest": "item-rest r",
    "sx2": "S-X2",
    "madcor": "MADcor",
    "madres": "MADres",
    "p holm": "p (Holm)",
}
_MODELS = {"gdina": "G-DINA"} | {
    name: name.upper() for name in ("lcdm", "dina", "dino", "acdm", "llm", "crum", "rrum", "nida", "nido")
}
_PART = "Shown here: {0:,} of {2:,} rows, and {1:,} of {3:,} columns."
_P_VALUE = re.compile(r"(?!r_with)(.*_)?p(_holm|_equal)?")


@dataclass(frozen=True)
class Printed:
    """A table as text."""

    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    n_labels: int
    """How many columns label the rows."""
    left_out: str


def printed(table: pd.DataFrame, labelled: bool) -> Printed:
    shown = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    levels = [
        (heading(name or ""), [_label(label, name) for label in shown.index.get_level_values(n)])
        for n, name in enumerate(shown.index.names)
    ]
    columns = [
        (name, column)
        for name, column in shown.items()
        if labelled or (column.notna() & (column.astype(str) != "")).any()
    ]
    cells = [_cells(column, not labelled and bool(_P_VALUE.fullmatch(str(name)))) for name, column in columns]
    return Printed(
        [name for name, _ in levels]
        + [_label(name, shown.columns.name) if labelled else heading(name) for name, _ in columns],
        [False] * len(levels) + [column.dtype.kind in "iuf" for _, column in columns],
        list(zip(*(labels for _, labels in levels), *cells, strict=True)),
        len(levels),
        "" if shown.shape == table.shape else _PART.format(*shown.shape, *table.shape),
    )


def model_label(name: object) -> str:
    """A model's name as it is printed. A label of the user's own stays as it is."""
    return _MODELS.get(str(name), str(name))


def _label(label: object, kind: object) -> str:
    return model_label(label) if kind == "model" else str(label)


def heading(name: object) -> str:
    words = _CAPITALS.sub(lambda found: found[0].upper(), str(name).replace("_", " "))
    for plain, spelt in _SPELLINGS.items():
        words = words.replace(plain, spelt)
    return words


def _cells(column: "pd.Series[Any]", are_p_values: bool) -> list[str]:
    if column.dtype.kind not in "iuf":
        spelt = {True: "yes", False: "no"} if column.dtype.kind == "b" else {}
        return ["" if pd.isna(cell) else spelt.get(cell, str(cell)) for cell in column.tolist()]
    values = column.to_numpy(float, na_value=np.nan)
    finite = np.abs(values[np.isfinite(values)])
    top = finite.max(initial=0)
    whole = column.dtype.kind != "f" or (top > 1 and (finite % 1 == 0).all())
    decimals = 0 if whole else 1 if top >= 100 else 2 if top >= 10 else 3
    return [
        "\N{EN DASH}"
        if np.isnan(value)
        else p_value(value)
        if are_p_values
        else f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
        for value in values
    ]
