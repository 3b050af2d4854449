"""What every way of setting cuts gives."""

from typing import TYPE_CHECKING, ClassVar

import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.display import page, section
from cogdiag.model.form import Blanks
from cogdiag.model.levels import Levels
from cogdiag.standards.classification.scores import Scores, read_sample


class Standard:
    """Cuts on one form: a table ``cuts`` of raw, se and cut by level, and the ``levels`` that they mark."""

    TABLES: ClassVar[tuple[str, ...]]

    if TYPE_CHECKING:

        @property
        def cuts(self) -> pd.DataFrame: ...

        @property
        def levels(self) -> Levels: ...

        @property
        def description(self) -> str: ...

        @property
        def notes(self) -> tuple[str, ...]: ...

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by name."""
        return {name: getattr(self, name) for name in self.TABLES}

    def impact(
        self, scores: Scores, *, weights: ArrayLike | None = None, blanks: Blanks | None = None
    ) -> pd.DataFrame:
        """How many examinees these cuts put at each level.

        Parameters
        ----------
        scores, weights, blanks
            As for `livingston_lewis`: totals, a frequency table or item scores.

        Returns
        -------
        DataFrame
            By level: ``from_score``, ``count``, ``share`` and ``at_or_above``.
        """
        sample = read_sample(scores, self.levels, weights, blanks)
        return self.levels.shares(sample.totals, weights=sample.weights)

    def _evidence(self) -> str:
        return ""

    def __repr__(self) -> str:
        return page(
            self.description, section("Cuts", self.cuts), self._evidence(), section("Notes", self.notes)
        )
