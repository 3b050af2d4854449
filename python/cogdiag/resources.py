"""The cores and the memory that this process may use."""

import math
from functools import cache
from numbers import Integral
from pathlib import Path

from cogdiag import _core
from cogdiag.errors import DataError, Unavailable

_CGROUP = Path("/sys/fs/cgroup")


def _limit(*files: str) -> list[int]:
    """The numbers in a container's limit files; none if they are absent or say "max" or -1."""
    try:
        words = " ".join((_CGROUP / file).read_text() for file in files).split()
    except OSError:
        return []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


@cache
def _cpu_quota() -> float:
    quota = _limit("cpu.max") or _limit("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return math.ceil(quota[0] / quota[1]) if quota else math.inf


def thread_count(threads: int | None = None) -> int:
    """The threads asked for, or else all that OpenMP and the container's CPU quota allow."""
    if threads is None:
        return int(min(_core.default_threads(), _cpu_quota()))
    if not isinstance(threads, Integral) or not 1 <= threads <= 1024:
        raise DataError(f"threads={threads!r} must be a whole number from 1 to 1024, or None for all cores.")
    return int(threads)


def available_memory() -> int:
    import psutil

    return min(
        [psutil.virtual_memory().available, *_limit("memory.max"), *_limit("memory/memory.limit_in_bytes")]
    )


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Refuse a job that would not fit, before it allocates anything."""
    if n_bytes > 64e6 and n_bytes > (available := available_memory()):
        raise Unavailable(
            f"{job} needs about {n_bytes / 1e9:.1f} GB of memory, and {available / 1e9:.1f} GB is free. "
            f"{way_out}"
        )
