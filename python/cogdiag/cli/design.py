"""The options that every command that fits has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.reading import Reading

if TYPE_CHECKING:
    from cogdiag.data.qmatrix import QMatrix

_Several = Annotated[tuple[str, ...], Parameter(negative=())]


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
    distribution
        Of the skills.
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
    distribution: Literal["saturated", "independent", "loglinear", "higher_order"] = "saturated"
    anchors: Path | None = None
    interchangeable: _Several = ()
    prior: Annotated[bool, Parameter(negative=())] = False
    starts: int | None = None
    seed: int = 0

    @property
    def keywords(self) -> dict[str, Any]:
        """The same options for `fit`."""
        return vars(self) | {
            "hierarchy": [pair.split(":") for pair in self.hierarchy],
            "anchors": self.anchors and cd.load(self.anchors),
            "interchangeable": [items.split(",") for items in self.interchangeable],
        }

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


DEFAULT_DESIGN = Design()
