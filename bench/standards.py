"""Times Livingston-Lewis and many-facet Rasch on simulated data, beside whichever peers are installed.

    python bench/standards.py [--rscript PATH] [--python PATH] [--limit SECONDS] [--only NAME ...]

The peers are R's betafunctions and TAM, and Python's RaschPy and mirt. Each many-facet fit runs in a fresh
process, and its time leaves out imports and reading the file. ``--cases`` names a folder of Livingston-Lewis
reference cases to time as well.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

# persons, raters, raters per person, items, categories, and whether the raters form one long ring
DESIGNS = {
    "panel": (25, 15, 15, 3, 11, False),
    "school": (2_000, 40, 2, 5, 5, False),
    "state": (50_000, 200, 2, 5, 5, False),
    "national": (50_000, 11_000, 2, 5, 5, False),
    "ring": (50_000, 11_000, 2, 5, 5, True),
}

BETAFUNCTIONS = """
a <- commandArgs(TRUE); x <- scan(a[1], quiet = TRUE); n <- as.numeric(a[-1])
run <- function() betafunctions::LL.CA.MC(x, n[1], n[-(1:3)], min = n[2], max = n[3], modelfit = NULL)
cat(min(replicate(5, system.time(for (i in 1:10) run())[["elapsed"]])) / 10)
"""
TAM = """
suppressMessages(library(TAM)); long <- read.csv(commandArgs(TRUE)[1])
wide <- reshape(long, idvar = c("person", "rater"), timevar = "item", direction = "wide")
cat(system.time(capture.output(tam.mml.mfr(wide[-(1:2)], facets = wide["rater"], pid = wide$person,
    formulaA = ~ item + rater + step, verbose = FALSE)))[["elapsed"]])
"""


def simulate(persons, raters, each, items, categories, ring):
    rng = np.random.default_rng(0)
    if ring or each == raters:
        chosen = np.arange(persons)[:, None] * raters // persons + np.arange(each)
    else:
        gaps = rng.integers(1, raters // each, (persons, each)).cumsum(axis=1)
        chosen = rng.permutation(persons)[:, None] + gaps - gaps[:, :1]
    person, slot, item = np.indices((persons, each, items)).reshape(3, -1)
    rater = chosen[person, slot] % raters
    logits = (
        rng.normal(0, 1, persons)[person]
        - rng.normal(0, 0.4, raters)[rater]
        - rng.normal(0, 0.4, items)[item]
    )
    steps = np.append(0, np.linspace(-1.5, 1.5, categories - 1).cumsum())
    rating = (
        np.outer(logits, range(categories)) - steps + rng.gumbel(size=(len(logits), categories))
    ).argmax(axis=1)
    return pd.DataFrame({"person": person, "rater": rater, "item": item, "rating": rating})


def prepare_cogdiag(table):
    from cogdiag import many_facet

    return partial(many_facet, table, facets=["person", "rater", "item"])


def prepare_mirt(table):
    from mirt.estimation.mfrm_mml import fit_mfrm
    from mirt.models.mfrm import Facet, PolytomousMFRM

    rating, rater, item = (
        table[name].to_numpy().reshape(table["person"].nunique(), -1) for name in ("rating", "rater", "item")
    )
    model = PolytomousMFRM(int(item.max()) + 1, int(rating.max()) + 1, [Facet("rater", int(rater.max()) + 1)])
    return partial(fit_mfrm, model, rating, {"rater": rater}, item_indices=item)


def prepare_raschpy(table, statistics=True):
    from raschpy import MFRM

    wide = table.pivot(index=["rater", "person"], columns="item", values="rating")

    def fit():
        model = MFRM(wide)
        model.calibrate()
        # Person measures and fit, as cogdiag gives; its bootstrap standard errors are left out.
        if statistics:
            model.fit_statistics(se=False, test_stats=False)

    return fit


PYTHON_PROGRAMS = {
    "cogdiag": prepare_cogdiag,
    "mirt": prepare_mirt,
    "RaschPy": prepare_raschpy,
    "RaschPy-bare": partial(prepare_raschpy, statistics=False),
}
PEERS = [*list(PYTHON_PROGRAMS)[1:], "TAM"]


def fit_here(program, path):
    """The child process: prints the seconds of one fit and the peak memory."""
    warnings.simplefilter("ignore")
    # A peer that asks for more than this fails alone, instead of taking the machine with it.
    resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))
    fit = PYTHON_PROGRAMS[program](pd.read_csv(path))
    seconds = [timeit.timeit(fit, number=1)]
    if seconds[0] < 3:
        seconds += timeit.repeat(fit, number=1, repeat=2)
    print(f"\n{min(seconds)} {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}")


def run(command, limit):
    """The numbers on the last line that a command prints, or why there are none."""
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=limit)
    except FileNotFoundError:
        return "not installed"
    except subprocess.TimeoutExpired:
        return f"unfinished after {limit:g} s"
    if done.returncode:
        reasons = [line for line in done.stderr.splitlines() if "Error" in line] or ["no message"]
        return f"failed ({reasons[-1][:90]})"
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def report(name, outcome, ours):
    if isinstance(outcome, str):
        print(f"  {name:14} {outcome}", flush=True)
    else:
        memory = f", {outcome[1]:,.0f} MB" if len(outcome) > 1 else ""
        print(f"  {name:14} {1000 * outcome[0]:,.1f} ms ({outcome[0] / ours:,.1f}x){memory}", flush=True)


def best(call):
    return min(timeit.repeat(call, number=1, repeat=50))


def time_many_facet(name, options, scratch):
    table, path = simulate(*DESIGNS[name]), scratch / "ratings.csv"
    table.to_csv(path, index=False)
    print(f"{name}: {len(table):,} ratings by {table['rater'].nunique():,} raters")
    ours = run([sys.executable, __file__, "--fit", "cogdiag", path], options.limit)
    report("cogdiag", ours, ours[0])
    for peer in options.peers:
        child = [options.python, __file__, "--fit", peer]
        report(
            peer,
            run([*([options.rscript, "-e", TAM] if peer == "TAM" else child), path], options.limit),
            ours[0],
        )


def time_livingston_lewis(options, scratch):
    from cogdiag import livingston_lewis

    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    million = rng.binomial(40, 0.2 + 0.75 * rng.beta(3, 2, 1_000_000))
    print("a million scores")
    counting = best(partial(np.bincount, million))
    report("np.bincount", [counting], counting)
    report("value_counts", [best(pd.Series(million).value_counts)], counting)
    for name, scores in ("cogdiag", million), ("  as floats", million.astype(float)):
        report(
            name,
            [best(partial(livingston_lewis, scores, [18, 25, 32], reliability=0.8, score_range=(0, 40)))],
            counting,
        )

    for path in sorted(options.cases.glob("*.json")):
        case = json.loads(path.read_text())["input"]
        if case["reliability"] is not None:
            scores, limits = np.repeat(case["scores"], case["frequencies"]), (case["min"], case["max"])
            np.savetxt(scratch / "scores.txt", scores)
            print(f"{path.stem}: {len(scores):,} scores")
            ours = best(
                partial(
                    livingston_lewis,
                    scores,
                    case["cuts"],
                    reliability=case["reliability"],
                    score_range=limits,
                )
            )
            report("cogdiag", [ours], ours)
            arguments = [scratch / "scores.txt", case["reliability"], *limits, *case["cuts"]]
            report(
                "betafunctions", run([options.rscript, "-e", BETAFUNCTIONS, *arguments], options.limit), ours
            )


def main():
    cases = Path(__file__).resolve().parents[2] / "shared/reference/standard-setting/livingston_lewis"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", nargs="+", choices=["livingston_lewis", *DESIGNS], default=["livingston_lewis", *DESIGNS]
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--rscript", default="Rscript", help="the R that has the peers")
    parser.add_argument("--python", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--limit", type=float, default=60, help="seconds to wait for each program")
    parser.add_argument("--cases", type=Path, default=cases)
    parser.add_argument("--fit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        return fit_here(*options.fit)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            timer = partial(time_many_facet, name) if name in DESIGNS else time_livingston_lewis
            timer(options, Path(scratch))
    return None


if __name__ == "__main__":
    main()
