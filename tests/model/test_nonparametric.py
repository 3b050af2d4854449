import numpy as np
import pytest

import cogdiag as cd
import oracle

Q = oracle.random_q(30, 3)


@pytest.mark.parametrize(("gate", "model"), [("and", "dina"), ("or", "dino")])
def test_npc_takes_the_least_hamming_distance(gate, model):
    truth = oracle.random_model(Q, model)
    x = oracle.with_gaps(cd.simulate(truth, 40), "scattered")
    distances = np.nansum(np.abs(x[:, :, None] - (oracle.success(truth) > 0.5)), axis=1)
    table = cd.classify(x, Q, method="npc", gate=gate)
    np.testing.assert_allclose(table.distance, distances.min(axis=1))
    alone = (distances == distances.min(axis=1, keepdims=True)).sum(axis=1) == 1
    assert table.profile.str.contains("?", regex=False).tolist() == (~alone).tolist()
    assert table.profile[alone].tolist() == truth.profile_index[distances.argmin(axis=1)][alone].tolist()


def test_gnpc_beats_npc_when_skills_add_up():
    responses, skills = cd.simulate(oracle.random_model(Q, "acdm"), 300, profiles=True)
    npc, gnpc = (
        (cd.classify(responses, Q, method=method)[list(skills)].fillna(False) == skills).all(axis=1).mean()
        for method in ("npc", "gnpc")
    )
    assert gnpc > npc + 0.03


def test_a_hierarchy_and_an_empty_row_are_respected():
    x = np.vstack([np.random.default_rng(0).integers(2, size=(50, len(Q))), np.full(len(Q), np.nan)])
    profiles = cd.classify(x, Q, hierarchy=[("Skill1", "Skill2")]).profile
    assert not profiles[:50].str.startswith("01").any()
    assert profiles.isna().tolist() == [False] * 50 + [True]
