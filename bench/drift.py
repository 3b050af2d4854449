"""How often cd.drift names an anchor, in simulated pairs of years: python bench/drift.py"""

import math

import pandas as pd

import cogdiag as cd

REPLICATIONS, N_NOW, SHIFT = 200, 2000, 0.09
EXAMPLE = cd.example()


def replication(n_earlier, seed, harder):
    """Both years have the example's items, but all except eight go by a new name, and so are no anchors."""
    options, q, truth = {"model": "acdm", "starts": 2, "threads": 1}, EXAMPLE.q, EXAMPLE.model
    earlier = cd.fit(cd.simulate(truth, n_earlier, seed=seed), q, **options).model
    renamed = q.rename(index=lambda item: item if item in q.index[6:14] else f"new {item}")
    same, changed = (
        cd.fit(
            cd.simulate(model, N_NOW, seed=REPLICATIONS + seed).to_numpy(),
            renamed,
            anchors=earlier,
            **options,
        )
        for model in (truth, harder)
    )
    return {
        "false alarm, anchors taken as exact": cd.drift(same, math.inf).drifted.any(),
        "false alarm": cd.drift(same, n_earlier).drifted.any(),
        f"finds a shift of {SHIFT}": cd.drift(changed, n_earlier).drifted["I10"],
    }


def main():
    success = EXAMPLE.model.item_probabilities
    success -= SHIFT * (success.index.get_level_values("item") == "I10")
    harder = cd.Model.from_probabilities(EXAMPLE.q, success, EXAMPLE.model.profile_proportions)
    shares = {
        n: pd.DataFrame(replication(n, seed, harder) for seed in range(REPLICATIONS)).mean()
        for n in (500, 2000, 20_000)
    }
    print((100 * pd.DataFrame(shares)).rename_axis(columns="% by last year's examinees").to_string())


if __name__ == "__main__":
    main()
