"""A study's levels: from its panel, or from fixed cuts."""

import inspect
from dataclasses import dataclass
from typing import Any

from cogdiag.data.qmatrix import QMatrix
from cogdiag.errors import DataError
from cogdiag.model.levels import Levels
from cogdiag.model.model import Model
from cogdiag.standards.files import read_item_options
from cogdiag.standards.panel.cuts import Panel, angoff
from cogdiag.standards.panel.screening import Screening
from cogdiag.standards.placements import bookmark
from cogdiag.standards.profiles import profile_cuts
from cogdiag.standards.standard import Standard
from cogdiag.study.settings import PanelSection, Settings


@dataclass(frozen=True)
class Cuts:
    levels: Levels | None = None
    standard: Standard | None = None
    screening: Screening | None = None
    """Of the whole panel, if its flagged members were then removed."""


def needs_model(settings: Settings) -> bool:
    return settings.panel is not None and settings.panel.method == "profiles"


def set_cuts(settings: Settings, q: QMatrix, model: Model | None = None) -> Cuts:
    names, cuts = settings.levels.names, settings.levels.cuts
    if names and cuts is not None:
        maxima = q.tops if q.steps else ()
        return Cuts(Levels(tuple(names), tuple(cuts), (0, sum(q.tops)), tuple(q.chains), maxima))
    if settings.panel is None:
        return Cuts()
    standard, screening = _standard(settings.panel, names, model), None
    standard.levels.check_form(q.chains)
    standard.levels.check_tops(q.partial_credit)
    if settings.panel.remove_flagged and isinstance(standard, Panel):
        screening = standard.screen()
        standard = screening.remove()
    return Cuts(standard.levels, standard, screening)


def _standard(panel: PanelSection, names: list[str] | None, model: Model | None) -> Standard:
    functions: dict[str, Any] = {"bookmark": bookmark, "profiles": profile_cuts}
    function = functions.get(panel.method, angoff)
    options = panel.given("ratings", "method")
    if function is angoff:
        options.pop("remove_flagged", None)
        from_file = read_item_options(options.pop("items"), options["encoding"]) if panel.items else {}
        if "scale" in from_file and "scale" in options:
            raise DataError("Give scale under [panel] or a column maximum in its items, not both.")
        options |= from_file | {"method": panel.method}
    for key in options.keys() - inspect.signature(function).parameters.keys():
        raise DataError(f"{key} under [panel] does not apply to the method {panel.method!r}. Take it out.")
    if function is bookmark and not panel.items:
        raise DataError("The method 'bookmark' needs the key 'items' under [panel]: a file of difficulties.")
    if function is profile_cuts:
        options["model"] = model
    standard: Standard = function(panel.ratings, levels=names, **options)
    return standard
