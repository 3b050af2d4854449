"""Times fits with 20 skills, and G-DINA on any folders given: python bench/many_skills.py [FOLDER...]"""

import sys
from functools import partial
from pathlib import Path

import cogdiag as cd
import peers
import simulated


def main():
    responses, q, _ = simulated.draw(500, 80, 20, 80)
    fits = {
        Path(folder).name: partial(cd.fit, Path(folder, "responses.csv"), Path(folder, "qmatrix.csv"))
        for folder in sys.argv[1:]
    } | {
        f"500 x 80, 20 skills, {name}": partial(cd.fit, responses, q, distribution=name)
        for name in ("higher_order", "loglinear")
    }
    for name, fit in fits.items():
        seconds, result = peers.timed(fit)
        print(f"{name}: {seconds:.1f} s, deviance {result.deviance:.2f}. {result.convergence}", flush=True)


if __name__ == "__main__":
    main()
