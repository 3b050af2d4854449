"""The options that every command that fits has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.reading import Reading
from cogdiag.errors import DataError

if TYPE_CHECKING:
    from cogdiag.data.qmatrix import QMatrix

_Several = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
_DISTRIBUTIONS = {"order": "loglinear", "slopes": "higher_order", "proportions": "fixed"}
"""The options that say which distribution is meant."""


@Parameter(name="*", group="Fitting")
@dataclass(frozen=True, kw_only=True)
class Design:
    """Options of the fit.

    Parameters
    ----------
    monotone
        Gaining a skill never lowers success.
    weights
        The column of sampling weights.
    groups
        The column of groups, each of which gets its own profile proportions.
    hierarchy
        A skill and its prerequisite, as prerequisite:skill. Repeat the option for more.
    profiles
        The permitted profiles, such as 000,100,111.
    distribution
        Of the skills. By default, saturated.
    order
        For a loglinear distribution, the most skills in one effect (2).
    slopes
        For a higher_order distribution (2pl).
    proportions
        A fixed distribution, such as 00=0.3,10=0.2,11=0.5.
    anchors
        A model file whose items stay fixed.
    interchangeable
        Items that share their parameters, with commas between. Repeat the option for more.
    prior
        Steady a small sample with a prior on the items' probabilities.
    starts
        The number of random starts. By default, as many as the data call for.
    seed
        For the random starts.
    """

    monotone: bool = True
    weights: str | None = None
    groups: str | None = None
    hierarchy: _Several = ()
    profiles: _Several = ()
    distribution: Literal["saturated", "independent", "loglinear", "higher_order"] | None = None
    order: int | None = None
    slopes: Literal["2pl", "common", "rasch"] | None = None
    proportions: _Several = ()
    anchors: Path | None = None
    interchangeable: _Several = ()
    prior: Annotated[bool, Parameter(negative=())] = False
    starts: int | None = None
    seed: int = 0

    @property
    def keywords(self) -> dict[str, Any]:
        """The same options for `fit`."""
        plain = {name: value for name, value in vars(self).items() if name not in _DISTRIBUTIONS}
        return plain | {
            "profiles": _listed(self.profiles) or None,
            "distribution": self._distribution(),
            "hierarchy": [pair.split(":") for pair in self.hierarchy],
            "anchors": self.anchors and cd.load(self.anchors),
            "interchangeable": [items.split(",") for items in self.interchangeable],
        }

    def _distribution(self) -> Any:
        given = [name for name in _DISTRIBUTIONS if getattr(self, name) not in (None, ())]
        if len(given) > 1 or (given and self.distribution not in (None, _DISTRIBUTIONS[given[0]])):
            other = f"--{given[1]}" if given[1:] else f"--distribution {self.distribution}"
            raise DataError(
                f"--{given[0]} is for a {_DISTRIBUTIONS[given[0]]} distribution, and {other} is not. "
                "Give one of them."
            )
        if self.order is not None:
            return cd.LogLinear(order=self.order)
        if self.slopes:
            return cd.HigherOrder(slopes=self.slopes)
        return _shares(_listed(self.proportions)) or self.distribution or "saturated"

    def read(
        self,
        responses: Path,
        qmatrix: Path,
        reading: Reading,
        threads: int | None,
        progress: Callable[[float], object],
    ) -> tuple["cd.Responses", "QMatrix"]:
        from cogdiag.data.qmatrix import read_qmatrix

        q = read_qmatrix(
            qmatrix, partial_credit=reading.keywords.get("partial_credit"), encoding=reading.encoding
        )
        reading = replace(
            reading, carry=tuple(dict.fromkeys(filter(None, [*reading.carry, self.weights, self.groups])))
        )
        return cd.read_responses(responses, q, threads=threads, progress=progress, **reading.keywords), q


def _listed(texts: tuple[str, ...]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",")]


def _shares(pairs: list[str]) -> dict[str, float]:
    try:
        shares = {profile.strip(): float(share) for profile, share in (pair.split("=") for pair in pairs)}
    except ValueError:
        shares = {}
    if len(shares) < len(pairs):
        raise DataError(
            "Give --proportions as each profile once with its share, such as 00=0.3,11=0.7, not as "
            f"{','.join(pairs)!r}."
        )
    return shares


DEFAULT_DESIGN = Design()
