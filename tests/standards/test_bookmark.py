import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from cogdiag import DataError, bookmark, ordered_booklet

DIFFICULTIES = {"d": 1.0, "a": -2.0, "c": 0.0, "e": 2.0, "b": -1.0}


def placements(*pages, **columns):
    return pd.DataFrame({"panelist": [f"P{n}" for n in range(len(pages))], "page": pages, **columns})


def expected_score(theta):
    return expit(theta - np.array(list(DIFFICULTIES.values()))).sum()


@given(
    st.lists(st.tuples(st.floats(0.2, 3), st.floats(-4, 4), st.floats(0, 0.4)), min_size=1, max_size=8),
    st.floats(0.5, 0.9),
)
def test_pages_follow_the_closed_form(parameters, rp):
    items = pd.DataFrame(parameters, columns=["a", "b", "c"])
    booklet = ordered_booklet(items, rp=rp)
    thetas = items["b"] + np.log((rp - items["c"]) / (1 - rp)) / items["a"]
    assert_allclose(booklet["theta"], thetas[booklet["item"]], atol=1e-9)
    assert booklet["theta"].is_monotonic_increasing


def test_a_partial_credit_item_has_a_page_for_each_score():
    items = pd.DataFrame(
        {"item": ["essay", "gap", "essay"], "step": [2, None, 1], "difficulty": [1.5, 0.4, -1]}
    )
    booklet = ordered_booklet(items, rp=0.5)
    assert booklet[["item", "score"]].to_numpy().tolist() == [["essay", 1], ["gap", 1], ["essay", 2]]
    for page in booklet[booklet["item"] == "essay"].itertuples():
        chances = softmax([0, page.theta + 1, 2 * page.theta - 0.5])
        assert chances[page.score :].sum() == pytest.approx(0.5)
        assert page.raw == pytest.approx(chances @ [0, 1, 2] + expit(page.theta - 0.4))
    assert bookmark(placements(2), items).levels.item_maxima == (2, 1)


def test_the_cut_is_the_expected_score_at_the_median_bookmark():
    cuts = bookmark(placements(2, 3, 5), DIFFICULTIES).cuts.loc["pass"]
    theta, theta_se = np.log(2), 1.2533 * np.std([-1, 0, 2], ddof=1) / np.sqrt(3)
    chances = expit(theta - np.arange(-2, 3))
    assert cuts[["theta", "raw", "cut"]].tolist() == pytest.approx([theta, expected_score(theta), 3])
    assert cuts[["theta_se", "se"]].tolist() == pytest.approx(
        [theta_se, theta_se * chances @ (1 - chances)], rel=1e-4
    )


@pytest.mark.parametrize(
    ("options", "theta"),
    [
        ({}, 0),
        ({"location": "midpoint"}, 0.5),
        ({"location": "first_not_mastered"}, 1),
        ({"marks": "first_not_mastered"}, -1),
        ({"marks": "first_not_mastered", "location": "midpoint"}, -0.5),
        ({"marks": "first_not_mastered", "location": "first_not_mastered"}, 0),
    ],
)
def test_what_a_bookmark_means_is_explicit(options, theta):
    assert bookmark(placements(3), DIFFICULTIES, rp=0.5, **options).cuts["theta"].item() == pytest.approx(
        theta
    )


def test_rounds_levels_and_dropped_panelists():
    table = pd.concat(
        placements(*pages, level=level, round=round_)
        for round_, level, pages in [
            (2, "A", (4, 5, 1)),
            (2, "B", (1, 2, 3)),
            (1, "A", (5, 5, 5)),
            (1, "B", (1, 1, 1)),
        ]
    )
    result = bookmark(table, DIFFICULTIES, rp=0.5, statistic="mean", drop=["P0"], rounding="none")
    assert result.rounds["theta"].to_dict() == pytest.approx(
        {(1, "B"): -2, (1, "A"): 2, (2, "B"): -0.5, (2, "A"): 0}
    )
    assert result.levels.cuts == pytest.approx((expected_score(-0.5), expected_score(0)))
    assert "move back as the level rises: P2." in repr(result)
    assert result.impact([0, 1, 5, 5])["share"].tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (placements(2, 6), {}, "row 1 .*holds '6'.*from 1 to 5"),
        (placements(5), {"location": "midpoint"}, "from 1 to 4"),
        (placements(1), {"marks": "first_not_mastered"}, "from 2 to 6"),
        (placements(2, None), {}, "row 1 .*is empty"),
        (placements(2, 3, panelist="P0"), {}, "repeats the bookmark"),
        (placements(2, 4, level=["B", "A"]), {}, "'P0' has no bookmark for level 'A'"),
        (placements(2), {"rp": 67}, "rp is 67"),
        (placements(2), {"items": {"a": 0, "b": np.nan}}, "'difficulty' is empty"),
        (placements(1), {"items": pd.DataFrame({"b": [0], "a": [-1]})}, "positive value"),
        (placements(1), {"items": pd.DataFrame({"b": [0], "c": [0.7]})}, "highest guessing parameter, 0.7"),
        (placements(1), {"items": pd.DataFrame({"item": ["x", "x"], "b": [0, 1]})}, "number its steps"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(DataError, match=message):
        bookmark(table, **{"items": DIFFICULTIES, **options})
