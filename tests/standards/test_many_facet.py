from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from cogdiag import ConvergenceWarning, DataError, many_facet
from cogdiag.standards.rasch import likelihood
from cogdiag.standards.rasch.design import Design
from cogdiag.standards.rasch.links import check_connected

FACETS = ["person", "rater", "task"]
TOLERANCE_OF = {
    "measure": "measure",
    "se": "se",
    "infit": "mean_square",
    "outfit": "mean_square",
    "infit_z": "z",
    "outfit_z": "z",
}
THRESHOLDS = np.array([-1.2, 0.1, 1.1])


def simulate(table, seed=0):
    """The design with simulated ratings from 0 to 3, and the true measures."""
    rng = np.random.default_rng(seed)
    truth = {facet: rng.normal(0, 0.6, table[facet].max() + 1) for facet in table}
    logits = sum((1 if facet == "person" else -1) * truth[facet][table[facet]] for facet in table)
    chances = softmax(np.outer(logits, range(4)) - np.append(0, THRESHOLDS.cumsum()), axis=1)
    return table.assign(rating=(rng.random((len(table), 1)) > chances.cumsum(axis=1)).sum(axis=1)), truth


def crossed(*sizes):
    return pd.DataFrame(product(*map(range, sizes)), columns=FACETS[: len(sizes)])


def measures(fit):
    return pd.concat(fit.facets)["measure"].sort_index()


@pytest.fixture(scope="module")
def table():
    return simulate(crossed(12, 4, 5))[0]


@pytest.fixture(scope="module")
def fit(table):
    return many_facet(table, facets=FACETS)


def assert_matches(fit, expected):
    assert fit.converged
    assert fit.signs == expected["signs"]
    assert set(fit.signs) - set(fit.centred) == {expected["non_centred"]}
    for facet, columns in expected["facets"].items():
        ours = fit.facets[facet].rename(index=str).loc[columns["element"]]
        for column, kind in TOLERANCE_OF.items():
            wanted = np.array(columns[column], dtype=float)
            known = ~np.isnan(wanted)
            assert_allclose(ours[column][known], wanted[known], rtol=0, atol=expected["tolerance"][kind])
        for column in {"count", "total"} & set(columns):
            assert ours[column].tolist() == columns[column]


def test_facets_output(reference):
    (expected,) = reference("many_facet/facets_binary.json")["fits"]
    assert_matches(many_facet(reference("many_facet/facets_binary.csv"), facets=FACETS), expected)


def test_facets_extreme_scores(reference):
    extremes = reference("many_facet/facets_binary.json")["extreme_scores"]
    for case in extremes["cases"]:
        tasks = range(len(case["other_logits"]))
        rows = [("extreme", task, int(case["total"] > 0)) for task in tasks] + [
            ("other", task, task % 2) for task in tasks
        ]
        fit = many_facet(
            pd.DataFrame(rows, columns=["person", "task", "rating"]),
            facets=["person", "task"],
            anchors={"task": -pd.Series(case["other_logits"])},
            extreme_adjustment=case["adjustment"],
        )
        person = fit.facets["person"].loc["extreme"]
        assert [person["measure"], person["se"]] == pytest.approx(
            [case["measure"], case["se"]], abs=extremes["tolerance"]
        )


def test_ministep_partial_credit_output(reference):
    (expected,) = reference("many_facet/liking_for_science.json")["fits"]
    fit = many_facet(
        reference("many_facet/liking_for_science.csv"), facets=["person", "item"], model="partial_credit"
    )
    assert_matches(fit, expected)
    for item, thresholds in expected["thresholds"].items():
        assert_allclose(
            fit.thresholds[int(item)], thresholds, rtol=0, atol=expected["tolerance"]["threshold"]
        )
    assert fit.facets["person"].loc[2, "status"] == "maximum"
    assert np.isnan(fit.facets["person"].loc[2, "infit"])


@pytest.mark.parametrize("name", ["panel_25_items", "ecpe_panel"])
def test_reference_panels(reference, name):
    case, ratings = reference(f"many_facet/{name}.json"), reference(f"angoff/{name}.csv")
    for expected in case["fits"]:
        rows = ratings[
            (ratings["round"] == expected["round"]) & ~ratings["panelist"].isin(expected["dropped"])
        ]
        rows = rows.assign(rating=np.rint(rows["rating"] / expected["category_width"]))
        options = {"model": "binomial", "trials": 10} if expected["model"] == "binomial_trials" else {}
        fit = many_facet(rows, facets=["panelist", "item", "level"], **options)
        assert_matches(fit, expected)
        assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-6)
        assert fit.categories.index[[0, -1]].tolist() == expected["category_range"]
        if "thresholds" in expected:
            assert_allclose(
                fit.thresholds, expected["thresholds"], rtol=0, atol=expected["tolerance"]["threshold"]
            )
        for (facet, summary), divisor in product(expected["summary"].items(), ["population", "sample"]):
            ours = fit.separation(population=divisor == "population").loc[facet]
            wanted = summary[divisor] | {key: summary[key] for key in ("rmse", "fixed_chi2", "df")}
            assert ours[list(wanted)].to_dict() == pytest.approx(
                wanted, rel=expected["tolerance"]["summary_relative"]
            )
            assert ours["p"] == pytest.approx(summary["p"], abs=1e-8)


@pytest.mark.parametrize("by", [None, "rater"])
def test_a_general_optimiser_finds_the_same_maximum(by):
    table = simulate(crossed(12, 4, 5), seed=3)[0].sample(frac=0.9, random_state=0)
    scale = table[by].to_numpy() if by else np.zeros(len(table), int)

    def unpack(x):
        person, rater, task, steps = np.split(x, [12, 16, 21])
        steps = steps.reshape(-1, 3)
        return person, rater - rater.mean(), task - task.mean(), steps - steps.mean(axis=1, keepdims=True)

    def loss(x):
        person, rater, task, steps = unpack(x)
        logits = person[table["person"]] - rater[table["rater"]] - task[table["task"]]
        exponents = np.pad((logits[:, None] - steps[scale]).cumsum(axis=1), ((0, 0), (1, 0)))
        return -log_softmax(exponents, axis=1)[np.arange(len(table)), table["rating"]].sum()

    best = minimize(loss, np.zeros(21 + 3 * (scale.max() + 1)))
    fit = many_facet(table, facets=FACETS, **({"model": "partial_credit", "thresholds_by": by} if by else {}))
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-6)
    assert_allclose(measures(fit), np.concatenate(unpack(best.x)[:3]), atol=1e-4)
    assert_allclose(fit.thresholds.sort_index(), unpack(best.x)[3].ravel(), atol=1e-4)
    assert fit.n_parameters == 12 + 3 + 4 + 2 * (scale.max() + 1)


def test_measures_and_their_errors_are_recovered():
    table, truth = simulate(crossed(300, 10, 10))
    fit = many_facet(table, facets=FACETS)
    persons = fit.facets["person"]
    errors = (
        persons["measure"] - (truth["person"] - truth["rater"].mean() - truth["task"].mean())
    ) / persons["se"]
    assert errors.std() == pytest.approx(1, abs=0.1)
    assert persons["infit"].mean() == pytest.approx(1, abs=0.02)
    assert_allclose(fit.thresholds, THRESHOLDS, atol=0.06)


def test_a_long_chain_of_raters_reaches_the_maximum():
    design = crossed(1200, 2, 6)
    table, _ = simulate(design.assign(rater=design["person"] // 3 + design["rater"]))
    fit = many_facet(table, facets=FACETS)
    table = table[fit.facets["person"]["status"][table["person"]].to_numpy() == ""]
    logits = sum(
        sign * fit.facets[facet]["measure"][table[facet]].to_numpy() for facet, sign in fit.signs.items()
    )
    expected = softmax(np.outer(logits, range(4)) - np.append(0, fit.thresholds.cumsum()), axis=1) @ range(4)
    for facet in FACETS:
        assert_allclose((table["rating"] - expected).groupby(table[facet]).sum(), 0, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"model": "partial_credit", "thresholds_by": "task"}])
def test_small_blocks_and_the_overflow_guard_change_nothing(table, options, monkeypatch):
    whole = many_facet(table, facets=FACETS, **options)
    monkeypatch.setattr(likelihood, "_BLOCK_CELLS", 300)
    monkeypatch.setattr(likelihood, "_LARGEST_EXPONENT", 0)
    in_blocks = many_facet(table, facets=FACETS, **options)
    assert_allclose(in_blocks.categories, whole.categories, atol=1e-8)
    assert_allclose(measures(in_blocks), measures(whole), atol=1e-8)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(-3, 5), st.sampled_from([1, 10]))
def test_row_order_and_the_numbering_of_categories_do_not_matter(table, fit, seed, origin, step):
    other = many_facet(
        table.sample(frac=1, random_state=seed).eval(f"rating = {origin} + {step} * rating"), facets=FACETS
    )
    assert_allclose(measures(other), measures(fit), atol=1e-7)
    assert_allclose(other.thresholds, fit.thresholds, atol=1e-7)


def test_a_lenient_rater_has_low_severity_unless_the_facet_is_positive(table, fit):
    raters = fit.facets["rater"]
    assert raters["measure"].idxmin() == raters["total"].idxmax()
    assert "greater rater or task measure means lower ratings" in repr(fit)
    flipped = many_facet(table, facets=FACETS, positive=["person", "rater"])
    assert_allclose(flipped.facets["rater"]["measure"], -raters["measure"], atol=1e-7)


def test_a_blank_rating_is_skipped_and_not_a_zero(table):
    blanked = many_facet(table.assign(rating=table["rating"].mask(table.index % 7 == 0)), facets=FACETS)
    assert_allclose(measures(blanked), measures(many_facet(table[table.index % 7 > 0], facets=FACETS)))
    assert "Skipped 35 blank ratings." in blanked.notes


def test_an_unused_middle_category_is_renumbered_or_kept(table, fit):
    gapped = table.assign(rating=table["rating"].replace({3: 4}))
    with pytest.warns(match="No category between 2 and 4"):
        assert_allclose(many_facet(gapped, facets=FACETS).thresholds, fit.thresholds, atol=1e-7)
    kept = many_facet(gapped, facets=FACETS, unused="keep")
    # Keeping it is the limit of a threshold that nobody stops at.
    step = kept.thresholds
    limit = many_facet(
        gapped, facets=FACETS, thresholds={1: step[1], 2: step[2], 3: step[4] + 25, 4: step[4] - 25}
    )
    assert_allclose(measures(limit), measures(kept), atol=1e-6)
    assert limit.loglik == pytest.approx(kept.loglik)


def test_extremes_are_set_aside_in_waves_without_moving_the_rest(table, fit):
    # Rater 9 is extreme only after person 98 has been set aside.
    rows = [(98, rater, task, 3) for rater in (0, 9) for task in range(5)] + [
        (0, 9, task, 0) for task in range(5)
    ]
    wider = many_facet(pd.concat([table, pd.DataFrame(rows, columns=table.columns)]), facets=FACETS)
    assert_allclose(measures(wider)[measures(fit).index], measures(fit), atol=1e-7)
    assert wider.facets["person"].loc[98, "status"] == "maximum"
    assert wider.facets["rater"].loc[9, "status"] == "minimum"
    assert wider.facets["person"]["measure"].idxmax() == 98
    assert wider.facets["rater"]["measure"].idxmax() == 9
    assert_allclose(wider.separation(), fit.separation(), atol=1e-6)


def test_a_partial_credit_task_with_one_category_is_left_unmeasured(table):
    options = {"facets": FACETS, "model": "partial_credit", "thresholds_by": "task"}
    constant = many_facet(table.assign(rating=table["rating"].mask(table["task"] == 4, 2)), **options)
    assert constant.facets["task"].loc[4, "status"] == "unmeasured"
    assert_allclose(
        measures(constant).dropna(), measures(many_facet(table[table["task"] < 4], **options)), atol=1e-7
    )


@pytest.mark.parametrize("facet", FACETS)
def test_anchors_move_the_origin_and_nothing_else(table, fit, facet):
    anchors = fit.facets[facet]["measure"].iloc[:2] + 40
    anchored = many_facet(table, facets=FACETS, anchors={facet: anchors})
    assert_allclose(anchored.facets[facet]["measure"], fit.facets[facet]["measure"] + 40, atol=1e-6)
    assert anchored.facets[facet]["status"].tolist()[:3] == ["anchored", "anchored", ""]
    assert anchored.loglik == pytest.approx(fit.loglik)


@pytest.mark.parametrize("options", [{}, {"model": "partial_credit", "thresholds_by": "task"}])
def test_one_person_is_measured_on_an_anchored_scale(table, options):
    fit = many_facet(table, facets=FACETS, **options)
    anchors = {facet: fit.facets[facet] for facet in ("rater", "task")}
    alone = many_facet(
        table[table["person"] == 3], facets=FACETS, anchors=anchors, thresholds=fit.thresholds, **options
    )
    assert_allclose(
        alone.facets["person"].iloc[0, :6].tolist(), fit.facets["person"].iloc[3, :6].tolist(), atol=1e-6
    )


def test_a_disconnected_design_is_named_and_anchors_mend_it(table):
    split = table[(table["person"] < 6) == (table["rater"] < 2)]
    with pytest.raises(DataError, match=r"not connected.*rater '0' with rater '2'.*2 such subsets"):
        many_facet(split, facets=FACETS)
    assert many_facet(split, facets=FACETS, anchors={"rater": {0: 0, 2: 0}}).converged
    with pytest.raises(DataError, match="nested"):
        many_facet(table.assign(school=table["person"] // 4), facets=[*FACETS, "school"])


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(2, 16))
def test_connected_means_that_the_design_has_full_rank(seed, n_facets, n_ratings):
    rng = np.random.default_rng(seed)
    codes, labels = zip(
        *(pd.factorize(pd.Series(rng.integers(4, size=n_ratings))) for _ in range(n_facets)), strict=True
    )
    starts = np.cumsum([0, *map(len, labels)])
    design = Design(dict(zip("abcd", labels, strict=False)), np.array(codes).T + starts[:-1], codes[0], 0)
    fixed = np.isin(np.arange(design.size), starts[1:-1]) | (rng.random(design.size) < 0.1)
    matrix = np.eye(design.size)[design.elements].sum(axis=1)[:, ~fixed]
    try:
        check_connected(design, np.ones(n_ratings, bool), fixed)
    except DataError:
        assert np.linalg.matrix_rank(matrix) < matrix.shape[1]
    else:
        assert not matrix.size or np.linalg.matrix_rank(matrix) == matrix.shape[1]


def test_ratings_with_no_finite_maximum_say_so():
    answers = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 0], [1, 1, 0, 1]]
    with pytest.warns(ConvergenceWarning, match="no finite estimate for person"):
        fit = many_facet(crossed(4, 4).assign(rating=np.ravel(answers)), facets=FACETS[:2])
    assert "NOT CONVERGED" in repr(fit)


def test_a_pair_that_runs_away_does_not_spoil_the_rest(table, fit):
    # Person 98 gets top marks from everyone but rater 9, who gives everyone else the lowest.
    rows = [(98, 0, 0, 3), (98, 9, 0, 1), (98, 9, 1, 2), (0, 9, 0, 0)]
    with pytest.warns(ConvergenceWarning, match="for person '98', rater '9', which"):
        wider = many_facet(pd.concat([table, pd.DataFrame(rows, columns=table.columns)]), facets=FACETS)
    assert wider.facets["rater"].loc[9, "status"] == "unbounded"
    assert wider.facets["rater"]["measure"].mean() == pytest.approx(0)
    assert_allclose(measures(wider).dropna(), measures(fit), atol=0.1)
    assert_allclose(wider.separation()["rmse"], fit.separation()["rmse"], rtol=0.05)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        (1.5, {}, "row 7 .*holds '1.5'.*whole numbers"),
        (9, {"score_range": (0, 3)}, "row 7 .*holds '9'.*from 0 to 3"),
        (4, {"model": "binomial", "trials": 3}, "row 7 .*holds '4'"),
        (99999, {}, "row 7 .*too far"),
        ("good", {}, "row 7 .*holds 'good'"),
        (4, {"thresholds": {1: -1, 2: 0, 3: 1}}, "rating 4 of person '0', rater '1', task '2'"),
        (1, {"thresholds": [-1, 0, 1]}, "Index thresholds by category"),
        (1, {"facets": ["person", "rater"]}, "row 1 .*repeats the person and rater of row 0"),
        (1, {"facets": ["person", "occasion"]}, "no column 'occasion'"),
        (1, {"facets": "person"}, "list of distinct columns"),
        (1, {"model": "partial_credit"}, "facet='item' is not one of"),
        (1, {"model": "binomial"}, "trials go together"),
        (1, {"anchors": {"rater": {"Z": 0}}}, "no rater 'Z'"),
        (1, {"anchors": {"rater": {1: np.nan}}}, "anchor of rater '1'"),
    ],
)
def test_bad_input_is_named(table, cell, options, message):
    changed = table.assign(rating=table["rating"].astype(object).mask(table.index == 7, cell))
    with pytest.raises(DataError, match=message):
        many_facet(changed, **{"facets": FACETS, **options})


def test_ratings_that_never_vary_are_refused(table):
    with pytest.raises(DataError, match="No ratings are left"):
        many_facet(table.assign(rating=2), facets=FACETS)
