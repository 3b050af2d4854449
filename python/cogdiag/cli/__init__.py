"""The cogdiag command. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError

from cogdiag.cli.check import check
from cogdiag.cli.compare import compare
from cogdiag.cli.cuts import cuts
from cogdiag.cli.demo import demo
from cogdiag.cli.fit import fit
from cogdiag.cli.init import init
from cogdiag.cli.report import report
from cogdiag.cli.run import run
from cogdiag.cli.score import score
from cogdiag.errors import DataError

app = App(name="cogdiag", help="Cognitive diagnosis for people who run tests.", result_action="return_value")
commands: list[Callable[..., None]] = [demo, init, run, report, check, fit, compare, score, cuts]
for order, command in enumerate(commands):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # The process is ours alone. Searching the imported modules for garbage takes a tenth of a second.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may not fit the terminal's encoding.
    try:
        app(arguments, exit_on_error=False)
    except CycloptsError:
        return 2
    except DataError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    return 0
