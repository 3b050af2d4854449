"""Times partial credit, embedding and streaming on simulated data.

python bench/scale.py partial-credit | embedding | streaming [--rows 2000000 20000000] [--format csv]
"""

import argparse
import os
import tempfile
import timeit
from itertools import product, starmap
from pathlib import Path

import numpy as np
import pandas as pd

import cogdiag as cd
import peers
import simulated
from files import run_child

FIT = "cd.fit(data, 'q.csv', {})"
SCORE = "cd.load('model.json').score_file(data, out, {})"
JOBS = {
    "fit-complete": ("complete", FIT.format("")),
    "fit": ("blanks", FIT.format("")),
    "fit-groups": ("blanks", FIT.format("groups='region'")),
    "fit-weights": ("blanks", FIT.format("weights='weight'")),
    "fit-raw": ("raw", "cd.fit(cd.read_responses(data, 'q.csv', key='key.csv'), 'q.csv')"),
    "fit-long": ("long", FIT.format("")),
    "summary": ("blanks", f"{FIT.format('')}.summary()"),
    "score": ("blanks", SCORE.format("carry='region'")),
    "score-long": ("long", SCORE.format("")),
}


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


def write_simulated(model, n, path, shape):
    """Ids are text and out of order. But for "complete", a tenth of the cells are blank, and some rows."""
    random, step = np.random.default_rng(0), 100_000 if shape == "long" else 500_000

    def chunk(seed, numbers):
        table = cd.simulate(model, len(numbers), seed=seed)
        table = table.set_axis("S" + pd.Index(numbers + 10**8, name="id").astype(str))
        if shape == "complete":
            return table
        blank = (random.random(table.shape, np.float32) < 0.1) | (numbers % 1000 == 0)[:, None]
        if shape == "long":
            who, what = np.nonzero(~blank)
            columns = {
                "item": pd.Categorical.from_codes(what, table.columns),
                "score": table.to_numpy()[~blank],
            }
            return pd.DataFrame(columns, table.index[who])
        if shape == "raw":  # A is right.
            codes = np.where(blank, -1, (1 - table) * random.integers(1, 4, table.shape, np.int8))
            return pd.DataFrame(codes, table.index, table.columns).apply(
                pd.Categorical.from_codes, args=[[*"ABCD"]]
            )
        regions = pd.Categorical.from_codes(numbers % 4, ["north", "east", "south", "west"])
        weights = random.uniform(0.5, 2, len(table)).round(3)
        return table.astype("Int8").mask(blank).assign(weight=weights, region=regions)

    cd.write_table(starmap(chunk, enumerate(np.split(random.permutation(n), range(step, n, step)))), path)


def streaming(options):
    x, q, _ = simulated.draw(*simulated.SHAPES["state"])
    model = cd.fit(x, q).model
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.q.to_csv(folder / "q.csv")
        model.q.iloc[:, :0].assign(key="A").to_csv(folder / "key.csv")
        model.save(folder / "model.json")
        for n, job in product(options.rows, options.jobs):
            shape, call = JOBS[job]
            data = Path(options.keep or folder, f"{shape}{n}.{options.format}").resolve()
            if not data.exists():
                write_simulated(model, n, data, shape)
            code = f"import cogdiag as cd; data, out = {str(data)!r}, 'out.{options.format}'; {call}"
            before, peak, after = os.times(), run_child(code, folder), os.times()
            used = after.children_user + after.children_system - before.children_user - before.children_system
            print(
                f"{n:,} examinees, {data.stat().st_size / 1e6:,.0f} MB, {job}: "
                f"{after.elapsed - before.elapsed:.1f} s, {used:.1f} s of CPU, peak {peak:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    parts = {"partial-credit": partial_credit, "embedding": embedding, "streaming": streaming}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=list(JOBS))
    parser.add_argument("--keep", help="a folder in which the simulated files stay for the next run")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
