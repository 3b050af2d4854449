"""The power of R GDINA's tests and of ours, on the same simulated data.

python bench/peer_power.py FOLDER REPLICATIONS
"""

import sys
from pathlib import Path

import pandas as pd

import cogdiag as cd
import peers
from validity import m2_rejects, without_a_skill

EACH = """for (rows in split(seq_len(nrow(x)), rep(seq_len({count}), each = nrow(x) / {count}))) {{
    fit <- GDINA(x[rows, ], q, verbose = 0)
    {body}
}}"""
AGAINST_DINA = """dina <- GDINA(x[rows, ], q, model = "DINA", verbose = 0)
    df <- extract(fit, "npar") - extract(dina, "npar")
    report(paste("LR", rows[1]), pchisq(deviance(dina) - deviance(fit), df, lower.tail = FALSE) < 0.05)
    p <- as.matrix(extract(modelcomp(fit, models = "DINA"), "pvalues"))
    report(paste("Wald", rows[1]), mean(p < 0.05, na.rm = TRUE))"""
M2 = 'report(paste("M2", rows[1]), isTRUE(modelfit(fit)$M2.pvalue < 0.05))'


def main(folder, count):
    real = [
        cd.fit(Path(folder, "responses.csv"), Path(folder, "qmatrix.csv"), name) for name in ("acdm", "gdina")
    ]
    additive, saturated = (
        [cd.simulate(fit.model, fit.n_examinees, seed=seed) for seed in range(count)] for fit in real
    )
    q, ours, theirs = real[0].model.q, [], {}
    for one, other in zip(additive, saturated, strict=True):
        gdina = cd.fit(one, q)
        wald = cd.select_items(gdina, models=["dina"]).table.p.lt(0.05).mean()
        ours.append(
            {
                "LR": cd.lr_test(cd.fit(one, q, "dina"), gdina).p < 0.05,
                "Wald": wald,
                "M2": m2_rejects(other, without_a_skill(q)),
            }
        )
    for sets, matrix, body in ((additive, q, AGAINST_DINA), (saturated, without_a_skill(q), M2)):
        theirs |= peers.run_r(
            "GDINA", pd.concat(sets).to_numpy().copy(), matrix, EACH.format(count=count, body=body)
        )
    means = pd.Series(theirs).groupby(lambda name: name.split()[0]).mean()
    print(pd.DataFrame({"cogdiag": pd.DataFrame(ours, dtype=float).mean(), "R GDINA": means}).round(3))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
