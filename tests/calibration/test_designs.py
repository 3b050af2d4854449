"""Weights, groups, anchors, skill structures, shared parameters and priors, alone and in pairs."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import cogdiag as cd
import oracle
from cogdiag.evaluation import examinees

Q = np.vstack([oracle.random_q(15, 3), [[1, 1, 0]] * 2])
TRUTH = oracle.random_model(Q, "acdm")
X = cd.simulate(TRUTH, 1500)
CHAIN = [("Skill1", "Skill2"), ("Skill2", "Skill3")]
SKILLS = oracle.skills_of(TRUTH)


def with_proportions(proportions, model=TRUTH):
    shares = dict(zip(oracle.names(3), np.divide(proportions, np.sum(proportions)), strict=True))
    return cd.Model.from_probabilities(
        Q, model.item_probabilities, {name: share for name, share in shares.items() if share}, model="acdm"
    )


def old_form(n_items):
    items = list(TRUTH.items[:n_items])
    return cd.Model.from_probabilities(
        TRUTH.q.loc[items], TRUTH.item_probabilities[items], TRUTH.profile_proportions, model="acdm"
    )


def test_a_weight_of_two_equals_a_repeated_row():
    weights = np.arange(len(X)) % 3
    weighted, repeated = cd.fit(X, Q, weights=weights * 7.5), cd.fit(X.to_numpy().repeat(weights, axis=0), Q)
    np.testing.assert_allclose(
        weighted.model.item_probabilities, repeated.model.item_probabilities, atol=1e-3
    )
    assert weighted.deviance / weighted.n_examinees == pytest.approx(repeated.deviance / repeated.n_examinees)
    assert weighted.reliability(refits=0).test_accuracy == pytest.approx(
        repeated.reliability(refits=0).test_accuracy, abs=1e-4
    )
    assert weighted.absolute_fit().srmsr == pytest.approx(repeated.absolute_fit().srmsr, abs=1e-4)


def test_m2_keeps_its_mean_when_weights_follow_the_skills():
    q = oracle.random_q(24, 3)
    success = {f"Item{j + 1}": {"guess": 0.5, "slip": 0.15} for j in range(len(q))}
    truth = cd.Model.from_parameters(q, success, dict.fromkeys(oracle.names(3), 1 / 8), model="dina")
    ratios = []
    for seed in range(25):
        responses, skills = cd.simulate(truth, 12_000, seed=seed, profiles=True)
        chance = np.where(skills.sum(axis=1) >= 2, 1, 0.15)
        kept = np.random.default_rng([seed, 1]).random(len(chance)) < chance
        fit = cd.fit(responses[kept], q, "dina", weights=1 / chance[kept], start=truth, starts=0)
        ratios.append(fit.absolute_fit().m2 / fit.absolute_fit().m2_df)
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_weights_in_a_series_are_matched_by_id():
    weights = pd.Series(np.arange(len(X)) % 3 + 1, index=X.index)
    assert (
        cd.fit(X, Q, weights=weights[::-1]).deviance
        == cd.fit(X.assign(w=weights), TRUTH.q, weights="w").deviance
    )


def test_groups_are_coded_alike_in_pieces(monkeypatch):
    monkeypatch.setattr(examinees, "_CODED_AT_ONCE", 3)
    codes, names = examinees.coded_groups(pd.Series(["c", None, "c", "b", "b", "b", "a", "c"]))
    assert (codes.tolist(), names.tolist()) == ([2, -1, 2, 1, 1, 1, 0, 2], ["a", "b", "c"])


def test_groups_recover_their_own_proportions_and_score_alike():
    strong = with_proportions(np.exp(SKILLS[:, 0]) * TRUTH.proportions)
    x = np.vstack([cd.simulate(model, 30_000, seed=seed) for seed, model in enumerate([TRUTH, strong])])
    fit = cd.fit(x, Q, "acdm", groups=np.repeat(["a", "b"], 30_000))
    np.testing.assert_allclose(
        fit.model.group_proportions.T, [TRUTH.proportions, strong.proportions], atol=0.012
    )
    assert fit.n_parameters == len(Q) + Q.sum() + 14
    table = fit.group_prevalences()
    assert table.p_equal["Skill1", "b"] < 1e-9
    assert (
        abs(table.difference["Skill1", "b"] - (strong.prevalence - TRUTH.prevalence).Skill1)
        < 3 * table.difference_se["Skill1", "b"]
    )
    pooled, own = (model.score(x[:50]).p_Skill1 for model in (fit.model, fit.model.for_group("b")))
    assert (own > pooled).all()


@pytest.mark.parametrize("method", ["wald", "lr"])
@pytest.mark.parametrize("anchors", [[], ["Item1", "Item2", "Item3"]])
def test_dif_finds_the_planted_item(method, anchors):
    x, groups = cd.simulate(TRUTH, 6000), np.arange(6000) % 3
    x.loc[(groups == 2) & (np.arange(6000) % 4 == 0), "Item9"] = 1
    table = cd.dif(cd.fit(x, Q, "acdm", groups=groups), anchors=anchors, method=method)
    assert table.query("p_holm < 0.05").index.tolist() == ["Item9"]
    assert (len(table), table.df["Item9"], table.favours["Item9"]) == (
        len(Q) - len(anchors),
        2 * (Q[8].sum() + 1),
        "2",
    )
    assert table.signed["Item9"] == pytest.approx(
        (1 - TRUTH.success_table()[8] @ TRUTH.proportions) / 4, abs=0.04
    )


def test_anchors_stay_fixed_and_drift_is_found():
    x = cd.simulate(TRUTH, 5000)
    x.loc[x.index % 5 == 0, "Item4"] = 1
    fit = cd.fit(x, TRUTH.q, anchors=old_form(8))
    assert fit.model.item_probabilities[list(TRUTH.items[:8])].equals(old_form(8).item_probabilities)
    assert fit.n_parameters == (2 ** Q[8:].sum(axis=1)).sum() + 7
    table = cd.drift(fit, np.inf)
    assert table.query("drifted").index.tolist() == ["Item4"]
    assert table["shift"]["Item4"] > 0.05


def test_forms_that_share_no_link_are_named():
    x = X.astype(float)
    x.iloc[:700, :9] = x.iloc[700:, 9:] = np.nan
    assert cd.fit(x, Q).flags().query("kind == 'form'").name.str.startswith("with Item10").tolist() == [True]
    assert cd.fit(x, TRUTH.q, anchors=old_form(10)).flags().query("kind == 'form'").empty


@pytest.mark.parametrize("model", ["gdina", "acdm", "dina", "lcdm"])
def test_a_hierarchy_has_the_parameters_counted_by_hand(model):
    truth = with_proportions([3, 2, 0, 2, 0, 0, 0, 3])
    fit = cd.fit(cd.simulate(truth, 40_000), Q, model, hierarchy=CHAIN)
    assert (
        fit.n_parameters
        == 3 + (2 * len(Q) if model == "dina" else len(Q) + Q.sum())
        == 3 + len(fit.item_parameters())
    )
    assert fit.model.profile_proportions.index.tolist() == ["000", "100", "110", "111"]
    assert set(fit.model.score(X).profile) <= {"000", "100", "110", "111"}
    if model != "dina":
        np.testing.assert_allclose(fit.model.item_probabilities, truth.item_probabilities, atol=0.02)


def higher_order_shares(slopes, intercepts):
    nodes = np.linspace(-6, 6, 25)
    mastery = special.expit(nodes[:, None, None] * slopes + intercepts)
    return np.exp(-(nodes**2) / 2) @ np.where(SKILLS, mastery, 1 - mastery).prod(axis=2)


@pytest.mark.parametrize(
    ("distribution", "shares", "coefficients"),
    [
        ("independent", np.exp(SKILLS @ [0.5, -0.5, 1]), [0.5, -0.5, 1]),
        ("loglinear", np.exp(SKILLS @ [-1, -0.5, 0] + SKILLS[:, 0] * SKILLS[:, 1]), [-1, -0.5, 0, 1, 0, 0]),
        (cd.HigherOrder(slopes="rasch"), higher_order_shares(1, [1, 0, -1]), [1, 0, -1]),
        (cd.HigherOrder(slopes="common"), higher_order_shares(2, [1, 0, -1]), [1, 0, -1, 2]),
        ("higher_order", higher_order_shares([1, 1.5, 2], [1, 0, -1]), [1, 0, -1, 1, 1.5, 2]),
    ],
)
def test_distributions_are_recovered(distribution, shares, coefficients):
    fit = cd.fit(cd.simulate(with_proportions(shares), 100_000), Q, "acdm", distribution=distribution)
    np.testing.assert_allclose(fit.distribution_parameters()["all"], coefficients, atol=0.15)
    assert fit.n_parameters == len(Q) + Q.sum() + len(coefficients)
    assert fit.absolute_fit().m2_p > 0.001


def test_a_fixed_distribution_stays_as_given():
    fit = cd.fit(X, Q, "dina", distribution=TRUTH.profile_proportions)
    np.testing.assert_allclose(fit.model.proportions, TRUTH.proportions)
    assert fit.n_parameters == 2 * len(Q)


@pytest.mark.parametrize(
    ("model", "expected", "success"),
    [
        (
            "nida",
            [0.3, 0.1, 0.4, 0.15, 0.2, 0.05],
            lambda has, need: np.where(has, np.array([0.9, 0.85, 0.95]), [0.3, 0.4, 0.2])[:, need].prod(
                axis=1
            ),
        ),
        (
            "nido",
            [-1, 2, -0.5, 1.5, -1, 2.5],
            lambda has, need: special.expit((has * [2, 1.5, 2.5] + [-1, -0.5, -1])[:, need].sum(axis=1)),
        ),
    ],
)
def test_parameters_shared_by_skill_are_recovered(model, expected, success):
    random = np.random.default_rng(0)
    has = random.integers(2, size=(50_000, 3))
    x = random.random((len(has), len(Q))) < np.transpose([success(has, need == 1) for need in Q])
    fit = cd.fit(x, Q, model)
    table = fit.item_parameters()
    assert ((table.estimate - expected).abs() < 4 * table.se).all()
    assert table.se.max() < 0.03
    assert fit.n_parameters == 6 + 7


def test_interchangeable_items_share_their_parameters():
    free, fit = cd.fit(X, Q), cd.fit(X, Q, interchangeable=[["Item16", "Item17"]])
    probabilities = fit.model.item_probabilities
    assert probabilities.xs("Item16").equals(probabilities.xs("Item17"))
    assert cd.lr_test(fit, free).df == 4


def test_a_prior_gives_the_posterior_mode():
    q, x = (
        np.ones((4, 1)),
        np.random.default_rng(0).random((25, 4)) < np.repeat([0.1, 0.95], [10, 15])[:, None],
    )
    fit = cd.fit(x, q, prior=(4, 2))

    def penalised(values):
        model = cd.Model(fit.model.specification, values[:8].copy(), np.array([values[8], 1 - values[8]]))
        toward = np.r_[1 - values[:8:2], values[1:8:2]]
        return oracle.posterior(model, x)[0] - 2 * (3 * np.log(toward) + np.log(1 - toward)).sum()

    best = optimize.minimize(penalised, [0.2, 0.8] * 4 + [0.5], bounds=[(0.01, 0.99)] * 9)
    np.testing.assert_allclose(fit.model.success, best.x[:8], atol=1e-3)
    assert fit.deviance == pytest.approx(oracle.posterior(fit.model, x)[0])
    assert "Beta(4, 2)" in fit.summary()


@pytest.mark.parametrize(
    "options", [{}, {"model": "llm", "distribution": "higher_order"}, {"groups": np.arange(12_000) % 2}]
)
def test_replicate_errors_equal_those_of_separate_tight_fits(options):
    x, rows = cd.simulate(TRUTH, 12_000), np.arange(12_000)
    factors = 1 + np.where(rows // 20 % 2, 1, -1)[:, None] * (rows[:, None] % 20 == np.arange(20))
    fit = cd.fit(x, Q, **options)
    refits = [cd.fit(x, Q, weights=own, starts=1, tolerance=1e-7, **options) for own in factors.T]
    moves = [refit.model.item_probabilities - fit.model.item_probabilities for refit in refits]
    table = fit.item_parameters("probabilities", se=cd.Replicates(factors, "jk2"))
    free = table.note == ""
    np.testing.assert_allclose(table.se[free], np.linalg.norm(moves, axis=0)[free], rtol=0.01)


@pytest.mark.parametrize("method", ["jk1", "jk2", "brr", "fay"])
def test_replicate_errors_agree_with_the_sandwich(method):
    random = np.random.default_rng(0)
    x, weights, pairs = cd.simulate(TRUTH, 6400), random.uniform(0.5, 2, 6400), np.arange(6400) % 128
    signs = random.choice([-1, 1], (6400, 1))
    own, balanced = (
        pairs[:, None] == np.arange(128),
        signs * (-1.0) ** np.bitwise_count(pairs[:, None] & np.arange(128)),
    )
    factors = {"jk1": ~own, "jk2": 1 + signs * own, "brr": 1 + balanced, "fay": 1 + balanced / 2}[method]
    fit = cd.fit(x, Q, "acdm", weights=weights)
    replicates = cd.Replicates(weights[:, None] * factors, method)
    ratios = np.r_[
        fit.item_parameters(se=replicates).se / fit.item_parameters().se,
        fit.skills(se=replicates).se / fit.skills().se,
    ]
    assert ratios.mean() == pytest.approx(1, abs=0.04)
    np.testing.assert_allclose(ratios, 1, atol=0.25)


OPTIONS = {
    "weights": {"weights": np.random.default_rng(0).uniform(0.5, 2, len(X))},
    "groups": {"groups": np.arange(len(X)) % 2},
    "hierarchy": {"hierarchy": CHAIN[:1]},
    "loglinear": {"distribution": "loglinear"},
    "higher order": {"distribution": cd.HigherOrder(slopes="common")},
    "anchors": {"anchors": old_form(5)},
    "nida": {"model": dict.fromkeys(TRUTH.items[:7], "nida")},
    "interchangeable": {"interchangeable": [["Item16", "Item17"]]},
    "prior": {"prior": True},
    "unconstrained": {"monotone": False},
}


@pytest.mark.parametrize(
    "names",
    [pair for pair in combinations(OPTIONS, 2) if pair != ("loglinear", "higher order")],
    ids="+".join,
)
def test_options_combine_in_pairs(names, tmp_path):
    options = OPTIONS[names[0]] | OPTIONS[names[1]]
    x = oracle.with_gaps(X, "both")
    fit = cd.fit(x, TRUTH.q, starts=2, **options)
    assert fit.convergence.ok
    weights = options.get("weights", np.ones(len(x)))
    groups = options.get("groups", np.zeros(len(x), dtype=int))
    likelihoods = (
        np.exp(oracle.log_likelihoods(fit.model, x)) * fit.model.group_proportions.to_numpy().T[groups]
    ).sum(axis=1)
    assert fit.deviance == pytest.approx(-2 * weights @ np.log(likelihoods) / weights.mean())

    fit.model.save(tmp_path / "model.json")
    for twin in (cd.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit.model))):
        assert twin.score(x).equals(fit.model.score(x))
    again = cd.evaluate(
        cd.load(tmp_path / "model.json"), x, weights=options.get("weights"), groups=options.get("groups")
    )
    assert (again.deviance, again.n_parameters) == pytest.approx((fit.deviance, fit.n_parameters))

    table = again.item_parameters()
    assert table.se.isna().equals(table.note != "")
    assert 0 < table.se.median() < 0.1
    assert fit.absolute_fit().notna().all()
    assert fit.item_fit().notna().all(axis=None)
    assert fit.skills().se.between(0.003, 0.08).all()
    assert 0.6 < fit.reliability(refits=2).test_accuracy < 1
    assert cd.validate_q(fit, method="wald").table.pvaf_suggested.min() > 0.8
    assert cd.select_items(fit).table.p.notna().all()
    if "groups" in options:
        assert cd.dif(fit).p_holm.min() > 0.001
    if "anchors" in options:
        assert cd.drift(fit, np.inf).p.notna().all()
    options.pop("model", None)
    assert cd.compare(x, TRUTH.q, ["gdina", "dina"], starts=2, **options).table.lr_p["dina"] < 0.001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.r_[1, -1, np.ones(len(X) - 2)]}, "Examinee 2 has the weight -1"),
        ({"weights": np.r_[np.nan, np.ones(len(X) - 1)]}, "Examinee 1 has no weight"),
        ({"weights": [1, 2]}, "2 weights for 1,500"),
        ({"weights": "wieght"}, "wieght"),
        ({"groups": [None, *"a" * (len(X) - 1)]}, "Examinee 1 has no group"),
        ({"groups": np.arange(len(X))}, "1,500 groups"),
        ({"hierarchy": [*CHAIN, ("Skill3", "Skill1")]}, "cycle: .*Skill3 before Skill1"),
        ({"hierarchy": [("Skill1", "Skil2")]}, "Did you mean 'Skill2'"),
        ({"hierarchy": ("Skill1", "Skill2")}, "list of pairs"),
        ({"profiles": ["00"]}, "3 characters"),
        ({"distribution": "normal"}, "saturated, independent"),
        ({"anchors": oracle.random_model(Q[:4, :2] | 1)}, "anchors' skills are Skill1, Skill2,"),
        ({"anchors": oracle.random_model(Q[::-1])}, "'Item1' needs Skill1, Skill2"),
        ({"interchangeable": [["Item1", "Item2"]]}, "same steps, skills and model"),
        ({"prior": (0.5, 2)}, "each 1 or more"),
    ],
)
def test_bad_designs_are_named(options, message):
    with pytest.raises(cd.DataError, match=message):
        cd.fit(X, TRUTH.q, **options)
