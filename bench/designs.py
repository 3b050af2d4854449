"""Times weights, groups, skill structures, priors and replicates, beside the R package that has each.

python bench/designs.py [--examinees 100000] [--no-peers]
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd

import cogdiag as cd
import peers
import simulated

GDINA = "GDINA(x, q, verbose = 0, {})"
FAST = "control = list(Cpp = TRUE)"  # It takes neither groups nor other distributions.
CDM = "gdina(x, q, reduced.skillspace = FALSE, progress = FALSE, calc.se = FALSE, {})"


def anchored_call(anchors, q):
    """R GDINA holds an item at its starting values if it is allowed no iterations."""
    starts = []
    for j, size in enumerate(q.sum(axis=1)):
        patterns = sorted(product([1, 0], repeat=size), key=sum)
        if j < len(anchors.items):
            values = [
                anchors.item_probabilities[anchors.items[j], "".join(map(str, own))] for own in patterns
            ]
        else:
            values = [0.2 + 0.6 * np.mean(own) for own in patterns]
        starts.append(f"c({', '.join(map(str, values))})")
    limits = f"rep(c(0, 2000), c({len(anchors.items)}, {len(q) - len(anchors.items)}))"
    listed = ",\n".join(starts)
    return GDINA.format(f"catprob.parm = list({listed}), control = list(Cpp = TRUE, maxitr = {limits})")


def cases(responses, q):
    """Our keywords, and the peer's package and call."""
    rows = np.arange(n := len(responses))
    anchors = cd.fit(responses[:, :20], q[:20]).model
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
            GDINA.format("group = 1 + ((seq_len(nrow(x)) - 1) * 10) %/% nrow(x)"),
        ),
        "hierarchy": (
            {"hierarchy": [("Skill1", "Skill2"), ("Skill2", "Skill3")]},
            "GDINA",
            GDINA.format(f"att.str = list(c(1, 2), c(2, 3)), {FAST}"),
        ),
        "independent": (
            {"distribution": "independent"},
            "GDINA",
            GDINA.format("att.dist = 'independent'"),
        ),
        "log-linear": (
            {"distribution": "loglinear"},
            "GDINA",
            GDINA.format("att.dist = 'loglinear', loglinear = 2"),
        ),
        "higher-order": (
            {"distribution": "higher_order"},
            "GDINA",
            GDINA.format("att.dist = 'higher.order', higher.order = list(model = '2PL')"),
        ),
        "anchors": ({"anchors": anchors}, "GDINA", anchored_call(anchors, q)),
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
    for name, (options, package, call) in cases(responses, q).items():
        if arguments.only and name not in ["plain", *arguments.only]:
            continue
        seconds, fit = peers.timed(lambda options=options: cd.fit(responses, q, monotone=False, **options), 7)
        rows[name] = {"seconds": seconds, "deviance": fit.deviance}
        if arguments.peers and package and peers.has_r_package(package):
            theirs = peers.r_fit(package, responses, q, call=call)
            rows[name] |= {"peer": package, "peer seconds": theirs[0], "peer deviance": theirs[1]}
        print(name, rows[name], file=sys.stderr, flush=True)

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
                lambda table=replicates, method=method: fit.skills(se=cd.Replicates(table, method)), 3
            )[0]
        }

    if arguments.peers and peers.has_r_package("CDM"):
        thirds = cd.Replicates(
            np.arange(len(responses))[:, None] * 3 // len(responses) != np.arange(3), "jk1"
        )
        plain = cd.fit(responses, q, monotone=False)
        script = f"""
            fit <- {CDM.format("")}
            kept <- 1 * outer(((seq_len(nrow(x)) - 1) * 3) %/% nrow(x), 0:2, "!=")
            design <- list(wgt = rep(1, nrow(x)), wgtrep = kept, fayfac = 2 / 3, RR = 3)
            class(design) <- "IRT.repDesign"
            report("seconds", clock(function() IRT.jackknife(fit, design)))
        """
        rows["3 replicates, jk1"] = {
            "seconds": peers.timed(lambda: plain.skills(se=thirds))[0],
            "peer": "CDM",
            "peer seconds": peers.run_r("CDM", responses, q, script)["seconds"],
        }

    table = pd.DataFrame.from_dict(rows, orient="index")
    table.insert(1, "plain fits", table.seconds / table.seconds["plain"])
    if "peer" in table:
        table["ratio"] = table["peer seconds"] / table.seconds
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
