"""Times partial credit, embedding and streaming on simulated data.

python bench/scale.py partial-credit | embedding | streaming [--rows 2000000 20000000] [--format csv]
"""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import cogdiag as cd
import peers
import simulated

# The child reports its own peak, since the one that the system keeps includes the parent's at the fork.
CHILD = """
import re, sys
from pathlib import Path
import cogdiag as cd
from cogdiag.cli import main
{}
status = Path("/proc/self/status")
print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else "nan")
"""


def best(call, number=1, repeat=5):
    return min(timeit.repeat(call, number=number, repeat=repeat)) / number


def partial_credit(_):
    """The 40 items of the state workload become the steps of 24."""
    passed, marks, _ = simulated.draw(*simulated.SHAPES["state"])
    tops = [1] * 12 + [2] * 8 + [3] * 4
    chains = np.split(passed, np.cumsum(tops)[:-1], axis=1)
    scores = np.column_stack([steps.cumprod(axis=1).sum(axis=1) for steps in chains]).astype(np.int8)
    labels = np.array([(item, step + 1) for item, top in enumerate(tops, 1) for step in range(top)])
    q = pd.DataFrame(marks, pd.MultiIndex.from_arrays(labels.T, names=["item", "step"])).add_prefix("skill")
    times = {}
    for monotone in (True, False):
        times[monotone], fit = peers.timed(lambda m=monotone: cd.fit(scores, q, monotone=m), 5)
        print(f"cogdiag, {monotone=}: {times[monotone]:.3f} s, deviance {fit.deviance:.2f}")
    if peers.has_r_package("GDINA"):
        script = f"""
            q <- cbind(c({",".join(map(str, labels[:, 0]))}), c({",".join(map(str, labels[:, 1]))}),
                       matrix(c({",".join(map(str, marks.T.ravel()))}), {len(marks)}))
            report("seconds", clock(function()
                fit <<- GDINA(x, q, sequential = TRUE, verbose = 0, control = list(Cpp = TRUE))))
            report("deviance", deviance(fit))
        """
        peer = peers.run_r("GDINA", scores, marks[: len(tops)], script)
        ratios = ", ".join(f"{peer['seconds'] / own:.0f}x" for own in times.values())
        print(
            f"R GDINA: {peer['seconds']:.1f} s, deviance {peer['deviance']:.2f}; cogdiag is {ratios} faster"
        )


def embedding(_):
    x, q, _ = simulated.draw(*simulated.SHAPES["national"])
    model, unit = cd.fit(x, q).model, peers.numpy_pass_seconds(x, q)
    print(f"One NumPy pass: {1e3 * unit:.0f} ms")
    for name, one in (("int8 array", x[0]), ("list", x[0].tolist())):
        print(
            f"score_array, one examinee, {name}: "
            f"{1e6 * best(lambda o=one: model.score_array(o), 2000):.1f} us"
        )
    print(f"score, one examinee: {1e6 * best(lambda: model.score(x[0]), 200):.0f} us")
    frame = pd.DataFrame(x, columns=model.items)
    sources = {"score_array, int8": (model.score_array, x)}
    sources |= {
        f"score, {kind}": (model.score, frame.astype(kind)) for kind in ("int8", "int64", "float64", "Int8")
    }
    for name, (call, source) in sources.items():
        seconds = best(lambda c=call, s=source: c(s))
        print(f"{name}, a million: {1e3 * seconds:.0f} ms, {seconds / unit:.2f} passes")


def write_simulated(model, n, path):
    """Ids are text and out of order."""
    ids, step = np.random.default_rng(0).permutation(n) + 10**8, 500_000
    chunks = (
        cd.simulate(model, len(own), seed=seed).set_axis("S" + pd.Index(own, name="id").astype(str))
        for seed, own in enumerate(np.split(ids, range(step, n, step)))
    )
    cd.write_table(chunks, path)


def streaming(options):
    x, q, _ = simulated.draw(*simulated.SHAPES["state"])
    model = cd.fit(x, q).model
    with tempfile.TemporaryDirectory() as folder:
        matrix, saved, out = (
            str(Path(folder, name)) for name in ("q.csv", "m.json", f"out.{options.format}")
        )
        model.q.to_csv(matrix)
        model.save(saved)
        for n in options.rows:
            data = str(Path(options.keep or folder, f"{n}.{options.format}"))
            if not Path(data).exists():
                write_simulated(model, n, data)
            jobs = {
                "cd.fit": f"cd.fit({data!r}, {matrix!r})",
                "fit": f"assert not main({['fit', data, matrix]})",
                "score": f"assert not main({['score', saved, data, '--out', out]})",
            }
            for job in options.jobs:
                start, command = time.perf_counter(), [sys.executable, "-c", CHILD.format(jobs[job])]
                peak = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
                seconds = time.perf_counter() - start
                print(f"{n:,} rows, {job}: {seconds:.1f} s, peak {peak * 1024 / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"partial-credit": partial_credit, "embedding": embedding, "streaming": streaming}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument(
        "--jobs", nargs="*", default=["cd.fit", "fit", "score"], help="a call, and two commands"
    )
    parser.add_argument("--keep", help="a folder in which the simulated files stay for the next run")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
