"""Reproduces docs/benchmarks.md and its chart: python bench/run.py [FOLDER...]

A folder holds responses.csv and qmatrix.csv. With R GDINA and R CDM installed, it takes an hour or more.
"""

import subprocess
import sys
from pathlib import Path

import peers
import simulated

HERE = Path(__file__).parent


def main():
    folders = sys.argv[1:]
    chart = ["--chart", HERE.parent / "docs/images/speed.png"] if peers.has_r_package("GDINA") else []
    for script, *arguments in [
        ["calibration.py", *simulated.SHAPES, *folders, *chart],
        ["many_skills.py"],
        ["designs.py"],
        ["evaluation.py", "state", *folders],
    ]:
        print(f"\n== {script}", flush=True)
        subprocess.run([sys.executable, HERE / script, *arguments], check=True)


if __name__ == "__main__":
    main()
