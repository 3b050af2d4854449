"""A standard by the name of its method, as the command and the study file ask for one."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any

import pandas as pd

from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing
from cogdiag.model.model import Model
from cogdiag.standards.panel.cuts import Panel, angoff
from cogdiag.standards.panel.ratings import PerItem
from cogdiag.standards.placements import bookmark
from cogdiag.standards.policy import MethodName
from cogdiag.standards.profiles import profile_cuts
from cogdiag.standards.sheet import Sheet
from cogdiag.standards.standard import Standard

_FUNCTIONS: dict[str, Callable[..., Standard]] = {"bookmark": bookmark, "profiles": profile_cuts}
_ITEM_OPTIONS = {"maximum": "scale", "weight": "item_weights", "p_value": "p_values"}


def set_standard(
    ratings: FilePath,
    method: MethodName,
    given: Mapping[str, Any],
    spelt: Callable[[str], str],
    model: Model | None,
    tops: PerItem | None,
) -> Standard:
    """The method's function, with the options that were `given`. `spelt` names one as the user wrote it.

    Angoff's methods also take ``remove_flagged``, and ``items``: a file of maximum, weight and p_value.
    The extended method's scale is by default the test's own `tops`.
    """
    function, options = _FUNCTIONS.get(method, angoff), dict(given)
    known = [*signature(function).parameters, *(["remove_flagged", "items"] if function is angoff else [])]
    for name in options:
        if name not in known:
            raise DataError(f"{spelt(name)} does not apply to the method {method!r}. Leave it out.")
    if function is bookmark and "items" not in options:
        raise DataError(f"The method 'bookmark' needs {spelt('items')}: a file of the items' difficulties.")
    if function is profile_cuts:
        if model is None:
            raise DataError(f"The method 'profiles' needs {spelt('model')}: the form's calibrated model.")
        options["model"] = model
    remove_flagged = options.pop("remove_flagged", False)
    if function is angoff:
        from_file = _item_options(options.pop("items"), options["encoding"]) if "items" in options else {}
        if "scale" in from_file and "scale" in options:
            raise DataError(f"Give {spelt('scale')} or a column maximum in {spelt('items')}, not both.")
        options = {"method": method, "scale": tops if method == "extended" else None} | options | from_file
    standard = function(ratings, **options)
    return standard.screen().remove() if remove_flagged and isinstance(standard, Panel) else standard


def _item_options(path: FilePath, encoding: str) -> dict[str, Any]:
    sheet = Sheet.read(path, "items", encoding)
    codes, items = sheet.labels(sheet.column("item"))
    sheet.refuse_repeats([codes], "item", "Give each item one row.")
    options = {
        option: pd.Series(sheet.filled_numbers(column), items)
        for name, option in _ITEM_OPTIONS.items()
        if (column := sheet.find(name)) is not None
    }
    if not options:
        raise DataError(f"There is nothing to use in {sheet.source}; add a column: {listing(_ITEM_OPTIONS)}.")
    return options
