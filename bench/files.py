"""Time the reading layer against pyarrow's CSV reader, on simulated data.

    python bench/files.py [wide raw strings long] [--rows 100000 1000000] [--repeats 3]

Every figure is the best of the repeats. The two calls run in this process. The two commands are new
processes: one imports pyarrow and reads the file, and the other is `cogdiag score`, which also writes CSV.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import cogdiag as cd
from cogdiag.data.qmatrix import read_qmatrix

N_ITEMS, N_SKILLS = 40, 5
LETTERS = np.frombuffer(b"ABCD", np.uint8)
OPTIONS = {
    "wide": {},
    "raw": {"key": "key.csv"},
    "strings": {"key": "key.csv", "answers": "marks"},
    "long": {},
}
READ = "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"
# The child reports its own peak, since the one that the system keeps includes the parent's at the fork.
SCORE = """
import re, sys
from pathlib import Path
from cogdiag.cli import main
assert main(sys.argv[1:]) == 0
status = Path("/proc/self/status")
print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else "nan")
"""


def dina_model():
    items = [f"Item{item + 1}" for item in range(N_ITEMS)]
    needs = [[skill in (item % N_SKILLS, item // 8) for skill in range(N_SKILLS)] for item in range(N_ITEMS)]
    q = pd.DataFrame(needs, items, [f"skill{skill + 1}" for skill in range(N_SKILLS)])
    parameters = {item: {"guess": 0.25, "slip": 0.15} for item in items}
    proportions = {f"{profile:0{N_SKILLS}b}": 0.5**N_SKILLS for profile in range(2**N_SKILLS)}
    return cd.Model.from_parameters(q, parameters, proportions, model="dina")


def write_responses(shape, n, model, folder):
    """Ids are text and out of order, which is the slow case for finding repeats."""
    random = np.random.default_rng(0)
    scores = cd.simulate(model, n, seed=0).to_numpy(np.int8)
    ids = pa.array([f"S{number:07}" for number in random.permutation(n)])
    if shape == "long":
        who, what = np.repeat(np.arange(n), N_ITEMS), np.tile(np.arange(N_ITEMS), n)
        columns = {"id": ids.take(who), "item": pa.array(model.items).take(what), "score": scores.ravel()}
    elif shape == "wide":
        columns = {"id": ids, **dict(zip(model.items, scores.T, strict=True))}
    else:
        key = random.integers(4, size=N_ITEMS, dtype=np.int8)
        pd.DataFrame({"key": list(map(chr, LETTERS[key]))}, model.q.index).to_csv(folder / "key.csv")
        marks = LETTERS[(key + (1 - scores) * random.integers(1, 4, scores.shape, np.int8)) % 4]
        marks = np.ascontiguousarray(marks)
        by_item = dict(zip(model.items, marks.view("S1").T, strict=True))
        columns = {"id": ids, **(by_item if shape == "raw" else {"marks": marks.view(f"S{N_ITEMS}").ravel()})}
    csv.write_csv(pa.table(columns), folder / "responses.csv", csv.WriteOptions(quoting_style="none"))
    return folder / "responses.csv"


def best(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(shape, n, model, folder, repeats):
    path = write_responses(shape, n, model, folder)
    options = {name: folder / value if name == "key" else value for name, value in OPTIONS[shape].items()}
    arguments = [folder / "model.json", path, "--out", folder / "scores.csv"]
    arguments += [f"--{name}={value}" for name, value in options.items()]
    peaks = []

    def run(code, *given):
        return subprocess.run([sys.executable, "-c", code, *given], capture_output=True, check=True).stdout

    call = best(lambda: csv.read_csv(path), repeats)
    reading = best(lambda: cd.read_responses(path, model.q, **options), repeats)
    process = best(lambda: run(READ, path), repeats)
    command = best(lambda: peaks.append(float(run(SCORE, "score", *arguments)) / 1024), repeats)
    return (
        f"| {shape} | {n:,} | {path.stat().st_size / 1e6:.0f} | {call:.2f} | {reading:.2f} "
        f"({reading / call:.1f}x) "
        f"| {process:.2f} | {command:.2f} ({command / process:.1f}x) | {min(peaks):.0f} |"
    )


def in_memory(repeats):
    """What reading adds to a small fit."""
    example = cd.example(3000)
    q, frame = example.model.specification.q, example.responses
    sources = {
        "int8 array": frame.to_numpy(np.int8),
        "float frame": frame.astype(float),
        "Int8 frame": frame.astype("Int8"),
    }
    for name, source in sources.items():
        seconds = best(lambda source=source: cd.read_responses(source, q), 20 * repeats)
        print(f"3,000 x 20 {name}: {1e3 * seconds:.2f} ms")
    print(f"Its Q-matrix from a frame: {1e3 * best(lambda: read_qmatrix(example.q), 20 * repeats):.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(OPTIONS))
    parser.add_argument("--rows", nargs="*", type=int, default=[100_000, 1_000_000], help="examinees")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    model = dina_model()
    print("| Shape | Examinees | MB | read_csv call | read_responses | read_csv process | score | Peak MB |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as name:
        model.save(Path(name) / "model.json")
        for shape in arguments.shapes:
            for n in arguments.rows:
                print(measure(shape, n, model, Path(name), arguments.repeats), flush=True)
    in_memory(arguments.repeats)


if __name__ == "__main__":
    main()
