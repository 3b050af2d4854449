"""Times weights, groups, skill structures, priors and replicates, beside the R package that has each.

python bench/designs.py [--examinees 100000] [--no-peers]
"""

import argparse

import numpy as np
import pandas as pd

import cogdiag as cd
import peers
import simulated

GDINA = "GDINA(x, q, verbose = 0, {})"
FAST = "control = list(Cpp = TRUE)"
CDM = "gdina(x, q, reduced.skillspace = FALSE, progress = FALSE, calc.se = FALSE, {})"


def cases(n):
    """Our keywords, and the peer's package and call."""
    rows = np.arange(n)
    return {
        "plain": ({}, None, None),
        "weights": (
            {"weights": 0.5 + rows % 3 / 2},
            "CDM",
            CDM.format("weights = 0.5 + (seq_len(nrow(x)) - 1) %% 3 / 2"),
        ),
        "ten groups": (
            {"groups": rows * 10 // n},
            "GDINA",
            GDINA.format(f"group = 1 + ((seq_len(nrow(x)) - 1) * 10) %/% nrow(x), {FAST}"),
        ),
        "hierarchy": (
            {"hierarchy": [("Skill1", "Skill2"), ("Skill2", "Skill3")]},
            "GDINA",
            GDINA.format(f"att.str = list(c(1, 2), c(2, 3)), {FAST}"),
        ),
        "independent": (
            {"distribution": "independent"},
            "GDINA",
            GDINA.format(f"att.dist = 'independent', {FAST}"),
        ),
        "log-linear": (
            {"distribution": "loglinear"},
            "GDINA",
            GDINA.format(f"att.dist = 'loglinear', loglinear = 2, {FAST}"),
        ),
        "higher-order": (
            {"distribution": "higher_order"},
            "GDINA",
            GDINA.format(f"att.dist = 'higher.order', higher.order = list(model = '2PL'), {FAST}"),
        ),
        "NIDA": ({"model": "nida"}, None, None),
        "prior": ({"prior": True}, None, None),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examinees", type=int, default=100_000)
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", nargs="*")
    arguments = parser.parse_args()
    responses, q, _ = simulated.draw(arguments.examinees, *simulated.SHAPES["state"][1:])
    rows = {}
    for name, (options, package, call) in cases(len(responses)).items():
        if arguments.only and name not in ["plain", *arguments.only]:
            continue
        seconds, fit = peers.timed(lambda options=options: cd.fit(responses, q, monotone=False, **options), 7)
        rows[name] = {"seconds": seconds, "deviance": fit.deviance}
        if arguments.peers and package and peers.has_r_package(package):
            theirs = peers.r_fit(package, responses, q, call=call)
            rows[name] |= {"peer": package, "peer seconds": theirs[0], "peer deviance": theirs[1]}

    random = np.random.default_rng(0)
    weights, signs = random.uniform(0.5, 1.5, len(responses)), random.choice([-1, 1], (len(responses), 1))
    zones = np.arange(len(responses)) % 80
    fit = cd.fit(responses, q, weights=weights)
    for method, factors in {
        "jk2": 1 + signs * (zones[:, None] == np.arange(80)),
        "fay": 1 + signs * random.choice([-0.5, 0.5], (80, 80))[zones],
    }.items():
        replicates = pd.DataFrame(weights[:, None] * factors)
        rows[f"80 replicates, {method}"] = {
            "seconds": peers.timed(
                lambda table=replicates, method=method: fit.skills(se=cd.Replicates(table, method))
            )[0]
        }

    table = pd.DataFrame.from_dict(rows, orient="index")
    table.insert(1, "plain fits", table.seconds / table.seconds["plain"])
    if "peer" in table:
        table["ratio"] = table["peer seconds"] / table.seconds
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
