import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cogdiag as cd
from cogdiag.cli.progress import progress_bar


def run(
    study: Path, /, *, out: Path | None = None, encoding: str = "utf-8", threads: int | None = None
) -> None:
    """Run a whole study: compare models, set cuts, score, and write feedback and reports.

    Parameters
    ----------
    study
        A study file, such as `cogdiag init` writes.
    out
        The folder for the results; by default "results" beside the study file. Those of an earlier run move
        into its subfolder "earlier".
    encoding
        Of the study file, and of the text files for which it gives none.
    threads
        By default, all usable cores.
    """
    with working("Running the study") as progress:
        result = cd.run_study(study, out, encoding=encoding, threads=threads, progress=progress)
    print(result.summary())


@contextmanager
def working(label: str) -> Iterator[Callable[[float], object]]:
    """A progress bar, under which a request to terminate clears up as Ctrl-C does."""
    in_charge = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler) if in_charge else None
    try:
        with progress_bar(label) as progress:
            yield progress
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)
