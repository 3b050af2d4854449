"""A study's levels: from its panel, or from fixed cuts."""

from cogdiag.data.qmatrix import QMatrix
from cogdiag.model.levels import Levels
from cogdiag.model.model import Model
from cogdiag.standards.methods import set_standard
from cogdiag.standards.standard import Standard
from cogdiag.study.settings import Settings


def needs_model(settings: Settings) -> bool:
    return settings.panel is not None and settings.panel.method == "profiles"


def set_cuts(
    settings: Settings, q: QMatrix, model: Model | None = None
) -> tuple[Levels | None, Standard | None]:
    """The levels, and the standard behind them if a panel set them."""
    panel, names, cuts = settings.panel, settings.levels.names, settings.levels.cuts
    if names and cuts is not None:
        maxima = q.tops if q.steps else ()
        return Levels(tuple(names), tuple(cuts), (0, sum(q.tops)), tuple(q.chains), maxima), None
    if panel is None:
        return None, None
    options = panel.given("ratings", "method") | {"levels": names}
    tops = dict(zip(q.chains, q.tops, strict=True))
    standard = set_standard(panel.ratings, panel.method, options, "{} under [panel]".format, model, tops)
    standard.levels.check_form(q.chains)
    standard.levels.check_tops(q.partial_credit)
    return standard.levels, standard
