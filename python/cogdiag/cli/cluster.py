"""The --scheduler option."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.design import Design
from cogdiag.cli.progress import progress_bar
from cogdiag.cli.reading import Reading
from cogdiag.errors import DataError
from cogdiag.extras import require_extra

Scheduler: TypeAlias = Annotated[
    str | None,
    Parameter(
        help="The address of a Dask scheduler, such as tcp://head:8786. Its workers share out the files of "
        "the folder of responses, which they must see under the same path."
    ),
]


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Within this, Dask's work goes to that cluster. With no address, it does nothing."""
    if address is None:
        yield
        return
    distributed = require_extra("dask", "--scheduler")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. "
            "Give the address that `dask scheduler` printed, such as tcp://head:8786."
        ) from None
    with client, client.as_current():
        yield


def read_for_fit(
    responses: Path,
    qmatrix: Path,
    design: Design,
    reading: Reading,
    threads: int | None,
    scheduler: str | None,
) -> tuple[Any, Any]:
    """The responses, read here or left to the workers, and the Q-matrix."""
    if scheduler is not None:
        partitions = cd.read_partitions(responses, qmatrix, threads=threads, **reading.keywords)
        return partitions, partitions.q
    with progress_bar("Reading") as progress:
        return design.read(responses, qmatrix, reading, threads, progress)
