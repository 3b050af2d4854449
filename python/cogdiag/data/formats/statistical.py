"""SPSS, Stata and SAS files."""

from pathlib import Path
from typing import Any

import pandas as pd

from cogdiag.data.cells import Column, token
from cogdiag.data.grid import Grid
from cogdiag.errors import DataError
from cogdiag.extras import require_extra

STATISTICAL = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def read_statistical(path: Path, encoding: str) -> Grid:
    """Values, not their labels, with each user-missing code as itself."""
    pyreadstat = require_extra("stats", f"Reading {path.name}")
    kind = STATISTICAL[path.suffix.lower()]
    options: dict[str, Any] = {} if kind == "xport" else {"user_missing": True}
    try:
        # These files state their encoding, so ours overrides it only when the user has chosen one.
        cells, about = getattr(pyreadstat, f"read_{kind}")(
            path, encoding=None if encoding == "utf-8" else encoding, **options
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(f"Cannot read {path}: {error}. Save it again, or check its encoding.") from None
    user_missing = {}
    for name in cells.columns:
        labels = about.variable_value_labels.get(name, {})
        # Stata's .a and SAS's .A come as bare letters, which could pass for choices.
        dotted = {letter: f".{letter}" for letter in about.missing_user_values.get(name, [])}
        ranged = _within(cells[name], about.missing_ranges.get(name, []))
        if codes := {**dotted, **{code: code for code in ranged}}:
            user_missing[name] = {token(written): labels.get(code, "") for code, written in codes.items()}
        if dotted:
            cells[name] = cells[name].map(lambda cell, dotted=dotted: dotted.get(cell, cell))
    # Every number is stored as a float, ids too.
    cells = cells.convert_dtypes()
    return Grid(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), path.name, user_missing=user_missing)


def _within(column: Column, ranges: list[dict[str, Any]]) -> list[object]:
    values = column.dropna().unique().tolist() if ranges else []
    return [value for value in values if any(span["lo"] <= value <= span["hi"] for span in ranges)]
