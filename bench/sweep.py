"""Times each public call and command that reads, fits, judges, selects or scores, on simulated tests.

    python bench/sweep.py [--shapes skills gaps] [--sizes 30 10000] [--only REGEX] [--cpu] [--profile]

It is for finding the step that costs more than its work warrants. The shapes are odd on purpose, so that
nothing has been tuned to them. standards.py, reports.py and files.py cover the rest of the product.
"""

import argparse
import cProfile
import os
import pstats
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

import cogdiag as cd
import simulated

# Items, skills, the items that each examinee sees, and the share of answers that are missing at random.
SHAPES = {"skills": (33, 7, 33, 0), "gaps": (75, 3, 75, 0.15), "booklets": (91, 4, 26, 0)}
SIZES = (30, 10_000, 100_000)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def command(line):
    python("-m", "cogdiag", *line.split())


STARTING = {
    "python": partial(python, "-c", ""),
    "import cogdiag": partial(python, "-c", "import cogdiag"),
    "import pandas": partial(python, "-c", "import pandas"),
    "from cogdiag import fit": partial(python, "-c", "from cogdiag import fit"),
    "cogdiag --help": partial(command, "--help"),
    "cogdiag fit --help": partial(command, "fit --help"),
}


def draw(shape, size):
    """The responses in every form that they can come in, and the Q-matrix. Files go in the current folder."""
    *sizes, gaps = SHAPES[shape]
    array, marks, _ = simulated.draw(size, *sizes)
    array[np.random.default_rng(0).random(array.shape) < gaps] = -1
    q = pd.DataFrame(marks).add_prefix("I", axis=0).add_prefix("S", axis=1).rename_axis("item")
    ids = pd.Index([f"sim{row}" for row in range(size)], name="id")
    whole = pd.DataFrame(array, index=ids, columns=list(q.index), dtype=np.int64)
    nullable = whole.astype("Int64").mask(whole < 0)
    q.to_csv("q.csv")
    cd.write_table(nullable, "responses.csv")
    nullable.to_parquet("responses.parquet")
    forms = {
        "int8 array": array,
        "int64 frame": whole,
        "float frame": whole.where(whole >= 0).astype(float),
        "nullable frame": nullable,
        "CSV": "responses.csv",
        "Parquet": "responses.parquet",
    }
    return forms, q


def calls(forms, q):
    """Each call by name."""
    x = cd.read_responses(forms["int8 array"], q, missing=-1)
    rows = np.arange(len(x))
    fit = cd.fit(x, q)
    model = fit.model
    model.save("model.json")
    half = cd.Model.from_probabilities(
        q[::2], model.item_probabilities[q.index[::2]], model.profile_proportions
    )
    designs = {
        "weights": {"weights": 1 + rows % 5},
        "groups": {"groups": rows % 3},
        "anchors": {"anchors": half},
        "hierarchy": {"hierarchy": [("S0", "S1")]},
        "prior": {"prior": True},
        "unconstrained": {"monotone": False},
        **{name: {"distribution": name} for name in ("independent", "loglinear", "higher_order")},
        **{name: {"model": name} for name in ("dina", "acdm", "rrum", "nida")},
    }
    fitted = cache(lambda name: cd.fit(x, q, **designs[name]))

    def fresh(name=None):
        """A fit keeps the sums that its statistics share, so each call gets a copy without them."""
        own = fitted(name) if name else fit
        return replace(own, evidence=replace(own.evidence))

    def on_fit(method, name=None, **options):
        return lambda: getattr(fresh(name), method)(**options)

    methods = "summary flags absolute_fit item_fit pair_residuals person_fit item_parameters skills"
    methods += " discrimination skill_correlations reliability"
    jackknife = cd.Replicates(rows[:, None] % 10 != np.arange(10), "jk1")
    for name, form in forms.items():
        yield f"read_responses, {name}", partial(cd.read_responses, form, q, missing=-1)
        yield f"fit, {name}", partial(cd.fit, form, q, missing=-1)
        yield f"score, {name}", partial(model.score, form, missing=-1)
    for name, options in designs.items():
        yield f"fit, {name}", partial(cd.fit, x, q, **options)
    for method in methods.split():
        yield method, on_fit(method)
    yield from {
        "summary, weights": on_fit("summary", "weights"),
        "item_parameters, weights": on_fit("item_parameters", "weights"),
        "skills, 10 replicates": on_fit("skills", se=jackknife),
        "skills, 10 bootstraps": on_fit("skills", se=cd.Bootstrap(10)),
        "group_prevalences": on_fit("group_prevalences", "groups"),
        "distribution_parameters": on_fit("distribution_parameters", "higher_order"),
        "evaluate": partial(cd.evaluate, model, x),
        "score, map": partial(model.score, x, rule="map"),
        "score_array": partial(model.score_array, forms["int8 array"], missing=-1),
        "score_file": partial(model.score_file, "responses.csv", "scores.csv"),
        "save and load": lambda: (model.save("copy.json"), cd.load("copy.json")),
        "from_probabilities": lambda: cd.Model.from_probabilities(
            q, model.item_probabilities, model.profile_proportions
        ),
        "from_parameters": lambda: cd.Model.from_parameters(
            q, model.item_parameters(), model.profile_proportions
        ),
        "simulate": partial(cd.simulate, model, len(x)),
        "example": partial(cd.example, len(x)),
        "classify": partial(cd.classify, x, q),
        "check": partial(cd.check, "responses.csv", q),
        "item_analysis": partial(cd.item_analysis, forms["int8 array"], q, missing=-1),
        "compare": partial(cd.compare, x, q),
        "compare, weights": partial(cd.compare, x, q, **designs["weights"]),
        "compare_q": partial(cd.compare_q, x, {"all": q, "merged": cd.merge_skills(q, {"S": ["S0", "S1"]})}),
        "lr_test": lambda: cd.lr_test(fitted("acdm"), fit),
        "lr_test, 4 bootstraps": lambda: cd.lr_test(fitted("dina"), fit, bootstrap=4),
        "select_items": lambda: cd.select_items(fresh()),
        "validate_q": lambda: cd.validate_q(fresh()),
        "validate_q, wald": lambda: cd.validate_q(fresh(), method="wald"),
        "dif": lambda: cd.dif(fresh("groups")),
        "dif, lr": lambda: cd.dif(fresh("groups"), method="lr"),
        "drift": lambda: cd.drift(fresh("anchors"), len(x)),
        "check_q": partial(cd.check_q, q),
        "combine_coders": partial(cd.combine_coders, [q] * 5),
        "merge_skills": partial(cd.merge_skills, q, {"S": ["S0", "S1"]}),
        "cogdiag check": partial(command, "check responses.csv q.csv"),
        "cogdiag fit": partial(command, "fit responses.csv q.csv --out copy.json"),
        "cogdiag compare": partial(command, "compare responses.csv q.csv"),
        "cogdiag score": partial(command, "score model.json responses.csv --out scores.csv"),
    }.items()


def cpu_clock():
    return time.process_time() + sum(os.times()[2:4])


def milliseconds(call, clock):
    """The best of up to 5 calls. The first may import or fit what it needs, so it seldom stands alone."""
    seconds = []
    while len(seconds) < 5 and sum(seconds) < (3 if len(seconds) == 1 else 0.2):
        start = clock()
        call()
        seconds.append(clock() - start)
    return 1000 * min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--only", default="", help="time the calls whose names match this")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that has other work")
    parser.add_argument("--profile", action="store_true", help="show where each call's time goes")
    options = parser.parse_args()
    clock = cpu_clock if options.cpu else time.perf_counter

    def measure(named):
        times = {}
        for name, call in named:
            if re.search(options.only, name):
                times[name] = milliseconds(call, clock)
                if options.profile:
                    profile = cProfile.Profile(clock)
                    profile.runcall(call)
                    print(f"== {name}")
                    pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(25)
        return pd.Series(times, dtype=float)

    tables = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables["Starting"] = measure(STARTING.items()).to_frame("")
        for shape in options.shapes:
            title = "{} items, {} skills, {} seen, {:.0%} missing".format(*SHAPES[shape])
            tables[title] = pd.DataFrame({size: measure(calls(*draw(shape, size))) for size in options.sizes})
    for title, table in tables.items():
        if len(table):
            print(f"\n{title}, in ms\n{table.to_string(float_format='{:,.1f}'.format)}")


if __name__ == "__main__":
    main()
