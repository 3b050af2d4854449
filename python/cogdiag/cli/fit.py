from pathlib import Path

import cogdiag as cd
from cogdiag.cli.progress import progress_bar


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
    missing: list[str] | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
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
    missing
        A code that means not given. Repeat the option for more.
    encoding
        Of the text files.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.qmatrix import read_qmatrix

    q = read_qmatrix(qmatrix, encoding=encoding)
    with progress_bar("Fitting") as progress:
        answers = cd.read_responses(responses, q, missing=missing, encoding=encoding, threads=threads)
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
