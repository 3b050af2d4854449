from pathlib import Path

import cogdiag as cd
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import DEFAULT_READING, Reading
from cogdiag.errors import DataError


def check(
    responses: Path,
    qmatrix: Path,
    /,
    *,
    out: Path | None = None,
    threads: int | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Read the files without fitting, list every problem, and analyse the items.

    Parameters
    ----------
    responses
        A row per examinee: the id, then a column per item.
    qmatrix
        A row per item: its name, then a 0/1 column per skill.
    out
        Where to write the whole list of problems, as .csv, .xlsx or .parquet.
    threads
        By default, all usable cores.
    """
    from cogdiag.data.output import check_output, table_format

    if out:
        check_output(out, [responses, qmatrix, reading.key])
        table_format(out)
    with progress_bar("Checking") as progress:
        result = cd.check(
            responses,
            qmatrix,
            threads=threads,
            progress=lambda share: progress(0.6 * share),
            **reading.keywords,
        )
    if out:
        cd.write_table(result.problems, out)
    print(result.summary())
    if not result.ok:
        raise DataError("The data cannot be fitted until the problems listed are put right.")
