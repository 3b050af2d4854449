"""Simulates from models fitted to real data, and checks the size, power and coverage of the statistics.

    python bench/validity.py FOLDER... [--replications 500]

A folder holds responses.csv and qmatrix.csv; "example" is the built-in example.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cogdiag as cd

FAMILY = {"acdm": "additive", "rrum": "additive"}
RULES = ["bic", "aic", "lr", "close"]
fit = partial(cd.fit, threads=1)


def m2_rejects(responses, q):
    return fit(responses, q).absolute_fit()["m2_p"] < 0.05


def without_a_skill(q):
    """Leaves out the last skill. Items that needed it alone go to the first."""
    rest = q.iloc[:, :-1].copy()
    rest.loc[rest.sum(axis=1) == 0, rest.columns[0]] = 1
    return rest


def coverage(truth, result):
    table = result.item_parameters().assign(truth=truth.item_parameters()["estimate"]).dropna()
    return ((table.estimate - table.truth).abs() < 1.96 * table.se).mean()


def estimation(truth, result, skills):
    scores = result.model.score(result.responses)[list(skills)].fillna(False).to_numpy(dtype=bool)
    reliability = result.reliability()
    return {
        "95% intervals cover": coverage(truth, result),
        "profile accuracy, reported less true": reliability.test_accuracy
        - (scores == skills).all(axis=1).mean(),
        "the same, estimates taken as exact": reliability.plug_in_accuracy
        - (scores == skills).all(axis=1).mean(),
        "skill accuracy, reported less true": reliability.skills.accuracy.mean()
        - (scores == skills).to_numpy().mean(),
    }


def saturated_truth(truth, n, seed):
    responses, skills = cd.simulate(truth, n, seed=seed, profiles=True)
    random, q = np.random.default_rng([seed, 1]), truth.q
    result = fit(responses, q)
    unseen = random.integers(4, size=(n, 1)) == np.arange(len(q)) % 4
    return estimation(truth, result, skills) | {
        "M2 rejects": result.absolute_fit()["m2_p"] < 0.05,
        "M2 rejects, 30% missing": m2_rejects(responses.mask(random.random(responses.shape) < 0.3), q),
        "M2 rejects, booklets": m2_rejects(responses.mask(unseen), q),
        "power: M2 rejects a skill left out": m2_rejects(responses, without_a_skill(q)),
    }


def reduced_truth(truth, n, seed):
    name = truth.specification.name
    responses, skills = cd.simulate(truth, n, seed=seed, profiles=True)
    comparison = cd.compare(responses, truth.q, threads=1)
    wald = (
        cd.select_items(comparison.fits["gdina"], models={name, "dina"} if name == "acdm" else [name])
        .table["p"]
        .lt(0.05)
        .groupby("model")
        .mean()
    )
    figures = estimation(truth, comparison.fits[name], skills) | {
        "M2 rejects": comparison.table.m2_p[name] < 0.05,
        "LR rejects": comparison.table.lr_p[name] < 0.05,
        "Wald rejects": wald[name],
    }
    for rule in RULES:
        chosen = comparison.recommend(rule).recommended
        figures[f"{rule} finds the family"] = FAMILY.get(chosen, chosen) == FAMILY.get(name, name)
    if name == "acdm":
        figures |= {
            "power: LR rejects DINA": comparison.table.lr_p["dina"] < 0.05,
            "power: Wald rejects DINA": wald["dina"],
        }
    return figures


def designs(truth, n, seed):
    """Two groups with no DIF; and weights that follow the skills, with examinees sampled against them."""
    random, q = np.random.default_rng([seed, 2]), truth.q
    responses, skills = cd.simulate(truth, 4 * n, seed=seed, profiles=True)
    ability = skills.mean(axis=1).to_numpy()
    grouped = fit(
        responses[: 2 * n],
        q,
        truth.specification.name,
        groups=random.random(2 * n) < 0.4 + 0.2 * ability[: 2 * n],
    )
    chance = (0.1 + 0.3 * ability) * random.choice([0.6, 1.4], 4 * n)
    kept = random.random(4 * n) < chance
    weighted, saturated = (
        fit(responses[kept], q, model, weights=1 / chance[kept])
        for model in (truth.specification.name, "gdina")
    )
    return {
        "DIF Wald rejects": cd.dif(grouped).p.lt(0.05).mean(),
        "DIF LR rejects": cd.dif(grouped, anchors=q.index[4:], method="lr").p.lt(0.05).mean(),
        "weighted: 95% intervals cover": coverage(truth, weighted),
        "weighted: M2 rejects": weighted.absolute_fit()["m2_p"] < 0.05,
        "weighted: LR rejects": cd.lr_test(weighted, saturated).p < 0.05,
    }


STUDIES = {
    "gdina": ("gdina", saturated_truth),
    **{name: (name, reduced_truth) for name in ("dina", "dino", "acdm", "rrum")},
    "designs": ("acdm", designs),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=["example"])
    parser.add_argument("--replications", type=int, default=500)
    parser.add_argument("--studies", nargs="*", default=list(STUDIES))
    arguments = parser.parse_args()
    for folder in arguments.folders:
        data = (
            (cd.example().responses, cd.example().q)
            if folder == "example"
            else (Path(folder, "responses.csv"), Path(folder, "qmatrix.csv"))
        )
        columns = {}
        for label in arguments.studies:
            model, study = STUDIES[label]
            real = cd.fit(*data, model)
            with ProcessPoolExecutor(os.cpu_count()) as pool:
                rows = pool.map(
                    partial(study, real.model, real.n_examinees), range(arguments.replications), chunksize=5
                )
                columns[label] = pd.DataFrame(list(rows), dtype=float).mean()
        print(f"\n{Path(folder).name}, {arguments.replications} replications; a column per generating model")
        print(pd.concat(columns, axis=1).to_string(float_format="{:.3f}".format, na_rep=""), flush=True)


if __name__ == "__main__":
    main()
