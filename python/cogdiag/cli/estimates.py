"""The options for tables of estimates, and for their standard errors."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.design import Design
from cogdiag.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from cogdiag.calibration.result import Errors


@Parameter(name="*", group="Estimates and standard errors")
@dataclass(frozen=True, kw_only=True)
class Estimates:
    """Tables of estimates.

    Parameters
    ----------
    parameters
        Where to save the item parameters with their standard errors, as .csv, .xlsx or .parquet.
    prevalences
        Where to save the skills' prevalences with their standard errors: in all, and by group.
    se
        How standard errors are had, if not from replicates. By default, opg_complete.
    replicates
        The columns of a survey's replicate weights, such as a,b,c or rep1..rep80.
    replicate_method
        How the replicates were made.
    fay
        Fay's factor (0.5).
    replicate_scale
        The factor on the sum of squared deviations, if it is not the method's own.
    """

    parameters: Path | None = None
    prevalences: Path | None = None
    se: Literal["opg_complete", "opg_items", "opg_itemwise", "bootstrap"] | None = None
    replicates: Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)] = ()
    replicate_method: Literal["jk1", "jk2", "brr", "fay"] | None = None
    fay: float | None = None
    replicate_scale: float | None = None

    @property
    def columns(self) -> list[str]:
        from cogdiag.calibration.surveys import spelt_out

        return spelt_out(name for text in self.replicates for name in text.split(","))

    def check(self, on_cluster: bool) -> None:
        """Refuse, before any work is done, options that would be ignored or that cannot be met."""
        from cogdiag.data.output import table_format

        faults = {
            "--replicates needs --replicate-method: jk1, jk2, brr or fay.": self.replicates
            and not self.replicate_method,
            "Give --replicates, to name the columns of the replicate weights.": not self.replicates
            and (self.replicate_method or self.replicate_scale is not None),
            "--fay needs --replicate-method fay.": self.fay is not None and self.replicate_method != "fay",
            "Give --replicates or --se, not both.": self.replicates and self.se,
            "Replicates and the bootstrap need the examinees in memory. Leave out --scheduler.": on_cluster
            and (self.replicates or self.se == "bootstrap"),
            "Give --parameters or --prevalences a file, to hold the standard errors.": (
                self.replicates or self.se
            )
            and not (self.parameters or self.prevalences),
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            raise DataError(fault)
        for path in filter(None, (self.parameters, self.prevalences)):
            table_format(path)

    def errors(self, responses: Any, design: Design) -> "tuple[Errors, Any]":
        """How standard errors are had, and the responses without any replicate weights."""
        from cogdiag.calibration.surveys import carried_replicates

        if not self.replicates:
            return cd.Bootstrap(
                seed=design.seed
            ) if self.se == "bootstrap" else self.se or "opg_complete", responses
        options = {"method": self.replicate_method, "fay": self.fay, "scale": self.replicate_scale}
        given = {name: value for name, value in options.items() if value is not None}
        return carried_replicates(responses, self.columns, design.weights, **given)

    def tables(self, fit: "cd.Fit", se: "Errors") -> "dict[Path, pd.DataFrame]":
        tables = {}
        if self.parameters:
            tables[self.parameters] = fit.item_parameters(se=se).set_index(["item", "parameter"])
        if self.prevalences:
            tables[self.prevalences] = _prevalences(fit, se)
        return tables


def _prevalences(fit: "cd.Fit", se: "Errors") -> "pd.DataFrame":
    """With groups, the rows for all examinees come first, and have no group."""
    import pandas as pd

    if not fit.model.specification.groups:
        return fit.skills(se=se)
    by_group = fit.group_prevalences(se=se).reset_index("group")
    return pd.concat([fit.skills(se=se), by_group])[by_group.columns]


DEFAULT_ESTIMATES = Estimates()
