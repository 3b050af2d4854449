from pathlib import Path

import cogdiag as cd
from cogdiag.cli.run import working


def demo(*, out: Path = Path("cogdiag-demo"), threads: int | None = None) -> None:
    """Run a whole study on the built-in example, whose examinees and panel are simulated.

    Parameters
    ----------
    out
        The folder for the example's files and the results.
    threads
        By default, all usable cores.
    """
    from cogdiag.study.outputs import TECHNICAL, check_folder, output_names
    from cogdiag.study.settings import read_settings
    from cogdiag.study.starter import EXAMPLE

    out = out.expanduser()
    check_folder(out, output_names(read_settings(EXAMPLE)), [])
    with working("Running the example") as progress:
        result = cd.run_study(cd.init_study(out), out, threads=threads, progress=progress)
    print("The MELAB reading Q-matrix (Li, Hunter & Lei, 2016), with simulated responses and ratings.\n")
    print(result.summary())
    print(f"\nOpen {out / TECHNICAL} and {out / 'reports' / 'sim0001.html'} in a browser.")
    print("To start a study of your own: cogdiag init my-study")
