"""Times a round trip to a local Dask cluster, and a whole fit on it; then estimates a far larger one.

python bench/cluster.py [--rows 8000000] [--workers 2]
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import dask.dataframe as dd
import numpy as np
from dask.distributed import Client

import cogdiag as cd
import simulated
from cogdiag.data.held import Held
from cogdiag.evaluation.scattered import _Source

BILLION, CORES, PARTITIONS = 10**9, 64, 256


class Clock:
    """Times the calls of a method."""

    def __init__(self, owner, name):
        self.calls, method = [], getattr(owner, name)

        def timed(*arguments, **options):
            start, result = time.perf_counter(), method(*arguments, **options)
            self.calls.append((arguments, time.perf_counter() - start))
            return result

        self.patch = mock.patch.object(owner, name, timed)


def round_trip(model, n_partitions):
    """The median time of a pass over partitions so small that the arithmetic takes none."""
    frame = dd.from_pandas(cd.simulate(model, 20 * n_partitions), npartitions=n_partitions)
    with (clock := Clock(_Source, "expect")).patch:
        cd.fit(frame, model.q, start=model, starts=0, tolerance=1)
    return np.median([seconds for _, seconds in clock.calls])


def timed(call):
    start, result = time.perf_counter(), call()
    return time.perf_counter() - start, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=8_000_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    model = cd.fit(*simulated.draw(*simulated.SHAPES["state"])[:2]).model
    cluster = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        Client(n_workers=options.workers, threads_per_worker=1, **cluster) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        trips = {n: round_trip(model, n) for n in (2, 8, 64, PARTITIONS)}
        for n, seconds in trips.items():
            print(f"Round trip over {n} partitions: {1e3 * seconds:.0f} ms", flush=True)

        def write(n):
            cd.simulate(model, options.rows // 8, seed=n).to_parquet(
                Path(folder, f"{n}.parquet"), index=False
            )

        client.gather(client.map(write, range(8)))
        with (passes := Clock(_Source, "expect")).patch, (sums := Clock(Held, "total")).patch:
            whole, fit = timed(lambda: cd.fit(dd.read_parquet(folder), model.q))
            summary, _ = timed(fit.summary)
        here = cd.fit(folder, model.q)

    packing, sizes = sums.calls[0][1], Counter(source.n_rows for (source, *_), _ in passes.calls)
    print(
        f"{options.rows:,} rows: fit {whole:.1f} s, of which reading {packing:.1f} s; summary {summary:.1f} s"
    )
    print("Passes, by the examinees in them:", dict(sizes))
    print(f"Deviance {fit.deviance:.4f}; in memory {here.deviance:.4f}")

    one_pass = min(seconds for (source, *_), seconds in passes.calls if source.n_rows == options.rows)
    print(f"One pass over all: {1e3 * one_pass:.0f} ms")

    growth = BILLION / options.rows * options.workers / CORES
    estimate = {
        "reading": packing * growth,
        "passes": one_pass * sum(sizes.elements()) / options.rows * growth,
        # More examinees bring more stages of subsamples.
        "round trips": 2 * sizes.total() * trips[PARTITIONS],
    }
    shares = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in estimate.items())
    print(f"ESTIMATE for a billion on {CORES} cores, in {PARTITIONS} partitions: {shares}")


if __name__ == "__main__":
    main()
