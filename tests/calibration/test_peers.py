"""Figures that other programs gave on these simulated data."""

import numpy as np
import pytest

import cogdiag as cd
import oracle


def test_jackknife_errors_agree_with_r_cdm():
    """IRT.jackknife of CDM 8.3-14, whose factor on the sum of squares comes to 1 here, not 19/20."""
    q, rows = oracle.random_q(9, 2), np.arange(1200)
    weights = 0.5 + rows % 3 / 2
    fit = cd.fit(cd.simulate(oracle.random_model(q, "dina"), 1200), q, "dina", weights=weights)
    replicates = cd.Replicates(weights[:, None] * (rows[:, None] // 60 != np.arange(20)), "jk1", scale=1)
    intercepts = [0.016085, 0.027666, 0.012103, 0.032506, 0.015976, 0.017477, 0.014351, 0.024984, 0.011185]
    effects = [0.019170, 0.045537, 0.017408, 0.050553, 0.026782, 0.023461, 0.016856, 0.036283, 0.017554]
    np.testing.assert_allclose(
        fit.item_parameters("effects", se=replicates).se, np.ravel([intercepts, effects], "F"), rtol=0.005
    )
    np.testing.assert_allclose(fit.skills(se=replicates).se, [0.013627, 0.031122], rtol=0.005)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (
            "npc",
            "001 111 100 111 010 011 111 010 001 000 111 001 010 111 010 110 100 010 10? 100 011 101 001 111",
        ),
        (
            "gnpc",
            "001 111 100 111 010 010 111 010 001 000 011 001 010 011 010 110 100 010 100 100 011 101 001 111",
        ),
    ],
)
def test_nonparametric_profiles_agree_with_r_npcdtools(method, expected):
    """NPCDTools 1.1.0, which breaks ties at random: it gave 101 where ours shows the tie."""
    q = oracle.random_q(41, 3)
    profiles = cd.classify(cd.simulate(oracle.random_model(q), 30, seed=1), q, method=method).profile
    assert profiles[:24].tolist() == expected.split()
