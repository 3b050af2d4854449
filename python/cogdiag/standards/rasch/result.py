"""A fitted many-facet Rasch model."""

from dataclasses import dataclass

import pandas as pd

from cogdiag.display import counted, page, section
from cogdiag.standards.rasch import statistics


@dataclass(frozen=True, repr=False, eq=False)
class ManyFacet:
    """Measures in logits, with their fit.

    Attributes
    ----------
    facets
        For each facet, a table by element: measure, se, infit, infit_z, outfit, outfit_z, count, total and
        status (``anchored``, ``minimum``, ``maximum``, ``unbounded``, ``unmeasured`` or empty).
    categories
        By category, and under partial credit by element too: count, mean_logit, threshold and se.
    signs
        +1 for a facet whose greater measures give higher ratings, and -1 where they give lower ones.
    centred
        The facets whose measures average 0.
    ratings
        How many ratings were fitted, which leaves out blanks and those of extreme elements.
    """

    facets: dict[str, pd.DataFrame]
    categories: pd.DataFrame
    model: str
    signs: dict[str, int]
    centred: tuple[str, ...]
    ratings: int
    loglik: float
    n_parameters: int
    iterations: int
    converged: bool
    notes: tuple[str, ...]

    @property
    def thresholds(self) -> "pd.Series[float]":
        """The Rasch-Andrich threshold into each category from the one below."""
        return self.categories["threshold"].dropna()

    @property
    def direction(self) -> str:
        """Which way the measures point, in words."""
        sides = {
            word: [facet for facet in self.signs if self.signs[facet] == sign]
            for word, sign in (("higher", 1), ("lower", -1))
        }
        return " ".join(
            f"A greater {' or '.join(map(str, facets))} measure means {word} ratings."
            for word, facets in sides.items()
            if facets
        )

    def separation(self, *, population: bool = False) -> pd.DataFrame:
        """For each facet: separation, strata, reliability, and the test that its elements are alike.

        High reliability among raters means that they differ in severity; it is not agreement.

        Parameters
        ----------
        population
            Whether the J elements are all that there are. Their variance then has the divisor J, not J - 1.
        """
        rows = [statistics.separation(table, 0 if population else 1) for table in self.facets.values()]
        return pd.DataFrame(rows, index=pd.Index(list(self.facets), name="facet"))

    def __repr__(self) -> str:
        outcome = f"converged in {counted(self.iterations, 'step')}" if self.converged else "NOT CONVERGED"
        return page(
            f"Many-facet Rasch, {self.model.replace('_', ' ')}: {counted(self.ratings, 'rating')}, "
            f"log-likelihood {self.loglik:.2f}, {outcome}.\n{self.direction}",
            section("Facets", self.separation()),
            "" if self.model == "partial_credit" else section("Categories", self.categories),
            section("Notes", self.notes),
        )
