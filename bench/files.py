"""Time the reading layer against pyarrow's readers, on simulated data.

    python bench/files.py [wide raw long ...] [--rows 100000 1000000] [--repeats 3]

Every figure is the best of the repeats. The calls run in this process. The two processes are new: one imports
pyarrow and reads the file, and the other is `cogdiag score`. Both ways of scoring also write CSV.
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

import cogdiag as cd

N_ITEMS, N_SKILLS = 40, 5
LETTERS = np.frombuffer(b"ABCD", np.uint8)
OPTIONS = {
    "wide": {},
    "raw": {"key": "key.csv"},
    "long": {},
    "long-by-item": {},
    "untidy": {"missing": "99", "carry": "name"},
    "strings": {"key": "key.csv", "answers": "marks"},
    "gzip": {},
    "parquet": {},
}
READERS = {"parquet": "import pyarrow.parquet; pyarrow.parquet.read_table({!r})"}
READ_CSV = "import pyarrow.csv; pyarrow.csv.read_csv({!r})"
# The child reports its own peak, since the one that the system keeps includes the parent's at the fork.
CHILD = """
import re
from pathlib import Path
{}
status = Path("/proc/self/status")
print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else "nan")
"""
COMMAND = "from cogdiag.cli import main; assert main() == 0"


def run_child(code, folder, arguments=()):
    """Its peak memory in MB."""
    command = [sys.executable, "-c", CHILD.format(code), *arguments]
    said = subprocess.run(command, capture_output=True, check=True, cwd=folder).stdout
    return float(said.split()[-1]) * 1024 / 1e6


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
    if shape.startswith("long"):
        who, what = np.indices(scores.shape).reshape(2, -1, order="C" if shape == "long" else "F")
        columns = {"id": ids.take(who), "item": pa.array(model.items).take(what), "score": scores[who, what]}
    elif shape == "untidy":  # Quoted text, names that are not ASCII, blanks and a code of two digits.
        scores = np.where(random.random(scores.shape, np.float32) < 0.02, 99, scores)
        names = pa.array(["Lee, Ann", "张伟", "Zoë Müller", "Bo"]).take(random.integers(4, size=n))
        cells = [pa.array(column, mask=random.random(n) < 0.1) for column in scores.T]
        columns = {"id": ids, "name": names, **dict(zip(model.items, cells, strict=True))}
    elif "key" not in OPTIONS[shape]:
        columns = {"id": ids, **dict(zip(model.items, scores.T, strict=True))}
    else:
        key = random.integers(4, size=N_ITEMS, dtype=np.int8)
        pd.DataFrame({"key": list(map(chr, LETTERS[key]))}, model.q.index).to_csv(folder / "key.csv")
        marks = LETTERS[(key + (1 - scores) * random.integers(1, 4, scores.shape, np.int8)) % 4]
        marks = np.ascontiguousarray(marks)
        by_item = dict(zip(model.items, marks.view("S1").T, strict=True))
        columns = {"id": ids, **(by_item if shape == "raw" else {"marks": marks.view(f"S{N_ITEMS}").ravel()})}
    path = folder / {"gzip": "responses.csv.gz", "parquet": "responses.parquet"}.get(shape, "responses.csv")
    if shape == "parquet":
        parquet.write_table(pa.table(columns), path)
    else:
        with gzip.open(path, "wb", 1) if shape == "gzip" else path.open("wb") as file:
            quoting = "needed" if shape == "untidy" else "none"
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(quoting_style=quoting))
    return path


def measure(shape, n, model, folder, repeats):
    path, out = write_responses(shape, n, model, folder), folder / "scores.csv"
    options = {name: folder / value if name == "key" else value for name, value in OPTIONS[shape].items()}
    arguments = ["score", "model.json", path, "--out", out, *(f"--{k}={v}" for k, v in options.items())]
    reader, peaks = READERS.get(shape, READ_CSV).format(str(path)), []
    jobs = [
        lambda: exec(reader),
        lambda: cd.read_responses(path, model.q, **options),
        lambda: model.score_file(path, out, **options),
        lambda: run_child(reader, folder),
        lambda: peaks.append(run_child(COMMAND, folder, arguments)),
    ]

    def seconds(job):
        out.unlink(missing_ok=True)
        return timeit.timeit(job, number=1)

    call, reading, scoring, process, command = (min(seconds(job) for _ in range(repeats)) for job in jobs)
    cells = [shape, f"{n:,}", f"{path.stat().st_size / 1e6:.0f}", f"{call:.2f}"]
    cells += [f"{own:.2f} ({own / call:.1f}x)" for own in (reading, scoring)]
    cells += [f"{process:.2f}", f"{command:.2f} ({command / process:.1f}x)", f"{command / call:.1f}x"]
    return f"| {' | '.join(cells)} | {min(peaks):.0f} |"


def best(work, repeats):
    return min(timeit.repeat(work, number=1, repeat=repeats))


def in_memory(model, n, repeats):
    frame = cd.simulate(model, n, seed=0)
    sources = {"int8 array": frame.to_numpy(np.int8)}
    sources |= {f"{kind} frame": frame.astype(kind) for kind in ("int64", "float64", "Int8", "int8[pyarrow]")}
    q = model.specification.q
    for name, source in sources.items():
        seconds = best(lambda source=source: cd.read_responses(source, q), repeats)
        print(f"read_responses, {n:,} examinees, {name}: {1e3 * seconds:.2f} ms")


def workbook(model, n, path, repeats):
    cd.write_table(cd.simulate(model, n, seed=0).rename_axis("id"), path)
    peer = best(lambda: pd.read_excel(path, engine="calamine"), repeats)
    own = best(lambda: cd.read_responses(path, model.q), repeats)
    print(f"read_responses, {n:,} examinees, workbook: {own:.2f} s; pandas with calamine: {peer:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*OPTIONS, "memory", "excel"])
    parser.add_argument("--rows", nargs="*", type=int, default=[100_000, 1_000_000], help="examinees")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    model = dina_model()
    print(
        "| File | Examinees | MB | Arrow call | read_responses | score_file "
        "| Arrow process | Command | To the call | Peak MB |"
    )
    print("|---" * 10 + "|")
    with tempfile.TemporaryDirectory() as name:
        model.save(Path(name) / "model.json")
        for shape in arguments.shapes:
            if shape == "excel":
                workbook(model, 20_000, Path(name) / "responses.xlsx", arguments.repeats)
            elif shape == "memory":
                for n in (3000, *arguments.rows):
                    in_memory(model, n, 3 * arguments.repeats)
            else:
                for n in arguments.rows:
                    print(measure(shape, n, model, Path(name), arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
