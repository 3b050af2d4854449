import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd

LEVELS = ["low", "middle", "high"]


def scores_of(people):
    """From pairs of level and profile."""
    profiles = [profile for _, profile in people]
    table = pd.DataFrame({"profile": profiles}, index=[f"e{n}" for n in range(len(people))])
    for k, skill in enumerate("abc"[: len(profiles[0])]):
        table[f"p_{skill}"] = [{"0": 0.1, "1": 0.9, "?": 0.5}[profile[k]] for profile in profiles]
        table[skill] = pd.array([{"0": False, "1": True}.get(profile[k]) for profile in profiles], "boolean")
    return table.assign(level=pd.Categorical([level for level, _ in people], LEVELS, ordered=True))


@pytest.fixture(scope="module")
def scores(example):
    levels = cd.Levels(LEVELS, [9, 15], (0, 20), example.q.index)
    return example.model.with_levels(levels).score(example.responses)


def test_the_tables_agree_with_pandas(scores, example):
    agreement = cd.level_agreement(scores)
    crossed = pd.crosstab(scores.level, scores.profile)
    np.testing.assert_array_equal(agreement.profiles, crossed[agreement.profiles.columns])
    means = scores.groupby("level", observed=True)[[f"p_{skill}" for skill in example.q]].mean()
    np.testing.assert_allclose(agreement.mastery, means)
    assert agreement.not_rising == []


def test_a_weight_of_two_equals_a_repeated_row(scores):
    weights = np.where(np.arange(len(scores)) < 500, 2, 1)
    weighted = cd.level_agreement(scores, weights=weights)
    repeated = cd.level_agreement(pd.concat([scores, scores[:500]]))
    np.testing.assert_allclose(weighted.mastery, repeated.mastery)
    np.testing.assert_allclose(weighted.profiles, repeated.profiles)


def test_a_skill_that_falls_is_named_even_across_an_empty_level():
    agreement = cd.level_agreement(scores_of([("low", "01"), ("high", "10")]))
    assert agreement.not_rising == ["b"]
    assert "Mastery of b does not rise" in repr(agreement)
    assert agreement.empty_profiles == ["00", "11"]


@given(st.lists(st.tuples(st.sampled_from(LEVELS), st.text("01?", min_size=3, max_size=3)), min_size=1))
def test_discordant_cases_agree_with_comparing_every_pair(people):
    expected = {}
    for n, (level, profile) in enumerate(people):
        above = [other for their, other in people if LEVELS.index(their) > LEVELS.index(level)]
        more = any(profile.count("1") > other.replace("?", "1").count("1") for other in above)
        if any(kinds := [(level, profile) == ("high", "000"), (level, profile) == ("low", "111"), more]):
            expected[f"e{n}"] = kinds
    agreement = cd.level_agreement(scores_of(people))
    assert {who: row[-3:] for who, *row in agreement.discordant.itertuples()} == expected
    assert agreement.counts["count"]["any"] == len(expected)


def test_an_empty_profile_hints_at_a_prerequisite_only_with_enough_examinees():
    chain = [("low", "00"), ("middle", "10"), ("high", "11")]
    hints = cd.level_agreement(scores_of(chain * 50)).prerequisites
    assert hints.to_numpy().tolist() == [["a", "b", 50, 0, 50]]
    assert cd.level_agreement(scores_of(chain * 3)).prerequisites.empty
    assert cd.level_agreement(scores_of([*chain, ("middle", "01")] * 50)).prerequisites.empty


def test_the_known_order_of_the_ecpe_skills_is_found(stored):
    fit, _ = stored("ecpe", "gdina")
    model = fit.model.with_levels(cd.Levels(LEVELS, [15, 22], (0, 28), fit.model.items))
    hints = cd.level_agreement(model.score(fit.responses)).prerequisites
    pairs = set(zip(hints.prerequisite, hints.skill, strict=True))
    order = {("lexical", "cohesive"), ("cohesive", "morphosyntactic"), ("lexical", "morphosyntactic")}
    assert pairs == order


def test_scores_without_levels_are_refused(scores):
    with pytest.raises(cd.DataError, match="with_levels"):
        cd.level_agreement(scores.drop(columns="level"))
