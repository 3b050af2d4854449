"""The parts of a technical report: chapters of tables and figures, and findings."""

import tomllib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cogdiag.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Finding:
    text: str
    exhibit: str
    """The name of the table that shows it."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table, a figure, or the reason that there is neither."""

    name: str
    table: pd.DataFrame | None = None
    draw: Callable[[], "Figure"] | None = None
    notes: tuple[str, ...] = ()
    labelled: bool = False
    """Whether the columns bear the user's own names, which are printed as they are."""

    @property
    def title(self) -> str:
        return _guides()[self.name][0]

    @property
    def guide(self) -> str:
        """How to read it."""
        return _guides()[self.name][1]


@cache
def _guides() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("guides.toml").read_text("utf-8"))


@dataclass(eq=False)
class Chapter:
    title: str
    overview: list[str] = field(default_factory=list)
    """Its results in a sentence or two."""
    exhibits: list[Exhibit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    appendix: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Tables that are too long for the page."""

    def table(self, name: str, table: pd.DataFrame, *notes: str, labelled: bool = False) -> None:
        self.exhibits.append(Exhibit(name, table, notes=tuple(filter(None, notes)), labelled=labelled))

    def figure(self, name: str, draw: Callable[[], "Figure"], *notes: str) -> None:
        self.exhibits.append(Exhibit(name, draw=draw, notes=tuple(filter(None, notes))))

    def find(self, exhibit: str, texts: Iterable[str]) -> None:
        self.findings += [Finding(text, exhibit) for text in texts]

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A statistic that cannot be had leaves its reason, and its warnings become findings."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                yield
            except DataError as reason:
                self.exhibits.append(Exhibit(name, notes=(f"Not available. {reason}",)))
        self.find(name, dict.fromkeys(str(warning.message) for warning in caught))
