"""Times the statistics of a fit, and the comparison of five models, beside R GDINA if it is installed.

    python bench/evaluation.py [state FOLDER ...]

A simulated shape times the statistics, and a folder the comparison.
"""

import argparse
from dataclasses import replace

import pandas as pd

import cogdiag as cd
import peers
import simulated
from calibration import load

STATISTICS = {
    "absolute fit": (lambda fit: fit.absolute_fit(), "modelfit(fit)"),
    "item fit": (lambda fit: (fit.item_fit(), fit.pair_residuals()), "itemfit(fit)"),
    "accuracy": (lambda fit: fit.reliability("map"), "CA(fit)"),
    "standard errors": (lambda fit: fit.item_parameters(), "coef(fit, withSE = TRUE, SE.type = 3)"),
    "Q validation": (cd.validate_q, "Qval(fit)"),
    "Wald tests": (cd.select_items, "modelcomp(fit)"),
}
R_COMPARISON = """report("five models with M2", clock(function()
    for (model in c("GDINA", "DINA", "DINO", "ACDM", "RRUM"))
        modelfit(GDINA(x, q, model = model, verbose = 0))))"""


def statistics(responses, q):
    fit = cd.fit(responses, q, missing=-1)
    # A fit keeps the sums that statistics share, so each is timed on a fresh copy.
    ours = {
        name: peers.timed(lambda call=call: call(replace(fit, evidence=replace(fit.evidence))), 5)[0]
        for name, (call, _) in STATISTICS.items()
    }
    lines = [f'report("{name}", clock(function() {call}))' for name, (_, call) in STATISTICS.items()]
    return ours, "\n".join([f"fit <- {peers.R_FITS['GDINA']}", *lines])


def comparison(responses, q):
    return {
        "five models with M2": peers.timed(lambda: cd.compare(responses, q, missing=-1), 5)[0]
    }, R_COMPARISON


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["state"])
    for workload in parser.parse_args().workloads:
        responses, q = load(workload, simulated.draw, 1)
        ours, script = (statistics if workload in simulated.SHAPES else comparison)(responses, q)
        theirs = peers.run_r("GDINA", responses, q, script) if peers.has_r_package("GDINA") else {}
        table = pd.DataFrame({"cogdiag": ours, "R GDINA": theirs}, dtype=float)
        if len(table) > 1:
            table.loc["all"] = table.sum(min_count=1)
        print(
            f"\n{workload}, in "
            f"seconds\n{table.assign(ratio=table['R GDINA'] / table.cogdiag).round(3).to_string()}",
            flush=True,
        )


if __name__ == "__main__":
    main()
