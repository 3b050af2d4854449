import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.reading import DEFAULT_READING, Reading
from cogdiag.cli.run import working


def report(
    saved: Path,
    responses: Path,
    /,
    *,
    out: Path,
    descriptors: Path | None = None,
    format: Annotated[
        list[Literal["html", "pdf"]] | None, Parameter(consume_multiple=True, negative=())
    ] = None,
    archive: bool | None = None,
    pages: bool = True,
    by: str | None = None,
    name: str | None = None,
    view: Literal["mastery", "relative"] | None = None,
    rule: Literal["eap", "map", "mle"] | None = None,
    threshold: float | None = None,
    undecided: float | None = None,
    blanks: Literal["wrong", "not_given"] | None = None,
    file_type: Literal["csv", "xlsx", "parquet"] | None = None,
    templates: Path | None = None,
    fonts: Path | None = None,
    paper: Literal["a4", "us-letter"] | None = None,
    threads: int | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Give new examinees their levels, feedback and reports from saved files, with no refit.

    Parameters
    ----------
    saved
        The folder that `cogdiag run` wrote, whose model, descriptors and options are used again; or a model
        file.
    responses
        A row per examinee: the id, then a column per item.
    out
        The folder for the scores, feedback and reports.
    descriptors
        A TOML file of what to say of each level and skill.
    format
        Of the reports.
    archive
        Write one .zip file instead of a folder of reports.
    pages
        With --no-pages, only the scores and the feedback are written.
    by
        The columns that name a class, such as school,class, for the teachers' summaries.
    name
        The column of names. By default, a carried one headed "name".
    view
        relative ranks each person's own skills, and makes no claim of mastery.
    rule
        How skills are decided, as for `cogdiag score`.
    threshold
        Under eap, a skill is mastered above this.
    undecided
        Probabilities this close to the threshold are reported as not clear.
    blanks
        What blanks mean for a level.
    file_type
        Of the scores and the feedback.
    templates
        A folder of your own templates.
    fonts
        For PDF, a folder of fonts beside the system's.
    paper
        For PDF.
    threads
        By default, all usable cores.
    """
    options: dict[str, Any] = {key: value for key, value in locals().items() if value is not None}
    del options["reading"]
    options |= changed_options(reading)
    if by is not None:
        options["by"] = by.split(",")
    with working("Writing reports") as progress:
        diagnosis = cd.report_examinees(**options, progress=progress)
    print(f"Wrote the results of {len(diagnosis):,} examinees to {out}.", file=sys.stderr)


def changed_options(reading: Reading) -> dict[str, Any]:
    """The keywords of `read_responses` that the command line sets."""
    usual = DEFAULT_READING.keywords
    return {key: value for key, value in reading.keywords.items() if value != usual.get(key)}
