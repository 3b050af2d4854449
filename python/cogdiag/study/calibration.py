"""A study's model: fitted, chosen among several, or saved; and how its standard errors are had."""

from typing import Any

from cogdiag.calibration.fitting import evaluate, fit
from cogdiag.calibration.result import Errors, Fit
from cogdiag.calibration.surveys import carried_replicates
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import Responses
from cogdiag.errors import require_choice
from cogdiag.feedback.tomlfile import convert
from cogdiag.model.distributions import HigherOrder, LogLinear
from cogdiag.model.items import canonical_name
from cogdiag.model.model import Model, load
from cogdiag.report.content import match_carried
from cogdiag.selection.comparison import Comparison, compare
from cogdiag.study.delivery import Progress
from cogdiag.study.settings import Settings

_WITH_OPTIONS: dict[str, Any] = {"loglinear": LogLinear, "higher_order": HigherOrder}


def calibrate(
    settings: Settings,
    responses: Responses,
    q: QMatrix,
    saved: Model | None,
    threads: int | None,
    progress: Progress,
) -> tuple[Fit, Comparison | None]:
    options: dict[str, Any] = {
        **settings.model.given("name", "saved", "link", "se", "replicates", "n_earlier"),
        "threads": threads,
    }
    if saved:
        return evaluate(saved, responses, **options), None
    if "anchors" in options:
        options["anchors"] = load(options["anchors"])
    if isinstance(table := settings.model.distribution, dict) and not "".join(table).isdecimal():
        options["distribution"] = _distribution(dict(table))
    options |= {"seed": settings.seed, "progress": progress}
    name, link = settings.model.name, settings.model.link
    if settings.compare is None:
        return fit(responses, q, name or "gdina", link=link, **options), None
    comparison = compare(responses, q, **settings.compare.given(), **options)
    name = name or comparison.recommended
    if isinstance(name, str) and canonical_name(name) in comparison.fits and not link:
        return comparison.fits[canonical_name(name)], comparison
    return fit(responses, q, name, link=link, **options), comparison


def _distribution(options: dict[str, Any]) -> Any:
    require_choice("The distribution's kind", kind := options.pop("kind", None), _WITH_OPTIONS)
    return convert(options, _WITH_OPTIONS[kind], "The distribution under [model]")


def standard_errors(settings: Settings, responses: Responses) -> tuple[Errors, Responses]:
    """How they are had; and the responses without their replicate weights, which belong in no output."""
    if (wanted := settings.model.replicates) is None or (carried := responses.carried) is None:
        return settings.model.se or "opg_complete", responses
    names = match_carried(wanted.columns, list(carried.columns), "replicates")
    return carried_replicates(responses, names, settings.model.weights, **wanted.given("weights"))
