from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.cluster import Scheduler, connected, read_for_fit
from cogdiag.cli.design import DEFAULT_DESIGN, Design
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import DEFAULT_READING, Reading


def compare(
    responses: Path,
    qmatrix: Path,
    /,
    *,
    models: Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative=())] = (
        "gdina",
        "dina",
        "dino",
        "acdm",
        "rrum",
    ),
    recommend: Literal["bic", "aic", "lr", "close"] = "bic",
    bootstrap: int = 0,
    out: Path | None = None,
    table: Path | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
    design: Design = DEFAULT_DESIGN,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Fit several models, compare them and recommend one.

    Parameters
    ----------
    responses
        A row per examinee: the id, then a column per item.
    qmatrix
        A row per item: its name, then a 0/1 column per skill.
    models
        The models to fit.
    recommend
        The lowest BIC or AIC; the simplest model that the likelihood-ratio test accepts; or the simplest
        that stays close to G-DINA.
    bootstrap
        Replications for bootstrap p-values of the likelihood-ratio tests.
    out
        Where to save the recommended model, as JSON.
    table
        Where to save the full table.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.output import check_output, write_table

    inputs = [responses, qmatrix, reading.key, design.anchors]
    for path, others in ((out, inputs), (table, [*inputs, out])):
        if path:
            check_output(path, others)
    with connected(scheduler):
        answers, q = read_for_fit(responses, qmatrix, design, reading, threads, scheduler)
        with progress_bar("Fitting") as progress:
            names = [name for text in models for name in text.split(",")]
            comparison = cd.compare(
                answers,
                q,
                names,
                recommend=recommend,
                bootstrap=bootstrap,
                threads=threads,
                progress=progress,
                **design.keywords,
            )
        if table:
            write_table(comparison.table, table)
        if out:
            comparison.fits[comparison.recommended].model.save(out)
        print(comparison.summary())
    if out:
        print(f"\nThe {comparison.recommended} model is in {out}.")
