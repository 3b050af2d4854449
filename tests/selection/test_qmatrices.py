import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
import oracle


def coder(*rows):
    return pd.DataFrame([map(int, row) for row in rows], index=["x", "y", "z"], columns=["a", "b"])


def test_three_coders_in_five_are_enough(tmp_path):
    coders = [coder("10", "11", "01")] * 2 + [
        coder("10", "11", "00"),
        coder("10", "01", "00").iloc[::-1, ::-1],
        tmp_path / "fifth.csv",
    ]
    coder("10", "01", "10").to_csv(coders[-1], index_label="item")
    coded = cd.combine_coders(coders)
    assert coded.q.to_numpy().tolist() == [[1, 0], [1, 1], [0, 0]]
    assert coded.disputed.to_numpy().tolist() == [
        ["y", "a", 0.6, True],
        ["z", "a", 0.2, False],
        ["z", "b", 0.4, False],
    ]
    assert coded.skills["items"].tolist() == [2, 1]
    # Of ten pairs of coders, 10, 10, 4, 10, 6 and 4 agree on the six cells; 16 of the 30 marks are ones.
    chance = (16 / 30) ** 2 + (14 / 30) ** 2
    assert coded.kappa == pytest.approx((44 / 60 - chance) / (1 - chance))
    assert "No skill reached agreement for item z" in repr(coded)
    with pytest.raises(cd.DataError, match="has z"):
        cd.combine_coders([coders[0], coders[0][:2]])


def test_skills_merge_in_place(example):
    merged = cd.merge_skills(example.q, {"language": ["vocabulary", "syntax"]})
    assert merged.columns.tolist() == ["language", "explicit", "implicit"]
    assert merged.language.equals(example.q.vocabulary | example.q.syntax)
    with pytest.raises(cd.DataError, match="Did you mean 'syntax'"):
        cd.merge_skills(example.q, {"language": ["sintax"]})


@pytest.mark.parametrize(
    ("rows", "model", "verdict"),
    [
        ("10 01 10 01 11", "dina", "is identified"),
        ("10 01 11 11 11", "dina", "not identified"),
        ("10 01 10 01", "dino", "not identified"),
        ("10 01 10 01 10 01", "gdina", "is identified (Xu"),
        ("11 11 11 11 11", "gdina", "almost all"),
        ("10 10 10 11 11", "gdina", "not identified"),
        ("11 11 11", "gdina", "do not settle"),
    ],
)
def test_identifiability(rows, model, verdict):
    assert verdict in cd.check_q([list(map(int, row)) for row in rows.split()], model).verdict


@given(st.integers(0, 999), st.sampled_from(["dina", "dino", "acdm"]))
def test_profiles_that_cannot_be_told_apart(seed, model):
    q = oracle.random_q(14, 4, seed)[8:]
    table = oracle.random_model(q, model).success_by_profile().T
    sets = [own.index.tolist() for _, own in table.groupby(list(table), sort=False)]
    check = cd.check_q(q, model)
    assert check.indistinguishable == [own for own in sets if len(own) > 1]
    assert (check.n_distinguishable, check.complete) == (len(sets), len(sets) == 16)


@pytest.mark.parametrize("method", ["pvaf", "wald"])
def test_wrong_cells_are_found(example, method):
    responses, wrong = cd.simulate(example.model, 20_000), example.q.copy()
    wrong.loc["I4", "vocabulary"], wrong.loc["I8", "implicit"] = 1, 0
    validation = cd.validate_q(cd.fit(responses, wrong), method=method)
    assert validation.table.query("changed").suggested.to_dict() == {"I4": "0010", "I8": "1001"}
    pd.testing.assert_frame_equal(validation.q, example.q)


def test_rival_q_matrices(example):
    rivals = {"given": example.q, "merged": cd.merge_skills(example.q, {"reading": ["explicit", "implicit"]})}
    table = cd.compare_q(example.responses, rivals, "acdm")
    assert table.n_skills.tolist() == [4, 3]
    assert table.bic.idxmin() == "given"
    assert np.less(table.m2_p, 0.01).tolist() == [False, True]
    with pytest.raises(cd.DataError, match="same items"):
        cd.compare_q(example.responses, {"all": example.q, "some": example.q[:9]})
