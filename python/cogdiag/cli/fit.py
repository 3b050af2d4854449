from pathlib import Path

import cogdiag as cd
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
    monotone: bool = True,
    starts: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Calibrate a model, and print its summary.

    Parameters
    ----------
    responses
        A row per examinee: the id, then a column per item.
    qmatrix
        A row per item: its name, then a 0/1 column per skill.
    out
        Where to save the model, as JSON.
    model
        gdina, lcdm, dina, dino, acdm, llm or rrum.
    link
        identity, logit or log. By default, the model's own.
    monotone
        Gaining a skill never lowers success.
    starts
        The number of random starts. By default, as many as the data call for.
    seed
        For the random starts.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.output import check_output
    from cogdiag.data.qmatrix import read_qmatrix

    if out:
        check_output(out, [responses, qmatrix, reading.key])
    q = read_qmatrix(qmatrix, encoding=reading.encoding)
    with progress_bar("Reading") as progress:
        answers = cd.read_responses(responses, q, threads=threads, progress=progress, **reading.keywords)
    with progress_bar("Fitting") as progress:
        result = cd.fit(
            answers,
            q,
            model,
            link=link,
            monotone=monotone,
            starts=starts,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if out:
        result.model.save(out)
    print(result.summary())
    print(f"\nThe model is in {out}." if out else "\nTo keep the model for scoring, pass --out model.json.")
