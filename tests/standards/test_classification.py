import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import betainc, betaln, comb, expit

from cogdiag import DataError, Levels, hanson_brennan, livingston_lewis, read_responses
from cogdiag.standards.classification.true_scores import TrueScores, fit_true_scores

SIMULATED = ["impermissible_no_solution", "impermissible_upper", "skewed_top_2pct", "top_level_unreachable"]
CASES = ["bbclass_manual_hb", "bbclass_manual_ll", "ecpe", "two_moment_fallback", *SIMULATED]
OPTIONS = {"reliability": 0.85, "score_range": (0, 30)}


def run_case(given, convention, **options):
    low, high = given["min"], given["max"]
    options |= {
        "weights": given["frequencies"],
        "reliability": given["reliability"],
        "score_range": (low, high),
    }
    if "true_cuts" in given:
        options["true_cuts"] = low + (high - low) * np.array(given["true_cuts"])
    if convention == "hanson_brennan":
        return hanson_brennan(given["scores"], given["cuts"], **options)
    return livingston_lewis(given["scores"], given["cuts"], convention=convention, **options)


def simulate(n, seed=0):
    """Two administrations of 30 simulated two-parameter logistic items, and the true scores."""
    rng = np.random.default_rng(seed)
    chances = expit(rng.uniform(0.8, 1.8, 30) * (rng.normal(size=(n, 1)) - rng.normal(0, 0.8, 30)))
    return *(rng.random((2, n, 30)) < chances).astype(np.int8), chances.sum(axis=1)


@pytest.fixture(scope="module")
def items():
    return simulate(2000)[0]


@pytest.fixture(scope="module")
def totals(items):
    return items.sum(axis=1)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("tables", ["model", "adjusted"])
def test_reference_figures(reference, name, tables):
    case = reference(f"livingston_lewis/{name}.json")
    published = [(case["published"]["convention"], case["published"])] if "published" in case else []
    for convention, expected in [*published, *case["expected"].items()]:
        close = {"atol": expected["tolerance"], "rtol": 0}
        with (
            pytest.warns(match="mean and variance alone")
            if expected["moments_fitted"] == 2
            else nullcontext()
        ):
            result = run_case(case["input"], convention, adjusted=tables == "adjusted")
        assert (result.length, result.moments_fitted) == (expected["n"], expected["moments_fitted"])
        assert_allclose(result.effective_length, expected.get("effective_length") or expected["n"], **close)
        assert_allclose(result.lords_k, expected.get("lords_k", 0), **close)
        assert_allclose(result.levels["observed"], expected["observed_proportions"], **close)
        for parameter, value in expected["beta"].items():
            assert_allclose(getattr(result.true_scores, parameter), value, **close)
        for figure, value in expected[tables].items():
            if table := {"per_level": "levels", "per_cut": "cuts"}.get(figure):
                wanted = pd.DataFrame(value, dtype=float)
                assert_allclose(getattr(result, table)[wanted.columns], wanted, **close)
            else:
                assert_allclose(getattr(result, figure), value, **close)


@pytest.mark.parametrize("name", SIMULATED)
@pytest.mark.parametrize("convention", ["half_point", "hanson_brennan"])
def test_reference_monte_carlo_truth(reference, name, convention):
    case = reference(f"livingston_lewis/{name}.json")
    result, truth = run_case(case["input"], convention), case["monte_carlo_truth"]
    for index in "accuracy", "consistency", "kappa":
        assert getattr(result, index) == pytest.approx(truth[index], abs=truth["tolerance"])


def test_alpha_of_the_ecpe_responses(shared, reference):
    responses = pd.read_csv(shared / "data/ecpe/responses.csv", index_col="id")
    case = reference("livingston_lewis/ecpe.json")
    result = livingston_lewis(responses, case["input"]["cuts"])
    assert result.reliability == pytest.approx(case["input"]["reliability"], abs=1e-6)
    assert result.accuracy == pytest.approx(case["expected"]["half_point"]["adjusted"]["accuracy"], abs=1e-4)


@pytest.mark.parametrize("method", [livingston_lewis, hanson_brennan])
def test_estimates_agree_with_two_simulated_administrations(method):
    first, second, true = simulate(100_000)
    cuts = [10, 16, 22]
    one, two, truth = (np.digitize(score, cuts) for score in (first.sum(axis=1), second.sum(axis=1), true))
    result = method(first, cuts)
    assert result.accuracy == pytest.approx(np.mean(one == truth), abs=0.01)
    assert result.false_positive == pytest.approx(np.mean(one > truth), abs=0.01)
    assert result.false_negative == pytest.approx(np.mean(one < truth), abs=0.01)
    assert result.consistency == pytest.approx(np.mean(one == two), abs=0.01)


@pytest.mark.parametrize(("a", "b"), [(0.03, 0.05), (0.4, 3), (2, 0.2), (5, 5), (300, 150)])
@pytest.mark.parametrize("n", [6, 40, 900])
def test_the_quadrature_matches_the_closed_form_of_a_beta_binomial(a, b, n):
    scores, cut, true_cut = np.arange(n + 1), int(0.65 * n), 0.6
    shares = np.exp(np.log(comb(n, scores)) + betaln(a + scores, b + n - scores) - betaln(a, b))
    truly_below = betainc(a + scores, b + n - scores, true_cut)
    nodes, mass, starts = TrueScores(a, b, 0, 1, 4).quadrature(np.array([true_cut, (cut - 0.5) / n]))
    false_positive = (mass * betainc(cut, n - cut + 1, nodes))[starts < true_cut].sum()
    assert false_positive == pytest.approx(shares[cut:] @ truly_below[cut:], abs=1e-7)


@given(st.floats(0.3, 12), st.floats(0.3, 12), st.floats(0.01, 0.3), st.floats(0.7, 0.99))
def test_four_moments_recover_their_distribution(a, b, lower, upper):
    unit = np.cumprod([1, *((a + j) / (a + b + j) for j in range(4))])
    moments = [
        sum(comb(j, i) * lower ** (j - i) * (upper - lower) ** i * unit[i] for i in range(j + 1))
        for j in range(1, 5)
    ]
    fit = fit_true_scores(moments)
    assert (fit.alpha, fit.beta, fit.lower, fit.upper) == pytest.approx((a, b, lower, upper), rel=1e-5)


@given(
    st.lists(st.integers(0, 40), min_size=21, max_size=21),
    st.floats(0.3, 0.98),
    st.sets(st.integers(1, 20), min_size=1, max_size=4),
)
def test_any_frequency_table_gives_proper_tables_or_a_clear_error(frequencies, reliability, cuts):
    for method in livingston_lewis, hanson_brennan:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            try:
                result = method(
                    dict(enumerate(frequencies)), sorted(cuts), reliability=reliability, score_range=(0, 20)
                )
            except DataError:
                continue
        for table in result.accuracy_table, result.consistency_table:
            assert (table >= 0).all(axis=None)
            assert_allclose(table.sum(), result.levels["observed"], atol=1e-12)
        assert result.accuracy + result.false_positive + result.false_negative == pytest.approx(1)
        assert (result.cuts["accuracy"] >= result.accuracy - 1e-12).all()


def test_every_shape_of_the_same_scores_gives_the_same_result(totals):
    expected = livingston_lewis(totals, [12, 20], **OPTIONS).overall
    counts = pd.Series(totals).value_counts()
    table = pd.DataFrame({"Score": counts.index, "Frequency": counts.to_numpy()})
    for scores in (
        totals.tolist(),
        totals.astype(float),
        pd.Series(totals, dtype="Int64"),
        counts,
        dict(counts),
        table,
        pd.DataFrame({"total": totals}),
    ):
        assert_allclose(livingston_lewis(scores, [12, 20], **OPTIONS).overall, expected, atol=1e-10)
    weighted = livingston_lewis(counts.index, [12, 20], weights=counts / 7, **OPTIONS)
    assert_allclose(weighted.overall, expected, atol=1e-10)


@pytest.mark.parametrize(("slope", "origin"), [(10, 200), (0.5, 0), (1 / 3, -4), (100 / 30, 0)])
def test_a_linear_rescaling_changes_nothing(totals, slope, origin):
    scaled = [origin + slope * np.array(values) for values in (totals, [12, 20], [0, 30])]
    result = livingston_lewis(*scaled[:2], reliability=0.85, score_range=scaled[2])
    assert_allclose(result.overall, livingston_lewis(totals, [12, 20], **OPTIONS).overall, atol=1e-7)


def test_a_fractional_cut_passes_the_next_score_up(totals):
    fractional = livingston_lewis(totals, [14.3], **OPTIONS)
    assert_allclose(fractional.overall, livingston_lewis(totals, [15], true_cuts=[14.3], **OPTIONS).overall)


def test_continuous_scores_have_their_boundary_on_the_cut():
    scores = 30 * np.random.default_rng(0).beta(4, 3, 500)
    default, bbclass = (
        livingston_lewis(scores, [15], convention=name, **OPTIONS) for name in ("half_point", "bbclass")
    )
    assert_allclose(default.overall, bbclass.overall)


def test_bbclass_takes_the_observed_extremes(totals):
    inner = totals.clip(3, 27)
    default, explicit = (
        livingston_lewis(inner, [15], reliability=0.85, convention="bbclass", score_range=limits)
        for limits in (None, (3, 27))
    )
    assert default.accuracy == explicit.accuracy


def test_a_weight_of_two_equals_a_repeated_row_in_alpha_too(items):
    weighted = livingston_lewis(items, [15], weights=np.repeat([2, 1], [300, 1700]))
    repeated = np.vstack([items, items[:300]])
    covariance = np.cov(repeated.T)
    assert weighted.reliability == pytest.approx(30 / 29 * (1 - covariance.trace() / covariance.sum()))
    assert_allclose(weighted.overall, livingston_lewis(repeated, [15]).overall)


def test_levels_bring_their_names_range_and_form(items):
    responses = pd.DataFrame(items, columns=[f"I{j}" for j in range(30)], dtype=float)
    levels = Levels(("fail", "pass"), (15,), (0, 30), responses.columns)
    responses.iloc[0, 0] = np.nan
    with pytest.raises(DataError, match="blank on item 'I0'"):
        livingston_lewis(responses, levels)
    result = livingston_lewis(responses.assign(age=17), levels, blanks="not_given")
    assert result.accuracy == livingston_lewis(items[1:], [15]).accuracy
    assert result.accuracy_table.index.tolist() == ["fail", "pass"]
    assert "1 examinee." in repr(result)
    with pytest.raises(DataError, match="own form"):
        livingston_lewis(responses.drop(columns="I3"), levels)


def test_a_reliability_below_kr21_is_doubted(totals):
    with pytest.warns(match="below KR-21"):
        assert hanson_brennan(totals, [15], reliability=0.7, score_range=(0, 30)).lords_k < 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reliability": 1}, "reliability is 1;"),
        ({"reliability": 0}, "reliability is 0;"),
        ({"reliability": 83}, "reliability is 83;"),
        ({"reliability": np.nan}, "reliability is nan"),
        ({"reliability": None}, "Give reliability"),
        ({"score_range": None}, "Give score_range"),
        ({"cuts": [20, 12]}, "cut 12 .* not above the cut 20"),
        ({"cuts": [12, 31]}, "cut 31 .* at most 30"),
        ({"cuts": []}, "at least one cut"),
        ({"true_cuts": [0.4, 0.6]}, "not as proportions"),
        ({"true_cuts": [12]}, "1 true_cuts for 2 cuts"),
        ({"scores": pd.Series({"ann": 3, "bo": 31})}, "'bo' is 31"),
        ({"scores": [3, np.nan, 8]}, "'1' is nan"),
        ({"scores": ["3", "absent"]}, "'1' is absent"),
        ({"scores": [7, 7, 7]}, "do not vary"),
        ({"scores": []}, "no scores"),
        ({"scores": [0, 30, 0, 30, 15]}, "act like a test of"),
        ({"scores": np.array([[0, 1, 9], [1, 1, 0]]), "score_range": None}, "holds 9"),
        ({"scores": [3, 9], "weights": [1, -2]}, "Examinee 1 has the weight -2"),
        ({"weights": [1, 2]}, "2 weights for 2,000 examinees"),
        ({"convention": "BB"}, "half_point, bbclass"),
    ],
)
def test_bad_input_is_named(totals, change, message):
    with pytest.raises(DataError, match=message):
        livingston_lewis(**{"scores": totals, "cuts": [12, 20], **OPTIONS, **change})


def test_hanson_brennan_refuses_scores_that_are_not_counts(totals):
    with pytest.raises(DataError, match="Use Livingston-Lewis"):
        hanson_brennan(totals / 2, [7], score_range=(0, 15))


def test_partial_credit_scores_give_weighted_alpha_however_they_come():
    first, second, _ = simulate(500)
    table = pd.DataFrame(first[:, :9] + second[:, :9] * (np.arange(9) % 2)).add_prefix("P")
    tops, weights = 1 + np.arange(9) % 2, 1.0 + np.arange(500) % 3
    q = pd.DataFrame({"skill": 1}, table.columns)
    packed = read_responses(table, q, partial_credit=dict(zip(table.columns, tops, strict=True)))
    covariance = np.cov(table.T, aweights=weights)
    alpha = 9 / 8 * (1 - covariance.trace() / covariance.sum())
    expected = livingston_lewis(
        table.sum(axis=1), [7], reliability=alpha, score_range=(0, 13), weights=weights
    )
    levels = Levels("FP", [7], (0, 13), table.columns, tops)
    for scores, cuts in (packed, [7]), (packed, levels), (table, levels):
        result = livingston_lewis(scores, cuts, weights=weights)
        assert (result.reliability, result.accuracy) == pytest.approx((alpha, expected.accuracy))
