"""Times the whole default fit beside its peers: python bench/calibration.py [state national ...]

A workload is one of the simulated shapes, or a folder that holds responses.csv and qmatrix.csv.
"""

import argparse
import runpy
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import cogdiag as cd
import peers
import simulated
from cogdiag import _core


def peak_megabytes(call):
    """How far a call raises the resident memory."""
    process = psutil.Process()
    before = peak = process.memory_info().rss
    worker = threading.Thread(target=call)
    worker.start()
    while worker.is_alive():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.001)
    return (peak - before) / 1e6


def load(workload, draw, seed):
    if workload in simulated.SHAPES:
        return draw(*simulated.SHAPES[workload], seed=seed)[:2]
    responses, q = (
        pd.read_csv(Path(workload, name), index_col=0) for name in ("responses.csv", "qmatrix.csv")
    )
    return np.ascontiguousarray(responses[q.index].fillna(-1), dtype=np.int8), q.to_numpy()


def compare(responses, q, models, peer_names):
    def fit(model="gdina", **options):
        return cd.fit(responses, q, model, missing=-1 if gaps else None, **options)

    gaps = responses.min() < 0
    first, memory = peers.timed(lambda: peak_megabytes(fit))
    repeats = 5 if first < 2 else 1
    rows = {}
    variants = {
        "gdina": {},
        "gdina, unconstrained": {"monotone": False},
        "gdina, one thread": {"threads": 1},
    } | {name: {"model": name} for name in models}
    for name, options in variants.items():
        seconds, result = peers.timed(lambda options=options: fit(**options), repeats)
        converged = fit(**options, start=result.model, starts=0, tolerance=1e-6).deviance
        rows[f"cogdiag {name}"] = seconds, result.deviance, result.deviance - converged
    if not gaps:
        patchy = np.where(np.random.default_rng(0).random(responses.shape) < 0.1, -1, responses).astype(
            np.int8
        )
        seconds, result = peers.timed(lambda: cd.fit(patchy, q, missing=-1), repeats)
        rows["cogdiag gdina, 10% missing"] = seconds, result.deviance, np.nan
    if "NumPy" in peer_names:
        rows["NumPy EM"] = (*peers.timed(lambda: peers.numpy_em(responses, q)), np.nan)
    for package in filter(peers.has_r_package, sorted(peers.R_FITS.keys() & peer_names)):
        rows[f"R {package}"] = (*peers.r_fit(package, responses, q, 5 if responses.size < 1e6 else 1), np.nan)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["seconds", "deviance", "above converged"])
    table["times cogdiag"] = table["seconds"] / table["seconds"].iloc[0]
    table["NumPy passes"] = table["seconds"] / peers.numpy_pass_seconds(responses, q)
    return table, memory


def draw_chart(tables, path):
    """Whole fits beside R GDINA's."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 0.9 + 0.45 * len(tables)), layout="constrained")
    axes = figure.subplots()
    ours, theirs = ([table.seconds[row] for table in tables.values()] for row in ("cogdiag gdina", "R GDINA"))
    axes.hlines(list(tables), ours, theirs, color="0.8", zorder=0)
    axes.scatter(ours, list(tables), label="cogdiag", color="#0072b2")
    axes.scatter(theirs, list(tables), label="R GDINA", color="#d55e00", marker="s")
    for name, fast, slow in zip(tables, ours, theirs, strict=True):
        axes.annotate(
            f"{slow / fast:,.0f}x",
            (np.sqrt(fast * slow), name),
            ha="center",
            va="center",
            backgroundcolor="white",
        )
    axes.set(xscale="log", xlabel="Seconds for the whole fit", ylim=(len(tables) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(simulated.SHAPES))
    parser.add_argument("--models", nargs="*", default=["acdm", "llm", "rrum"])
    parser.add_argument("--peers", nargs="*", default=["GDINA"], choices=["NumPy", *peers.R_FITS])
    parser.add_argument("--chart", help="an image file to write, if R GDINA is among the peers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--generator", help="a Python file with another `draw` function")
    arguments = parser.parse_args()
    draw = runpy.run_path(arguments.generator)["draw"] if arguments.generator else simulated.draw
    example = cd.example(100)
    cd.fit(example.responses, example.q)  # Imports are not part of a fit.
    print(f"{_core.INSTRUCTION_SET}, {_core.default_threads()} threads")
    tables = {}
    for workload in arguments.workloads:
        responses, q = load(workload, draw, arguments.seed)
        table, memory = compare(responses, q, arguments.models, arguments.peers)
        print(
            f"\n{workload}: {len(responses):,} x {len(q)}, {q.shape[1]} skills; "
            f"{memory:.0f} MB beyond the input"
        )
        print(table.to_string(float_format="{:.3f}".format, na_rep=""), flush=True)
        tables[Path(workload).name] = table
    if arguments.chart:
        draw_chart(tables, arguments.chart)


if __name__ == "__main__":
    main()
