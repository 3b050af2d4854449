"""Work in a stream, on several threads. NumPy and Arrow release the GIL while they run."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_ROWS_WORTH_A_THREAD = 50_000


def each(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], n_rows: int, threads: int
) -> Iterator[_Result]:
    """The results in order. Few are held at a time, and Ctrl-C waits for those alone."""
    if threads == 1 or n_rows < _ROWS_WORTH_A_THREAD:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        running = []
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 2 * threads:
                yield running.pop(0).result()
        yield from (future.result() for future in running)


def ahead(results: Iterator[_Result], threads: int) -> Iterator[_Result]:
    """The same results, each made on another thread while the one before it is in use."""
    if threads == 1:
        yield from results
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, results, None)
        while (result := coming.result()) is not None:
            coming = pool.submit(next, results, None)
            yield result


def peeked(results: Iterator[_Result]) -> tuple[_Result, Iterator[_Result]]:
    """The first, and then all. Unlike `chain([first], rest)`, it lets go of the first once that is used."""
    return (first := next(results)), chain(iter([first]), results)
