from pathlib import Path

import cogdiag as cd
from cogdiag.cli.cluster import Scheduler, connected, read_for_fit
from cogdiag.cli.design import DEFAULT_DESIGN, Design
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import DEFAULT_READING, Reading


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
    from cogdiag.data.output import check_output

    if out:
        check_output(out, [responses, qmatrix, reading.key, design.anchors])
    with connected(scheduler):
        answers, q = read_for_fit(responses, qmatrix, design, reading, threads, scheduler)
        with progress_bar("Fitting") as progress:
            result = cd.fit(
                answers, q, model, link=link, threads=threads, progress=progress, **design.keywords
            )
        if out:
            result.model.save(out)
        print(result.summary())
    print(f"\nThe model is in {out}." if out else "\nTo keep the model for scoring, pass --out model.json.")
