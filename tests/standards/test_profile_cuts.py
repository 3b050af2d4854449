from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cogdiag as cd
from cogdiag.standards.profiles import score_distributions

NAMES = ["basic", "fair", "good"]


@pytest.fixture(scope="module")
def model():
    return cd.example(10).model


@pytest.fixture
def judgements(model):
    """Three simulated panelists, who ask for different numbers of skills."""
    demands = {"P1": (2, 4), "P2": (2, 3), "P3": (1, 4)}
    rows = [
        (panelist, profile, NAMES[sum(profile.count("1") >= skills for skills in demand)])
        for panelist, demand in demands.items()
        for profile in model.profile_proportions.index
    ]
    return pd.DataFrame(rows, columns=["panelist", "profile", "level"])


@given(st.lists(st.integers(2, 4), min_size=1, max_size=5))
def test_the_recursion_equals_a_sum_over_all_answer_patterns(sizes):
    items = [np.random.default_rng(j).dirichlet(np.ones(size)) for j, size in enumerate(sizes)]
    totals, chances = np.sum([*product(*map(range, sizes))], axis=1), np.prod([*product(*items)], axis=1)
    assert_allclose(score_distributions([item[:, None] for item in items])[0], np.bincount(totals, chances))


def test_partial_credit_cuts_are_in_points():
    q = cd.read_qmatrix(pd.DataFrame({"a": [1, 1, 1]}, ["x", "y", "z"]), partial_credit={"z": 3})
    model = cd.Model.from_probabilities(
        q, {item: {"0": 0.3, "1": 0.9} for item in q.items}, {"0": 0.5, "1": 0.5}
    )
    result = cd.profile_cuts(
        pd.DataFrame({"panelist": "P", "profile": ["0", "1"], "level": ["F", "P"]}), model
    )
    responses, skills = cd.simulate(model, 50_000, profiles=True)
    wrong = [np.mean((responses.sum(axis=1) >= cut) != skills["a"]) for cut in range(6)]
    assert result.levels == cd.Levels("FP", [np.argmin(wrong)], (0, 5), "xyz", [1, 1, 3])
    assert result.cuts.loc["P", "disagreement"] == pytest.approx(min(wrong), abs=0.005)


def test_no_other_cut_disagrees_less_on_simulated_examinees(model, judgements):
    result = cd.profile_cuts(judgements, model)
    responses, skills = cd.simulate(model, 200_000, profiles=True)
    totals, mastered = responses.to_numpy().sum(axis=1), skills.to_numpy().sum(axis=1)
    for level, demands in ("fair", (2, 2, 1)), ("good", (4, 3, 4)):
        wrong = np.array(
            [[np.mean((totals >= cut) != (mastered >= n)) for cut in range(21)] for n in demands]
        )
        assert result.cuts.loc[level, "cut"] == wrong.mean(axis=0).argmin()
        assert result.cuts.loc[level, "disagreement"] == pytest.approx(wrong.mean(axis=0).min(), abs=0.003)
        assert result.panelists[level].tolist() == wrong.argmin(axis=1).tolist()
    assert (result.levels.names, result.levels.items) == (tuple(NAMES), model.items)
    assert "cogdiag's own, after Skaggs" in " ".join(repr(result).split())


def test_a_profile_gets_the_level_of_the_majority(model, judgements):
    profiles = cd.profile_cuts(judgements, model).profiles
    assert profiles.loc[["1000", "1100", "1110", "1111"], "level"].tolist() == [
        "basic",
        "fair",
        "fair",
        "good",
    ]
    assert profiles.loc["1110", "at_least_good"] == pytest.approx(1 / 3)
    assert cd.profile_cuts(judgements, model, drop=["P3"]).profiles.loc["1110", "level"] == "fair"


def test_profiles_that_lost_their_leading_zeros_are_read(model, judgements):
    numeric = judgements.astype({"profile": int}).sample(frac=1, random_state=0)
    assert cd.profile_cuts(numeric, model).levels == cd.profile_cuts(judgements, model).levels


def test_more_skills_with_a_lower_level_is_reported(model, judgements):
    judgements.loc[judgements.eval("panelist == 'P1' and profile == '1110'"), "level"] = "basic"
    reversals = cd.profile_cuts(judgements, model).reversals
    assert set(reversals["panelist"] + reversals["profile"]) == {"P11110"}
    assert set(reversals["lesser_profile"]) == {"1100", "1010", "0110"}


def test_unjudged_profiles_are_refused_or_skipped_openly(model, judgements):
    partial = judgements[judgements["profile"] != "1010"]
    with pytest.raises(cd.DataError, match="Nobody judged 1010"):
        cd.profile_cuts(partial, model)
    assert "Nobody judged 1010" in repr(cd.profile_cuts(partial, model, unjudged="skip"))


def test_judgements_of_forbidden_profiles_do_not_count(model, judgements):
    shares = {"0000": 0.4, "1100": 0.3, "1111": 0.3}
    few = cd.Model.from_probabilities(model.q, model.item_probabilities, shares)
    result = cd.profile_cuts(judgements, few)
    assert result.levels == cd.profile_cuts(judgements[judgements["profile"].isin(shares)], few).levels
    assert "The model forbids 1000" in repr(result)


def test_bad_judgements_are_named(model, judgements):
    cases = {
        "'P1' has no judgement of profile '0000'": judgements[1:],
        "repeats the judgement": pd.concat([judgements, judgements[:1]]),
        "holds '11111'": judgements.replace({"1111": "11111"}),
        "holds 'god'": judgements.replace({"good": "god"}),
    }
    for message, table in cases.items():
        with pytest.raises(cd.DataError, match=message):
            cd.profile_cuts(table, model, levels=NAMES)
