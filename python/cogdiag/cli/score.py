import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.cluster import Scheduler, connected
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import DEFAULT_READING, Reading
from cogdiag.errors import DataError


def score(
    model: Path,
    responses: Path,
    /,
    *,
    out: Path,
    rule: Literal["eap", "map", "mle"] = "eap",
    threshold: Annotated[tuple[str, ...], Parameter(negative="", show_default=False)] = (),
    threads: int | None = None,
    scheduler: Scheduler = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Give each examinee their skill profile.

    Parameters
    ----------
    model
        A model that `cogdiag fit` saved.
    responses
        A row per examinee: the id, then a column per item. Or a folder of such files.
    out
        Where to write the scores, as .csv, .tsv, .csv.gz, .xlsx or .parquet.
    rule
        eap decides each skill by its own probability, map takes the likeliest profile, and mle the profile
        under which the answers are likeliest.
    threshold
        Under eap, a skill is mastered above this (0.5). For one skill, write syntax=0.7; repeat for more.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.output import check_output

    check_output(out, [model, reading.key])
    loaded = cd.load(model)
    thresholds = _by_skill(threshold, loaded.skills)
    with connected(scheduler), progress_bar("Scoring") as progress:
        source: Path | cd.Partitions = responses
        options = reading.keywords
        if scheduler is not None:
            source = cd.read_partitions(responses, loaded.specification.q, threads=threads, **options)
            options = {}
        summary = loaded.score_file(
            source, out, rule=rule, threshold=thresholds, threads=threads, progress=progress, **options
        )
    print(summary, file=sys.stderr)


def _by_skill(thresholds: tuple[str, ...], skills: tuple[str, ...]) -> dict[str, float]:
    try:
        given = {skill: float(value) for skill, _, value in (text.rpartition("=") for text in thresholds)}
    except ValueError:
        raise DataError(
            f"Give --threshold as a number, or as {skills[0]}=0.7, not as {' '.join(thresholds)!r}."
        ) from None
    return dict.fromkeys(skills, given.pop("", 0.5)) | given
