"""Statistics against naive oracles and against simulation, with no outside data."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import cogdiag as cd
import oracle
from cogdiag.evaluation import m2
from cogdiag.evaluation.significance import holm

Q = oracle.random_q(9, 2)
TRUTH = oracle.random_model(Q)


def evaluated(gaps, n=900, **options):
    x = oracle.with_gaps(cd.simulate(TRUTH, n), gaps)
    x = x[~np.isnan(x).all(axis=1)]
    return cd.evaluate(TRUTH, x, **options), x


def numerical_jacobian(function):
    """In the item probabilities and all proportions but the first."""
    point = np.r_[TRUTH.success, TRUTH.proportions[1:]]

    def at(values):
        success, rest = np.split(values, [len(TRUTH.success)])
        return function(cd.Model(TRUTH.specification, success, np.r_[1 - rest.sum(), rest]))

    return np.transpose([(at(point + step) - at(point - step)) / 2e-6 for step in 1e-6 * np.eye(len(point))])


@pytest.mark.parametrize("gaps", ["none", "scattered", "booklets"])
def test_m2_by_its_definition(gaps):
    fit, x = evaluated(gaps)
    sets = [[j] for j in range(len(Q))] + [list(pair) for pair in combinations(range(len(Q)), 2)]
    p = oracle.success(TRUTH)

    def moments(model):
        table = oracle.success(model)
        return np.array([table[items].prod(axis=0) @ model.proportions for items in sets])

    def count(items):
        return (~np.isnan(x[:, items])).all(axis=1).sum()

    expected = moments(TRUTH)
    residuals = np.array([(x[:, items] == 1).all(axis=1).sum() / count(items) for items in sets]) - expected
    covariance = np.array(
        [
            (p[list({*a, *b})].prod(axis=0) @ TRUTH.proportions - e * f) * count(a + b) / count(a) / count(b)
            for (a, e), (b, f) in product(zip(sets, expected, strict=True), repeat=2)
        ]
    ).reshape(len(sets), -1)
    complement = linalg.null_space(numerical_jacobian(moments).T, 1e-7)
    projected = complement.T @ residuals
    figures = fit.absolute_fit()
    assert figures.m2_df == complement.shape[1]
    assert figures.m2 == pytest.approx(
        projected @ np.linalg.solve(complement.T @ covariance @ complement, projected), rel=1e-5
    )


@pytest.mark.parametrize("gaps", ["none", "scattered"])
def test_pair_statistics_by_their_definitions(gaps):
    fit, x = evaluated(gaps)
    posterior, p = oracle.posterior(TRUTH, x)[1], oracle.success(TRUTH)
    chi2 = []
    for j, m in combinations(range(len(Q)), 2):
        both = ~np.isnan(x[:, [j, m]]).any(axis=1)
        expected = (np.array([1 - p[j], p[j]]) * posterior[both].sum(axis=0)) @ np.array([1 - p[m], p[m]]).T
        chi2.append(((pd.crosstab(x[both, j], x[both, m]).to_numpy() - expected) ** 2 / expected).sum())
    upper = np.triu_indices(len(Q), 1)
    assert fit.absolute_fit().mx2 == pytest.approx(np.mean(chi2))
    np.testing.assert_allclose(fit.pair_residuals().observed, pd.DataFrame(x).corr().to_numpy()[upper])
    np.testing.assert_allclose(
        fit.pair_residuals().q3, pd.DataFrame(x - posterior @ p.T).corr().to_numpy()[upper]
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_from_numerical_scores(weighted):
    weights = np.random.default_rng(0).uniform(0.2, 3, 900) if weighted else np.ones(900)
    fit, x = evaluated("both", weights=weights if weighted else None)
    scores = numerical_jacobian(
        lambda model: np.log(np.exp(oracle.log_likelihoods(model, x)) @ model.proportions)
    )
    bread = np.linalg.inv((scores.T * weights) @ scores)
    covariance = bread @ (scores.T * weights**2) @ scores @ bread
    np.testing.assert_allclose(fit.item_parameters().se, np.sqrt(covariance.diagonal()[:-3]), rtol=1e-5)
    has = oracle.skills_of(TRUTH)[1:].T
    np.testing.assert_allclose(
        fit.skills().se, np.sqrt((has @ covariance[-3:, -3:] @ has.T).diagonal()), rtol=1e-5
    )


@pytest.mark.parametrize("model", ["rrum", "dina", "nida"])
def test_the_bootstrap_agrees_with_the_information_matrix(model):
    x = cd.simulate(oracle.random_model(Q, "rrum" if model == "nida" else model), 3000)
    fit = cd.fit(x, Q, model)
    fit = cd.fit(cd.simulate(fit.model, 3000, seed=1), Q, model)
    np.testing.assert_allclose(
        fit.item_parameters(se=cd.Bootstrap(300)).se, fit.item_parameters().se, rtol=0.2
    )


def test_an_estimate_on_a_bound_is_marked(example):
    responses = example.responses.assign(
        I12=example.responses.I12.mask(example.skills.syntax & (np.arange(2019) % 4 > 0), 0)
    )
    table = cd.fit(responses, example.q, "acdm").item_parameters().set_index(["item", "parameter"])
    assert table.loc[("I12", "syntax"), "estimate"] == pytest.approx(0, abs=1e-9)
    assert table.note["I12", "syntax"] == "on a bound"
    assert table.se.isna().equals(table.note != "")


@pytest.mark.parametrize(("rule", "threshold"), [("eap", 0.5), ("eap", 0.9), ("map", 0.5), ("mle", 0.5)])
def test_reliability_is_what_happens_to_simulated_examinees(rule, threshold):
    n = 60_000
    first, skills = cd.simulate(TRUTH, n, profiles=True)
    again = np.random.default_rng(1).random(first.shape) < oracle.success(TRUTH).T[skills @ [1, 2]]
    one, other = (
        TRUTH.score(x, rule=rule, threshold=threshold)[list(skills)].to_numpy(dtype=bool)
        for x in (first, again)
    )
    reported = cd.evaluate(TRUTH, first).reliability(rule, threshold=threshold)
    assert reported.test_accuracy == pytest.approx((one == skills).all(axis=1).mean(), abs=0.006)
    assert reported.test_consistency == pytest.approx((one == other).all(axis=1).mean(), abs=0.006)
    np.testing.assert_allclose(reported.skills.accuracy, (one == skills).mean(), atol=0.006)
    np.testing.assert_allclose(reported.skills.consistency, (one == other).mean(axis=0), atol=0.006)
    np.testing.assert_allclose(reported.skills.sensitivity, (one & skills).sum() / skills.sum(), atol=0.006)


@pytest.mark.parametrize("gaps", ["none", "booklets"])
def test_s_x2_holds_its_size_and_finds_a_faulty_item(example, gaps):
    x = oracle.with_gaps(cd.simulate(example.model, 9000), gaps)
    sound = cd.fit(x, example.q, "acdm").item_fit()
    assert 0.8 < sound.sx2.sum() / sound.sx2_df.sum() < 1.3
    x[(np.nansum(x, axis=1) == 9) & ~np.isnan(x[:, 4]), 4] = 1
    assert cd.fit(x, example.q, "acdm").item_fit().sx2_p.idxmin() == "I5"


def test_person_fit_finds_those_who_answer_at_random(example):
    responses = example.responses.astype(float)
    responses.iloc[:30] = np.random.default_rng(0).integers(2, size=(30, 20))
    responses.iloc[30] = np.nan
    table = cd.evaluate(example.model, responses).person_fit()
    assert table.lz[:30].mean() < -1 < 0 < table.lz[31:].mean()
    assert table.iloc[30].isna().all()
    assert (table.p[31:] < 0.05).mean() < 0.05


def test_tetrachoric_correlations_recover_a_normal_one():
    normal, cuts = stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]]), np.array([0.3, -0.8])
    neither, lacks = normal.cdf(cuts), stats.norm.cdf(cuts)
    shares = {
        "00": neither,
        "01": lacks[0] - neither,
        "10": lacks[1] - neither,
        "11": 1 - lacks.sum() + neither,
    }
    fit = cd.evaluate(cd.Model.from_probabilities(Q, TRUTH.item_probabilities, shares), cd.simulate(TRUTH, 9))
    np.testing.assert_allclose(fit.skill_correlations(), [[1, 0.6], [0.6, 1]], atol=1e-3)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm(p):
    expected = [
        min(1, max(other * sum(third >= other for third in p) for other in p if other <= own)) for own in p
    ]
    np.testing.assert_allclose(holm([*p, np.nan]), [*expected, np.nan])


def test_a_statistic_that_cannot_be_had_carries_its_reason_and_spares_the_rest(example, monkeypatch):
    tiny = cd.fit(example.responses, example.q[:4])
    assert "no degrees of freedom" in tiny.absolute_fit().attrs["reasons"]["m2"]
    monkeypatch.setattr(m2, "MAX_MOMENTS", 100)
    fit = cd.fit(example.responses, example.q)
    assert fit.absolute_fit().isna().tolist() == [True] * 6 + [False] * 6
    assert "210 moments" in fit.summary()


@pytest.mark.parametrize(
    ("n", "n_items", "n_skills", "gaps"),
    [(300, 6, 1, "none"), (60, 30, 6, "scattered"), (2, 5, 2, "booklets"), (50, 1, 1, "none")],
)
def test_every_statistic_copes_with_awkward_data(n, n_items, n_skills, gaps):
    q = oracle.random_q(n_items, n_skills)
    x = oracle.with_gaps(cd.simulate(oracle.random_model(q), n), gaps)
    x[:, 1:2], x[:, 2:3] = 1, np.nan
    fit = cd.fit(x, q)
    figures, items, parameters = fit.absolute_fit(), fit.item_fit(), fit.item_parameters()
    assert set(figures.index[figures.isna()]) == set(figures.attrs["reasons"])
    assert (items.note[items.isna().any(axis=1)] != "").all()
    assert parameters.se.isna().equals(parameters.note != "")
    for result in (
        fit.summary(),
        fit.pair_residuals(),
        fit.skill_correlations(),
        fit.reliability(),
        cd.select_items(fit),
        cd.validate_q(fit, method="wald"),
        cd.compare(x, q),
    ):
        assert repr(result)


def test_statistics_do_not_depend_on_threads():
    one, two = (evaluated("both", 30_000, threads=threads)[0] for threads in (1, 2))
    for method in ("absolute_fit", "item_fit", "item_parameters", "person_fit"):
        assert getattr(one, method)().equals(getattr(two, method)())


def test_accuracy_allows_for_error_only_where_it_is_large(example, fitted):
    assert fitted.reliability().test_accuracy > fitted.reliability(refits=0).test_accuracy - 0.03
    gaps = []
    for seed in range(8):
        responses, skills = cd.simulate(example.model, 150, seed=seed, profiles=True)
        fit = cd.fit(responses, example.q, starts=4)
        hits = (fit.model.score(responses)[list(skills)].fillna(False) == skills).all(axis=1).mean()
        reported = fit.reliability()
        assert "uncertainty of the estimates" in reported.note
        gaps.append((reported.test_accuracy - hits, reported.plug_in_accuracy - hits))
    allowing, exact = np.mean(gaps, axis=0)
    assert abs(allowing) < 0.08 < 0.15 < exact
