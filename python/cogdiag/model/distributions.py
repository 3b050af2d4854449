"""Models of the profile proportions."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
import pandas as pd

from cogdiag import _core
from cogdiag.arrays import Profiles, independent_columns
from cogdiag.errors import DataError, require_choice

_SLOPES = ("rasch", "common", "2pl")


class _Base(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", forbid_unknown_fields=True):
    def names(self, profiles: Profiles, skills: Sequence[str]) -> list[str]:
        """Of the coefficients."""
        return []

    def contains(self, other: "Distribution") -> bool:
        """Whether the other is a special case, on the same profiles."""
        return other == self


class Saturated(_Base, frozen=True, tag="saturated"):
    """Every permitted profile has a free proportion."""

    def core(self, profiles: Profiles) -> None:
        return None


class Fixed(_Base, frozen=True, tag="fixed"):
    """Known proportions, in the order of the permitted profiles. `fit` takes them as a mapping."""

    shares: tuple[float, ...]

    def core(self, profiles: Profiles) -> _core.Distribution:
        return _core.Distribution.fixed(profiles, self.shares)


class LogLinear(_Base, frozen=True, tag="loglinear"):
    """Log proportions with effects of up to `order` skills at once. Order 1 makes the skills independent."""

    order: int = 2

    def __post_init__(self) -> None:
        if self.order not in (1, 2, 3):
            raise DataError(
                f"order={self.order!r} must be 1, 2 or 3. For more, use the saturated distribution."
            )

    def contains(self, other: "Distribution") -> bool:
        return isinstance(other, LogLinear) and other.order <= self.order

    def _terms(self, profiles: Profiles) -> list[int]:
        n_skills = int(profiles[-1]).bit_length()
        sets = (own for size in range(self.order + 1) for own in combinations(range(n_skills), size))
        terms = np.array([sum(1 << k for k in own) for own in sets])
        if len(profiles) < 1 << n_skills:  # Under a hierarchy, some terms always go together.
            sample = profiles[np.random.default_rng(0).permutation(len(profiles))[:20_000]]
            terms = terms[independent_columns((sample[:, None] & terms == terms).astype(float))]
        return [int(term) for term in terms[1:]]

    def names(self, profiles: Profiles, skills: Sequence[str]) -> list[str]:
        return [":".join(s for k, s in enumerate(skills) if term >> k & 1) for term in self._terms(profiles)]

    def core(self, profiles: Profiles) -> _core.Distribution:
        return _core.Distribution.log_linear(profiles, self._terms(profiles))


class HigherOrder(_Base, frozen=True, tag="higher_order"):
    """Skills that are independent given a normal ability: logit P(mastery) = slope * ability + intercept.

    Parameters
    ----------
    slopes
        "2pl" for one per skill, "common" for one in all, "rasch" for slopes of 1.
    nodes, span
        The ability takes this many equally spaced values from -span to span.
    intercept_bounds, slope_bounds
        The estimates stay within these.
    """

    slopes: Literal["2pl", "common", "rasch"] = "2pl"
    nodes: int = 25
    span: float = 6.0
    intercept_bounds: tuple[float, float] = (-4.0, 4.0)
    slope_bounds: tuple[float, float] = (0.1, 5.0)

    def __post_init__(self) -> None:
        require_choice("slopes", self.slopes, _SLOPES)
        bounded = all(-20 <= low < high <= 20 for low, high in (self.intercept_bounds, self.slope_bounds))
        if self.nodes not in range(3, 202) or not 0 < self.span <= 10 or not bounded:
            raise DataError(
                f"{self!r} needs 3 to 201 nodes, a span of at most 10, and rising bounds from -20 to 20."
            )

    def contains(self, other: "Distribution") -> bool:
        simpler = _SLOPES[: _SLOPES.index(self.slopes) + 1]
        return any(other == msgspec.structs.replace(self, slopes=slopes) for slopes in simpler)

    def names(self, profiles: Profiles, skills: Sequence[str]) -> list[str]:
        skills = skills[: int(profiles[-1]).bit_length()]
        slopes = {"2pl": [f"slope_{skill}" for skill in skills], "common": ["slope"], "rasch": []}
        return [*(f"intercept_{skill}" for skill in skills), *slopes[self.slopes]]

    def core(self, profiles: Profiles) -> _core.Distribution:
        nodes = np.linspace(-self.span, self.span, self.nodes)
        density = np.exp(-(nodes**2) / 2)
        n_slopes = {"2pl": int(profiles[-1]).bit_length(), "common": 1, "rasch": 0}[self.slopes]
        return _core.Distribution.higher_order(
            profiles,
            n_slopes,
            nodes.tolist(),
            (density / density.sum()).tolist(),
            self.intercept_bounds,
            self.slope_bounds,
        )


Distribution: TypeAlias = Saturated | Fixed | LogLinear | HigherOrder

_NAMED: dict[str, Distribution] = {
    "saturated": Saturated(),
    "independent": LogLinear(order=1),
    "loglinear": LogLinear(),
    "higher_order": HigherOrder(),
}


def is_fixed_by(choice: Any) -> bool:
    """Whether a `distribution` argument gives the proportions themselves."""
    return isinstance(choice, Mapping | pd.Series)


def named_distribution(choice: Any) -> Distribution:
    if isinstance(choice, Distribution):
        return choice
    name = str(choice).lower().replace("log-", "log").replace("-", "_")
    require_choice("distribution", name, _NAMED)
    return _NAMED[name]


def title_of(distribution: Distribution) -> str:
    return next(
        (name for name, known in _NAMED.items() if known == distribution),
        "fixed" if isinstance(distribution, Fixed) else repr(distribution),
    )
