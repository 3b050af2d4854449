import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
import oracle

RULES = ["eap", "map", "mle"]


def test_columns_ids_and_totals(example):
    responses = example.responses.astype(float).iloc[::-1]
    responses.iloc[0, :5] = np.nan
    scores = example.model.score(responses)
    skills = list(example.q.columns)
    assert scores.columns.tolist() == [
        "profile",
        "profile_probability",
        *(f"p_{s}" for s in skills),
        *skills,
        "answered",
        "total",
    ]
    assert scores.index.equals(responses.index)
    assert (scores[skills].dtypes == "boolean").all()
    assert scores.answered.tolist() == responses.notna().sum(axis=1).tolist()
    assert scores.total.tolist() == responses.sum(axis=1).tolist()
    assert (scores[skills] == example.skills.iloc[::-1]).to_numpy(dtype=float).mean() > 0.88


@pytest.mark.parametrize("n_skills", [2, 7])
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_follows_its_definition(rule, n_skills):
    model = oracle.random_model(oracle.random_q(30, n_skills))
    x = cd.simulate(model, 300)
    posterior, skills = oracle.posterior(model, x)[1], oracle.skills_of(model)
    best = {
        "eap": (posterior @ skills > 0.5) @ 2 ** np.arange(n_skills),
        "map": posterior.argmax(axis=1),
        "mle": oracle.log_likelihoods(model, x).argmax(axis=1),
    }[rule]
    scores = model.score(x, rule=rule)
    assert scores.profile.tolist() == model.profile_proportions.index[best].tolist()
    np.testing.assert_array_equal(scores[list(model.skills)].astype(int), skills[best])
    np.testing.assert_allclose(scores.profile_probability, posterior[np.arange(len(x)), best])


def test_each_skill_can_have_its_own_threshold(example):
    scores = example.model.score(example.responses, threshold={"syntax": 0.9})
    assert scores.syntax.tolist() == (scores.p_syntax > 0.9).tolist()
    assert scores.implicit.tolist() == (scores.p_implicit > 0.5).tolist()
    assert scores.equals(example.model.score(example.responses, threshold=[0.5, 0.9, 0.5, 0.5]))


@pytest.mark.parametrize("rule", RULES)
def test_one_examinee_scores_as_inside_a_batch(example, rule):
    batch = example.model.score(example.responses, rule=rule)
    for alone in (example.responses.iloc[[7]], example.responses.iloc[7]):
        pd.testing.assert_frame_equal(
            example.model.score(alone, rule=rule), batch.iloc[[7]], check_exact=True, check_names=False
        )
    assert example.model.score(example.responses.iloc[7].tolist(), rule=rule).iloc[0].equals(batch.iloc[7])
    assert example.model.score(example.responses[:0], rule=rule).shape == (0, batch.shape[1])


@pytest.mark.parametrize("rule", RULES)
def test_no_answers_and_untouched_skills_are_not_decided(example, rule):
    responses = example.responses[:3].astype(float)
    responses.iloc[0] = np.nan
    responses.loc[responses.index[1], example.q.syntax == 1] = np.nan
    scores = example.model.score(responses, rule=rule)
    assert scores.iloc[0].drop(["answered", "total"]).isna().all()
    assert scores.syntax.isna().tolist() == [True, True, False]
    assert scores.profile.iloc[1].find("?") == 1
    assert scores.profile.iloc[1].count("?") == 1


@pytest.mark.parametrize("rule", RULES)
def test_profiles_that_no_item_tells_apart_show_as_a_tie(rule):
    q = pd.DataFrame({"a": [1, 1, 1, 1], "b": [0, 0, 1, 1]}, index=list("wxyz"))
    table = pd.DataFrame({"guess": 0.1, "slip": 0.1}, index=q.index)
    model = cd.Model.from_parameters(q, table, {"00": 0.2, "01": 0.2, "10": 0.3, "11": 0.3}, model="dina")
    scores = model.score([[0, 0, 0, 1], [1, 1, 1, 1]], rule=rule)
    assert scores.profile.tolist() == ["0?", "11"]
    assert scores.profile_probability[0] == pytest.approx(1 - scores.p_a[0])


def test_a_forbidden_profile_is_never_spelt():
    weak = {f"Item{j}": {"0": 0.45, "1": 0.55} for j in (1, 2, 3)}
    model = cd.Model.from_probabilities(np.eye(3), weak, {"100": 0.4, "010": 0.3, "001": 0.3})
    scores = model.score([[0, 0, 0], [0, 1, 0]])
    assert (scores.filter(regex="^p_") < 0.5).all(axis=None)
    assert scores.profile.tolist() == ["100", "010"]


def test_an_answer_that_published_figures_call_impossible_is_still_scored():
    model = cd.Model.from_probabilities(
        [[1], [1]], {"Item1": {"0": 0, "1": 0}, "Item2": {"0": 0.2, "1": 0.8}}, {"0": 0.5, "1": 0.5}
    )
    assert model.score([1, 1]).p_Skill1[0] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "mpa"}, "eap, map, mle"),
        ({"threshold": 1}, "between 0 and 1"),
        ({"threshold": [0.5]}, "one for each"),
        ({"threshold": {"sintax": 0.6}}, "Did you mean 'syntax'"),
        ({"rule": "map", "threshold": 0.6}, "'eap' only"),
    ],
)
def test_bad_options_are_named(example, options, message):
    with pytest.raises(cd.DataError, match=message):
        example.model.score(example.responses, **options)


@pytest.mark.parametrize(
    ("name", "model"),
    [("ecpe", "gdina"), ("melab", "dina"), ("fraction", "dina"), ("timss07_domains", "gdina")],
)
def test_reference_examinees(stored, name, model):
    fit, figures = stored(name, model)
    persons = pd.DataFrame(figures["statistics"]["persons"]).to_dict("list")
    assert fit.deviance == pytest.approx(figures["deviance_best"], abs=1e-6)
    np.testing.assert_allclose(
        fit.model.score(fit.responses).filter(regex="^p_")[:20], persons["eap_probabilities"], atol=1e-9
    )
    for rule in RULES:
        profiles = fit.model.score(fit.responses, rule=rule).profile[:20]
        assert all(
            ours in (theirs, "?")
            for ours, theirs in zip("".join(profiles), "".join(persons[rule]), strict=True)
        )
        if rule != "eap":
            assert profiles.str.contains("?", regex=False).tolist() == [
                ties > 1 for ties in persons[f"{rule}_ties"]
            ]


def test_dina_leaves_77_examinees_of_fraction_on_the_threshold(stored):
    fit, _ = stored("fraction", "dina")
    assert fit.model.score(fit.responses).profile.str.contains("?", regex=False).sum() == 77
