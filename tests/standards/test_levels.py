import pickle

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogdiag import DataError, Levels, read_responses

LEVELS = Levels(("low", "mid", "high"), (2, 4), (0, 4), ("a", "b", "c", "d"))


def responses(*rows):
    return pd.DataFrame(rows, columns=list("abcd"), index=[f"s{n}" for n in range(len(rows))])


@given(st.sets(st.integers(1, 30), min_size=1, max_size=5), st.lists(st.integers(0, 30), min_size=1))
def test_a_level_is_the_number_of_cuts_reached(cuts, totals):
    levels = Levels(range(len(cuts) + 1), sorted(cuts), (0, 30))
    assert levels.classify(totals).tolist() == [str(sum(total >= cut for cut in cuts)) for total in totals]


def test_items_are_matched_by_name_and_rows_keep_their_ids():
    table = responses([1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 0, 1]).assign(school="x").iloc[:, ::-1]
    assigned = LEVELS.assign(table)
    assert assigned.to_dict() == {"s0": "mid", "s1": "high", "s2": "low"}
    assert (assigned >= "mid").tolist() == [True, True, False]


def test_files_packed_responses_and_one_examinee_give_the_same_levels(tmp_path):
    table = responses([1, 1, 0, 0], [1, 1, 1, 1], [0, None, 0, 1]).astype("Int8").rename(index={"s0": "007"})
    table.to_csv(tmp_path / "responses.csv", index_label="id")
    packed = read_responses(table, pd.DataFrame({"skill": 1}, index=list("dcba")))
    for source in tmp_path / "responses.csv", packed:
        assert LEVELS.assign(source, blanks="not_given").dropna().to_dict() == {"007": "mid", "s1": "high"}
    assert LEVELS.assign(table.loc["s1"]).to_dict() == {"s1": "high"}


def test_an_item_that_was_not_reached_is_wrong():
    packed = read_responses(
        responses([1, 1, 8, 8]), pd.DataFrame({"skill": 1}, index=list("abcd")), not_reached=8
    )
    assert LEVELS.totals(packed).tolist() == [2]


def test_another_form_is_refused():
    with pytest.raises(DataError, match=r"such as 'd'\. Did you mean 'dd'.*own form"):
        LEVELS.assign(responses([1, 1, 1, 1]).rename(columns={"d": "dd"}))
    with pytest.raises(DataError, match=r"shape \(2, 5\)"):
        LEVELS.assign(np.ones((2, 5)))


@pytest.mark.parametrize("dtype", [float, "Int8", object])
def test_blanks_never_lower_a_level_in_silence(dtype):
    table = responses([1, 1, 1, None], [1, 1, 1, 1], [None] * 4).astype(dtype)
    with pytest.raises(DataError, match="'s0' has a blank on item 'd'"):
        LEVELS.assign(table[:2])
    assert LEVELS.assign(table, blanks="not_given").dropna().to_dict() == {"s1": "high"}
    assert LEVELS.assign(table, blanks="wrong").dropna().to_dict() == {"s0": "mid", "s1": "high"}


@pytest.mark.parametrize("value", [9, -1, 0.5, "x", np.inf])
def test_a_stray_item_score_is_named(value):
    with pytest.raises(DataError, match=f"'c' holds '?{value}'? for examinee 's1'"):
        LEVELS.assign(responses([0, 0, 0, 0], [0, 0, value, 0]))


def test_someone_with_no_answers_gets_no_level_and_stops_nobody_elses():
    table = responses([1, 1, 1, 1], [None] * 4, [8] * 4)
    packed = read_responses(table, pd.DataFrame({"skill": 1}, index=list("abcd")), not_reached=8)
    assert LEVELS.assign(packed).dropna().to_dict() == {"s0": "high"}


def test_cuts_on_points_are_refused_for_right_wrong_items():
    packed = read_responses(responses([1, 1, 1, 1]), pd.DataFrame({"skill": 1}, index=list("abcd")))
    with pytest.raises(DataError, match="'a' runs from 0 to 1, but the cuts were set with a top score of 3"):
        Levels("FP", [6], (0, 12), "abcd", [3] * 4).assign(packed)


def test_a_form_may_be_part_of_the_test_with_weights_and_half_points():
    levels = Levels("FP", [4], (0, 7), "db", [3, 1], [2, 1])
    table = responses([None, 1, 0, 3], [1, 0, 1, 1])
    packed = read_responses(table, pd.DataFrame({"skill": 1}, index=list("abcd")), partial_credit={"d": 3})
    assert levels.totals(packed).tolist() == levels.totals(table).tolist() == [7, 2]
    assert levels.totals([[1.5, 1]]).tolist() == [4]
    with pytest.raises(DataError, match=r"has 4\.0 in 'd'"):
        levels.totals([[4.0, 1]])


def test_a_weighted_total_on_the_cut_reaches_it():
    levels = Levels(("no", "yes"), (0.8,), (0, 1.5), ("a", "b"), (1, 2), (0.1, 0.7))
    assert 0.1 + 0.7 < 0.8
    assert levels.assign([[1, 1], [0, 1], [0, 2]]).tolist() == ["yes", "no", "yes"]


def test_shares_take_weights_by_label_and_skip_missing_totals():
    totals = pd.Series({"x": 0, "y": 2, "z": 4, "w": np.nan})
    shares = LEVELS.shares(totals, weights=pd.Series({"z": 5, "w": 9, "y": 3, "x": 2}))
    assert shares["share"].tolist() == pytest.approx([0.2, 0.3, 0.5])
    assert shares["at_or_above"].tolist() == pytest.approx([1, 0.8, 0.5])


def test_levels_are_a_frozen_value_that_survives_saving():
    assert msgspec.json.decode(msgspec.json.encode(LEVELS), type=Levels) == LEVELS
    assert hash(pickle.loads(pickle.dumps(LEVELS))) == hash(LEVELS)
    with pytest.raises(AttributeError):
        LEVELS.cuts = (1, 2)
    with pytest.raises(msgspec.ValidationError, match="must rise"):
        msgspec.json.decode(b'{"names":["a","b","c"],"cuts":[3,2],"score_range":[0,4]}', type=Levels)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"cuts": (3, 3)}, "cut 3 of level 'high' is not above"),
        ({"cuts": (0, 3)}, "cut 0 of level 'mid' does not divide"),
        ({"cuts": (2, 5)}, "cut 5 of level 'high' does not divide"),
        ({"cuts": (2, np.nan)}, "cut nan"),
        ({"cuts": (2,)}, "3 level names for 1 cuts"),
        ({"cuts": ("two", 3)}, "list of float"),
        ({"names": ("a", "b", "a")}, "'a' is listed 2 times"),
        ({"score_range": (4, 0)}, "lowest and then the highest"),
        ({"score_range": (0, 8)}, "totals from 0 to 4"),
        ({"item_weights": (1, 1)}, "one positive number for each"),
    ],
)
def test_impossible_levels_are_refused(fields, message):
    with pytest.raises(DataError, match=message):
        Levels(**msgspec.structs.asdict(LEVELS) | fields)
