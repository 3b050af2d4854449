"""The indices of classification, read off the accuracy table and the consistency table."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, ratio
from cogdiag.display import counted, page, section
from cogdiag.model.levels import Levels
from cogdiag.standards.classification.true_scores import TrueScores


@dataclass(frozen=True, repr=False, eq=False)
class Classification:
    """How accurately and how consistently a test places examinees in levels.

    Attributes
    ----------
    accuracy
        The share of examinees whose observed level is their true one.
    false_positive, false_negative
        The shares placed too high and too low.
    consistency
        The share that two parallel forms would place alike.
    chance, kappa
        The consistency of unrelated placements, and Cohen's kappa against it.
    true_scores
        The fitted beta distribution, and how many moments it matches.
    effective_length, length
        The number of right/wrong items that would be as reliable, and the whole number that was used.
    lords_k
        The size of Hanson-Brennan's correction to binomial errors; 0 under Livingston-Lewis.
    """

    accuracy: float
    false_positive: float
    false_negative: float
    consistency: float
    chance: float
    kappa: float
    method: str
    adjusted: bool
    examinees: float
    reliability: float | None
    effective_length: float
    length: int
    lords_k: float
    true_scores: TrueScores
    notes: tuple[str, ...]
    _standard: Levels = field(kw_only=True)
    _observed: Floats = field(kw_only=True)
    _accuracy: Floats = field(kw_only=True)
    _consistency: Floats = field(kw_only=True)

    @property
    def moments_fitted(self) -> int:
        """The rung of the fit: 4, 3 or 2 moments."""
        return self.true_scores.moments_fitted

    @property
    def overall(self) -> "pd.Series[float]":
        """The headline indices."""
        return pd.Series(indices(self._accuracy, self._consistency), name="overall")

    @property
    def levels(self) -> pd.DataFrame:
        """For each level, its observed and true shares, its accuracy in both senses, and its consistency."""
        right, true = np.diag(self._accuracy), self._accuracy.sum(axis=1)
        columns = {
            "observed": self._observed,
            "true": true,
            "accuracy_given_observed": ratio(right, self._accuracy.sum(axis=0)),
            "accuracy_given_true": ratio(right, true),
            "consistency": ratio(np.diag(self._consistency), self._consistency.sum(axis=0)),
        }
        return pd.DataFrame(columns, index=self._names("level"))

    @property
    def cuts(self) -> pd.DataFrame:
        """The indices of each cut as a pass/fail decision, under the name of the level that it opens."""
        rows = [
            {"cut": cut, **indices(_merge(self._accuracy, k), _merge(self._consistency, k))}
            for k, cut in enumerate(self._standard.cuts, start=1)
        ]
        return pd.DataFrame(rows, index=self._names("level")[1:]).drop(columns="chance")

    @property
    def accuracy_table(self) -> pd.DataFrame:
        """Shares of examinees by true level (rows) and observed level (columns)."""
        return pd.DataFrame(self._accuracy, self._names("true"), self._names("observed"), copy=True)

    @property
    def consistency_table(self) -> pd.DataFrame:
        """Shares of examinees by their level on a parallel form (rows) and on this one (columns)."""
        return pd.DataFrame(self._consistency, self._names("parallel"), self._names("observed"), copy=True)

    def _names(self, title: str) -> "pd.Index[str]":
        return pd.Index(self._standard.names, name=title)

    @property
    def description(self) -> str:
        """The method, in words."""
        reliability = "binomial errors" if self.reliability is None else f"reliability {self.reliability:.3f}"
        tables = "adjusted to the observed shares" if self.adjusted else "as the model gives them"
        return (
            f"{self.method}: {counted(self.examinees, 'examinee')}, {reliability}, length {self.length}.\n"
            f"True scores fitted to {self.moments_fitted} moments; tables {tables}."
        )

    def __repr__(self) -> str:
        return page(
            self.description,
            section("All levels together", self.overall.drop("chance").to_frame().T),
            section("Each level", self.levels),
            section("Each cut, as a pass or fail decision", self.cuts),
            section("Notes", self.notes),
        )


def indices(accuracy: Floats, consistency: Floats) -> dict[str, float]:
    """The overall indices of a pair of tables."""
    agreement = float(consistency.trace())
    chance = float((consistency @ consistency).sum())  # row sums times column sums
    level = np.arange(len(accuracy))
    too_high = level[:, None] < level
    return {
        "accuracy": float(accuracy.trace()),
        "false_positive": float(accuracy[too_high].sum()),
        "false_negative": float(accuracy[too_high.T].sum()),
        "consistency": agreement,
        "chance": chance,
        "kappa": (agreement - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan,
    }


def _merge(table: Floats, first_above: int) -> Floats:
    return np.add.reduceat(np.add.reduceat(table, [0, first_above], axis=0), [0, first_above], axis=1)
