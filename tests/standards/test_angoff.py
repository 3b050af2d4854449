import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from cogdiag import DataError, angoff

PANELS = ["panel_25_items", "ecpe_panel"]


def grid(*rows):
    return pd.DataFrame(rows).add_prefix("I")


@pytest.mark.parametrize("name", PANELS)
def test_reference_figures(reference, name):
    case, ratings = reference(f"angoff/{name}.json"), reference(f"angoff/{name}.csv")
    close = {"rtol": 0, "atol": case["angoff"]["tolerance"]}
    for expected in case["angoff"]["results"]:
        options = {"scale": case["rating_max"], "round": expected["round"], "drop": expected["dropped"]}
        panel, key = (
            angoff(ratings, p_values=case["item_p"], **options),
            (expected["round"], expected["level"]),
        )
        assert panel.cuts.index.tolist() == case["levels_low_to_high"][1:]
        ours = panel.rounds.loc[key, ["raw", "median", "sd", "se"]]
        assert_allclose(ours, [expected[figure] for figure in ("cut", "median", "sd", "se")], **close)
        wanted = expected["icc"] | {"r_with_p": expected["r_with_p"]}
        assert_allclose(panel.agreement.loc[key, list(wanted)], list(wanted.values()), **close)
        for rounding, cut in expected["rounded"].items():
            assert angoff(ratings, rounding=rounding, **options).cuts.loc[expected["level"], "cut"] == cut
        if "panelists" in expected:
            panelists = pd.DataFrame(expected["panelists"]).set_index("panelist")
            assert_allclose(
                panel.panelists.loc[key].loc[panelists.index, panelists.columns], panelists, **close
            )


@pytest.mark.parametrize("name", PANELS)
def test_screening_flags_the_planted_panelists_and_no_others(reference, name):
    case, ratings = reference(f"angoff/{name}.json"), reference(f"angoff/{name}.csv")
    expected = reference(f"many_facet/{name}.json")["fits"][0]
    panel = angoff(ratings, scale=case["rating_max"])
    screening = panel.screen()
    assert screening.flagged == case["planted_erratic"]
    assert screening.step == pytest.approx(expected["category_width"])
    for column in "measure", "infit", "outfit":
        assert_allclose(
            screening.panelists[column], expected["facets"]["panelist"][column], rtol=0, atol=1e-3
        )
    rest = angoff(ratings[~ratings["panelist"].isin(screening.flagged)], scale=case["rating_max"])
    assert_frame_equal(screening.remove().cuts, rest.cuts)
    assert_allclose(screening.cuts[["raw_before", "raw_after"]].T, [panel.cuts["raw"], rest.cuts["raw"]])
    assert "severe panelist gives low ratings" in repr(screening)


def test_screening_rounds_fine_ratings_to_tenths_and_finds_a_random_rater(ratings):
    rng = np.random.default_rng(1)
    fine = (ratings["rating"] + rng.integers(-2, 3, len(ratings))).clip(0, 100)
    fine = fine.mask(ratings["panelist"] == "P4", rng.integers(20, 85, len(ratings)))
    screening = angoff(ratings.assign(rating=fine), scale=100).screen()
    assert (screening.step, screening.flagged) == (10, ["P4"])
    assert screening.rasch.categories["count"][5] == fine[ratings["round"] == 2].between(45, 54).sum()


def test_cuts_by_hand():
    panel = angoff(grid([50, 60, 70, 40], [70, 80, 90, 40]), scale=100)
    assert panel.cuts.loc["pass", ["raw", "se", "cut"]].tolist() == pytest.approx([2.5, 0.3, 3])
    assert panel.levels.classify([2, 3]).tolist() == ["below pass", "pass"]
    assert "nearest score (halves up)" in repr(panel)


@pytest.mark.parametrize(
    ("policy", "cut"),
    [
        ({}, 5),
        ({"rounding": "down"}, 4),
        ({"rounding": "none", "statistic": "median"}, 4),
        ({"rounding": "none", "shift": -1.5}, 14 / 3 - 1.5),
        ({"rounding": "none", "shift_se": -2}, 14 / 3 - 2 * np.std([3, 4, 7], ddof=1) / np.sqrt(3)),
    ],
)
def test_the_policy_shifts_and_then_rounds(policy, cut):
    panel = angoff(grid([0.3] * 10, [0.4] * 10, [0.7] * 10), scale=1, **policy)
    assert panel.cuts["cut"].item() == pytest.approx(cut)


@given(st.lists(st.integers(0, 20), min_size=3, max_size=40).filter(lambda steps: sum(steps) >= 20))
@settings(max_examples=20)
def test_rounding_is_that_of_exact_arithmetic(steps):
    exact = {"down": sum(steps) // 20, "up": -(-sum(steps) // 20), "nearest": (sum(steps) + 10) // 20}
    for rounding, cut in exact.items():
        assert angoff(grid(np.array(steps) / 20), scale=1, rounding=rounding).cuts["cut"].item() == cut


def test_yes_no_takes_words_and_refuses_a_probability():
    assert angoff(grid(["Yes", "no", "Y"], [True, 0, "N"]), method="yes_no").cuts["raw"].item() == 1.5
    with pytest.raises(DataError, match=r"holds '0\.5'.*yes or no"):
        angoff(grid([1, 0.5]), method="yes_no")


def test_extended_ratings_are_scores_with_their_own_maxima_and_weights():
    options = {"method": "extended", "scale": {"I0": 4, "I1": 2}, "item_weights": {"I0": 1, "I1": 3}}
    panel = angoff(grid([3, 1], [2, 1.5]), **options)
    assert (panel.cuts["raw"].item(), panel.levels.score_range) == (6.25, (0, 10))
    assert panel.levels.assign([[0, 2], [2, 1]]).tolist() == ["pass", "below pass"]
    with pytest.raises(DataError, match=r"column 'I1' holds '3'\. Ratings run from 0 to 2"):
        angoff(grid([3, 3]), **options)


def test_every_layout_gives_the_same_panel(ratings):
    expected = angoff(ratings, scale=100).rounds
    indexed = ratings.set_index(["round", "level", "panelist", "item"])["rating"]
    typed = ratings.assign(
        round="Round " + (ratings["round"]).astype(str),
        rating=ratings["rating"].map("{:.1f} %".format).str.replace(".", ","),
        panelist=ratings["panelist"].where(ratings.index % 2 == 0, ratings["panelist"] + " "),
    ).rename(columns={"panelist": "Judge", "rating": " RATING"})
    shuffled = ratings.sample(frac=1, random_state=0).assign(comment="")
    for table in (
        indexed.unstack("item").assign(Remarks="checked"),
        indexed.unstack("panelist").reset_index(),
        typed,
        shuffled,
    ):
        assert_frame_equal(angoff(table, scale=100).rounds, expected)
    assert_frame_equal(angoff(ratings.assign(rating=ratings["rating"] / 100), scale=1).rounds, expected)


def test_full_width_digits_are_numbers():
    typed = "".join(chr(ord(character) + 0xFEE0) for character in "62.5%")
    assert angoff(grid([typed, "50"]), scale=100).cuts["raw"].item() == 1.125


def test_round_ten_comes_after_round_nine(ratings):
    panel = angoff(ratings.assign(round=ratings["round"].map({1: "10", 2: "9"})), scale=100)
    assert panel.round == 10
    assert_frame_equal(panel.cuts, angoff(ratings, scale=100, round=1).cuts)


def test_levels_are_ordered_by_their_cuts_unless_named(ratings):
    assert angoff(ratings, scale=100).levels.names == ("below low", "low", "high")
    assert angoff(ratings, scale=100, levels=["none", "low", "high"]).levels.names == ("none", "low", "high")
    with pytest.raises(DataError, match="level 'low' is not above"):
        angoff(ratings, scale=100, levels=["none", "high", "low"])


def test_a_single_cut_takes_the_names_that_are_given():
    assert angoff(grid([70, 70, 70], [30, 50, 90]), scale=100, levels=["no", "yes"]).levels.names == (
        "no",
        "yes",
    )


def test_a_missing_rating_is_refused_or_imputed_openly():
    table = grid([60, 70, np.nan], [40, 50, 30], [50, 60, 40])
    with pytest.raises(DataError, match="Panelist '0' has no rating of item 'I2'"):
        angoff(table, scale=100)
    panel = angoff(table, scale=100, missing="impute")
    assert panel.imputed.tolist() == pytest.approx([35 + 10])
    assert panel.cuts["raw"].item() == pytest.approx((175 + 120 + 150) / 300)
    assert "Imputed: 1 missing rating." in repr(panel)
    assert panel.without([2]).imputed.tolist() == pytest.approx([30 + 10])
    assert angoff(table, scale=100, drop=[0]).cuts["raw"].item() == pytest.approx(1.35)


def test_someone_absent_from_a_round_is_left_out_of_it(ratings):
    panel = angoff(ratings.query("panelist != 'P2' or round == 1"), scale=100)
    assert_frame_equal(panel.cuts, angoff(ratings, scale=100, drop="P2").cuts)
    assert panel.rounds["panelists"].tolist() == [6, 6, 5, 5]
    assert "no ratings in round 2: P2." in repr(panel)
    assert "P2" not in panel.screen().panelists.index


def test_ratings_that_fall_as_the_level_rises_are_listed(ratings):
    ratings.loc[
        ratings.eval("round == 2 and panelist == 'P3' and item == 'I9' and level == 'high'"), "rating"
    ] = 5
    assert angoff(ratings, scale=100).reversals.index.tolist() == [(2, "high", "P3", "I9")]


def test_feedback_describes_the_round_that_is_asked_for(ratings):
    p_values = {f"I{n}": n / 20 for n in range(1, 13)}
    feedback = angoff(ratings, scale=100, p_values=p_values).feedback({3: 10, 5: 30, 12: 60}, round=1)
    given = ratings.query("round == 1 and level == 'low' and item == 'I4'")["rating"]
    row = feedback.items.loc["low", "I4"]
    assert row[["mean", "range", "p_value"]].tolist() == pytest.approx([given.mean(), np.ptp(given), 0.2])
    counts = feedback.frequencies.loc["low", "I4"]
    assert counts[counts > 0].rename(float).to_dict() == given.value_counts().to_dict()
    own = ratings.query("round == 1 and level == 'high' and panelist == 'P5'")["rating"].sum() / 100
    assert feedback.panelists.loc["P5", "high"] == pytest.approx(own)
    assert feedback.impact["share"].tolist() == pytest.approx([0.1, 0.3, 0.6])
    assert "Ratings for level high" in repr(feedback)


def test_what_cannot_be_computed_is_missing():
    alone = angoff(grid([50, 60, 70]), scale=100)
    assert alone.cuts["se"].isna().all()
    assert alone.agreement.isna().all(axis=None)
    flat = angoff(grid([70, 70, 70], [30, 50, 90], [40, 50, 80]), scale=100)
    assert flat.panelists["r_with_rest"].isna().tolist() == [True, False, False]


def test_a_screened_panel_pickles_and_remembers_its_screening(ratings):
    screening = angoff(ratings, scale=100).screen()
    panel = pickle.loads(pickle.dumps(screening.remove()))
    assert repr(panel.screening) == repr(screening)
    assert panel.without(ratings["panelist"][:1]).screening is None


def test_feedback_shows_the_weighted_difficulty_of_the_items(ratings):
    panel = angoff(ratings, scale=100)
    random = np.random.default_rng(0)
    responses = pd.DataFrame(random.integers(0, 2, (50, 12)), columns=panel.levels.items)
    weights = random.random(50)
    items = panel.feedback(responses.assign(w=weights).iloc[:, ::-1], weights="w").items
    assert_allclose(items["p_value"][:12], np.average(responses, 0, weights))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("rating", 105, r"row 3 \(1, high, P1, I4, 105\).*0 to 100"),
        ("rating", -9, "row 3 .*holds '-9'"),
        ("rating", "6o", "row 3 .*holds '6o'. Give a number"),
        ("rating", "", "'P1' has no rating of item 'I4' for level 'high' in round 1"),
        ("item", "I1", "row 3 .*repeats the rating of row 0"),
        ("item", "Total", "'Total' would be read as one more item"),
        ("panelist", None, "row 3 .*'panelist' is empty"),
        ("round", "final", "row 3 .*Number the rounds"),
        ("round", 3, "Nobody rated item 'I1' for level 'high' in round 3"),
    ],
)
def test_a_bad_cell_is_named(ratings, column, value, message):
    ratings = ratings.astype({column: object})
    ratings.loc[3, column] = value
    with pytest.raises(DataError, match=message):
        angoff(ratings, scale=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": None}, "Give the scale"),
        ({"scale": 1}, "run from 0 to 1"),
        ({"scale": 0}, "positive number"),
        ({"round": 3}, "no round 3; the rounds are 1, 2"),
        ({"drop": ["P9"]}, "no panelist 'P9'"),
        ({"levels": ["low"]}, "List each of them once"),
        ({"rounding": "even"}, "nearest, up, down, none"),
        ({"shift": 9}, "does not divide the score range"),
        ({"p_values": {"I1": 0.5}}, "no number for I2"),
        ({"p_values": {f"I{n}": 55 for n in range(1, 13)}}, "proportions from 0 to 1"),
    ],
)
def test_a_bad_option_is_named(ratings, options, message):
    with pytest.raises(DataError, match=message):
        angoff(ratings, **{"scale": 100, **options})


def test_row_numbers_are_not_taken_for_an_item():
    with pytest.raises(DataError, match="'No' seems to number the rows"):
        angoff(pd.DataFrame({"No": [1, 2, 3], "a": 50, "b": 70}), scale=100)


def test_proportions_on_the_percent_scale_are_refused(ratings):
    with pytest.raises(DataError, match="use scale 1"):
        angoff(ratings.assign(rating=ratings["rating"] / 100), scale=100, rounding="none")
