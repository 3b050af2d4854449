from dataclasses import replace
from pathlib import Path

import cogdiag as cd
from cogdiag.cli.cluster import Scheduler, connected, read_for_fit
from cogdiag.cli.design import DEFAULT_DESIGN, Design
from cogdiag.cli.estimates import DEFAULT_ESTIMATES, Estimates
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import DEFAULT_READING, Reading
from cogdiag.errors import DataError


def fit(
    responses: Path,
    qmatrix: Path,
    /,
    *,
    out: Path | None = None,
    model: str = "gdina",
    link: str | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
    design: Design = DEFAULT_DESIGN,
    estimates: Estimates = DEFAULT_ESTIMATES,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Calibrate a model, and print its summary.

    Parameters
    ----------
    responses
        A row per examinee: the id, then a column per item. Or a folder of such files.
    qmatrix
        A row per item: its name, then a 0/1 column per skill.
    out
        Where to save the model, as JSON.
    model
        gdina, lcdm, dina, dino, acdm, llm, rrum, nida or nido.
    link
        identity, logit or log. By default, the model's own.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.output import check_output, write_table

    outputs = [path for path in (out, estimates.parameters, estimates.prevalences) if path]
    for path in outputs:
        check_output(path, [responses, qmatrix, reading.key, design.anchors])
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise DataError("Give --out, --parameters and --prevalences each a file of its own.")
    estimates.check(on_cluster=scheduler is not None)
    options, reading = design.keywords, replace(reading, carry=(*reading.carry, *estimates.columns))
    with connected(scheduler):
        answers, q = read_for_fit(responses, qmatrix, design, reading, threads, scheduler)
        se, answers = estimates.errors(answers, design)
        with progress_bar("Fitting") as progress:
            result = cd.fit(answers, q, model, link=link, threads=threads, progress=progress, **options)
        if out:
            result.model.save(out)
        for path, table in estimates.tables(result, se).items():
            write_table(table, path)
        print(result.summary())  # Last, since a pipe that closes ends the command.
    print(f"\nThe model is in {out}." if out else "\nTo keep the model for scoring, pass --out model.json.")
