"""What every way of setting cuts gives."""

from typing import TYPE_CHECKING

import pandas as pd
from numpy.typing import ArrayLike

from cogdiag.model.levels import Blanks, Levels
from cogdiag.standards.classification.scores import Scores, are_item_scores, totals_and_weights
from cogdiag.standards.display import Printable


class Standard(Printable):
    """Cuts on one form: a table ``cuts`` of raw, se and cut by level, and the ``levels`` that they mark."""

    if TYPE_CHECKING:

        @property
        def cuts(self) -> pd.DataFrame: ...

        @property
        def levels(self) -> Levels: ...

    def impact(
        self, scores: Scores, *, weights: ArrayLike | None = None, blanks: Blanks | None = None
    ) -> pd.DataFrame:
        """The share of examinees at each level, from totals, a frequency table or item scores."""
        totals, frequencies = totals_and_weights(scores, weights, self.levels.items)
        if are_item_scores(totals):
            totals = self.levels.totals(totals, blanks=blanks)
        return self.levels.shares(totals, weights=frequencies)
