"""Times weights, groups, skill structures, priors and replicates, beside the R package that has each.

python bench/designs.py [--examinees 100000] [--seed 1] [--no-peers]
"""

import argparse
import sys
from functools import partial
from itertools import chain, product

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
        # Its priors are normal, not beta. With so many examinees, neither moves the estimates much.
        "prior": ({"prior": True}, "CDM", CDM.format("prior_intercepts = cbind(rep(0.3, nrow(q)), 1)")),
    }


def time_fits(responses, q, only, with_peers):
    chosen = {
        name: case for name, case in cases(responses, q).items() if name in ["plain", *(only or [name])]
    }
    fits = {name: partial(cd.fit, responses, q, monotone=False, **case[0]) for name, case in chosen.items()}
    # In turns, so that a slow spell of the machine falls on all alike.
    seconds = pd.DataFrame(
        [{name: peers.timed(fit)[0] for name, fit in fits.items()} for _ in range(15)]
    ).median()
    for name, (_, package, call) in chosen.items():
        row = {
            "seconds": seconds[name],
            "fits": seconds[name] / seconds["plain"],
            "deviance": fits[name]().deviance,
        }
        if with_peers and package and peers.has_r_package(package):
            theirs = peers.r_fit(package, responses, q, call=call)
            row |= {"peer": package, "peer seconds": theirs[0], "peer deviance": theirs[1]}
        yield name, row


def time_replicates(responses, q):
    """In units of the weighted fit that they repeat."""
    random = np.random.default_rng(0)
    weights, signs = random.uniform(0.5, 1.5, len(responses)), random.choice([-1, 1], (len(responses), 1))
    zones = np.arange(len(responses)) % 80
    for method, factors in {
        "jk2": 1 + signs * (zones[:, None] == np.arange(80)),
        "fay": 1 + signs * random.choice([-0.5, 0.5], (80, 80))[zones],
    }.items():
        table = pd.DataFrame(weights[:, None] * factors)
        unit, fit = peers.timed(lambda: cd.fit(responses, q, weights=weights), 15)
        seconds = peers.timed(lambda f=fit, t=table, m=method: f.skills(se=cd.Replicates(t, m)), 3)[0]
        yield f"80 replicates, {method}", {"seconds": seconds, "fits": seconds / unit}


def time_the_rest(responses, q):
    """Beside whichever of their peers are installed."""
    thirds = np.arange(len(responses))[:, None] * 3 // len(responses) != np.arange(3)
    plain = cd.fit(responses, q, monotone=False)
    jackknife = f"""
        fit <- {CDM.format("")}
        kept <- 1 * outer(((seq_len(nrow(x)) - 1) * 3) %/% nrow(x), 0:2, "!=")
        design <- list(wgt = rep(1, nrow(x)), wgtrep = kept, fayfac = 2 / 3, RR = 3)
        class(design) <- "IRT.repDesign"
    """
    for name, ours, package, setting, theirs in [
        (
            "3 replicates, jk1",
            lambda: plain.skills(se=cd.Replicates(thirds, "jk1")),
            "CDM",
            jackknife,
            "IRT.jackknife(fit, design)",
        ),
        ("NPC", lambda: cd.classify(responses, q, method="npc"), "NPCDTools", "", "NPC(x, q)"),
        ("GNPC", lambda: cd.classify(responses, q), "NPCDTools", "", "GNPC(x, q, track.convergence = FALSE)"),
    ]:
        if peers.has_r_package(package):
            script = f'{setting}\nreport("peer seconds", clock(function() {theirs}))'
            yield (
                name,
                {"seconds": peers.timed(ours, 3)[0], "peer": package}
                | peers.run_r(package, responses, q, script),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examinees", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", nargs="*")
    arguments = parser.parse_args()
    responses, q, _ = simulated.draw(arguments.examinees, *simulated.SHAPES["state"][1:], seed=arguments.seed)
    rows = {}
    for name, row in chain(
        time_fits(responses, q, arguments.only, arguments.peers),
        time_replicates(responses, q),
        time_the_rest(responses, q) if arguments.peers else [],
    ):
        rows[name] = row
        print(name, row, file=sys.stderr, flush=True)
    table = pd.DataFrame.from_dict(rows, orient="index")
    if "peer" in table:
        table["ratio"] = table["peer seconds"] / table.seconds
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
