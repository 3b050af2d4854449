"""Codes, kinds of missing, ids and matching by name."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import cogdiag as cd
import oracle
from cogdiag.data.description import describe


def frame(**rows):
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=["I1", "I2", "I3", "I4"])


@pytest.mark.parametrize("code", [-9, 9, 2, 0.5, 256, 257.0, np.inf, "x", "."])
def test_a_stray_code_is_named_with_examinee_item_and_way_out(code, read):
    responses = frame(ann=[1, 0, 1, 1], bo=[1, 0, code, 1])
    with pytest.raises(cd.DataError, match=r"Item 'I3' holds .* for examinee 'bo'.*pass missing="):
        read(responses)
    assert read(responses, missing=code)["bo"] == "10-1"


def test_a_stray_code_in_an_array_is_named_by_row(read):
    with pytest.raises(cd.DataError, match=r"Item 'I2' holds -1 for examinee 1.*missing=-1"):
        read(np.array([[1, 0, 1, 1], [1, -1, 0, 0]], np.int8))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, "-0>-"),
        ({"omitted_as": "not_given"}, "-->-"),
        ({"not_reached_as": "wrong"}, "-00-"),
        ({"blank": "omitted"}, "-0>0"),
        ({"blank": "not_reached"}, "-0>>"),
    ],
)
def test_each_kind_of_missing_follows_its_rule(rules, expected, read):
    assert read(frame(a=[7, 8, 9, None]), missing=7, omitted="8", not_reached=[9.0], **rules) == {
        "a": expected
    }


def test_not_reached_leaves_the_likelihood_and_adds_nothing_to_totals(example):
    coded = example.responses.astype(float)
    coded.iloc[::3, -5:] = 9
    responses = cd.read_responses(coded, example.q, not_reached=9)
    as_blank = coded.replace(9, np.nan)
    assert cd.evaluate(example.model, responses).deviance == cd.evaluate(example.model, as_blank).deviance
    assert example.model.score(responses).total.tolist() == coded.replace(9, 0).sum(axis=1).tolist()


def test_the_summary_counts_each_kind_and_says_how_it_was_treated(q):
    responses = frame(a=[7, 8, 8, None], b=[9, 9, 9, 1])
    assert describe(cd.read_responses(responses, q, missing=7, omitted=8, not_reached=9)) == [
        "1 blank (12.5% of cells) was treated as not given.",
        "1 cell coded 7 (12.5% of cells) was treated as not given.",
        "2 cells coded 8 (25.0% of cells) were treated as omitted, and so as wrong.",
        "3 cells coded 9 (37.5% of cells) were treated as not reached, and so as not given, though they add "
        "nothing to totals.",
    ]
    assert describe(cd.read_responses([[1, 9, 9, np.nan]], q, missing=9)) == [
        "1 blank (25.0% of cells) was treated as not given.",
        "2 cells coded 9 (50.0% of cells) were treated as not given.",
    ]
    assert describe(cd.read_responses([[1, 0, 0, 1]], q)) == ["There were no blanks."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": [9, 0]}, "0 or 1, which are scores"),
        ({"missing": 9, "omitted": "9.0"}, "two kinds"),
        ({"blank": "wrong"}, "not one of"),
        ({"omitted_as": "zero"}, "not one of"),
        ({"carry": "I5"}, "no column 'I5'"),
        ({"choices": "A,B"}, "need a key"),
        ({"form": "I1"}, "needs a key"),
        ({"sheet": "A"}, "apply to files"),
        ({"long": ["item"]}, "two columns"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message, read):
    with pytest.raises(cd.DataError, match=message):
        read(frame(a=[1, 0, 1, 1]), **options)


def test_items_are_matched_by_name_in_any_order_and_case(example):
    shuffled = example.responses.iloc[:, ::-1].rename(columns=lambda name: f" {name.lower()}").assign(age=9)
    pd.testing.assert_frame_equal(example.model.score(shuffled), example.model.score(example.responses))
    assert cd.read_responses(shuffled, example.q).unused_columns == ("age",)


def test_items_that_differ_only_in_case_stay_apart(read):
    q = pd.DataFrame({"s": [1, 1]}, index=["a", "A"])
    assert read(pd.DataFrame({"A": [0], "a": [1]}), q=q) == {0: "10"}
    with pytest.raises(cd.DataError, match="no column for item 'A'"):
        read(pd.DataFrame({"a": [1]}), q=q)


def test_numbered_columns_are_names_in_a_frame_and_places_in_an_array(read):
    q = pd.DataFrame({"s": 1}, index=[2, 1, 0])
    assert read(pd.DataFrame([[1, 0, 9]]), q=q, missing=9) == {0: "-01"}
    assert read([[1, 0, 9]], q=q, not_reached=9) == {0: "10>"}


def test_a_q_matrix_with_no_names_takes_them_from_the_responses(save, q):
    responses = cd.read_responses(save("pupil,w,x,y,z\n01,1,0,0,1\n"), q.to_numpy())
    assert (responses.items, list(responses.ids)) == (("w", "x", "y", "z"), ["01"])
    with pytest.raises(cd.DataError, match="by position"):
        cd.read_responses(frame(a=[1, 0, 1, 1]).assign(age=1), q.to_numpy())


def test_a_transposed_q_matrix_is_named_as_such(read, q):
    with pytest.raises(cd.DataError, match="Q-matrix looks transposed"):
        read(frame(a=[1, 0, 1, 1]), q=q.T)


def test_an_examinee_with_no_answers_keeps_their_row_unscored(example, save):
    responses = example.responses.head(3).astype("Int8")
    responses.iloc[1] = pd.NA
    checked = cd.read_responses(save(responses.to_csv()), example.q)
    scores = example.model.score(checked)
    assert list(scores.index) == list(responses.index)
    assert scores.profile.isna().tolist() == [False, True, False]
    assert f"unscored: {responses.index[1]}" in " ".join(describe(checked))


def test_a_repeated_id_in_a_frame_is_named(read):
    with pytest.raises(cd.DataError, match="The id 'b' stands on more than one row"):
        read(frame(a=[1, 0, 1, 1], b=[1, 0, 1, 1]).iloc[[1, 0, 1]])


@given(
    st.lists(
        st.sampled_from(["", "a", "é", "x" * 8, "x" * 70]).flatmap(
            lambda stem: st.text("ab ", max_size=2).map(stem.__add__)
        ),
        min_size=1,
        max_size=6,
    )
)
def test_ids_are_refused_just_when_they_repeat(ids):
    responses = pd.DataFrame({"I1": 1}, pd.Index(ids, dtype="string[pyarrow]"))
    assert cd.check(responses, [[1]]).n_problems == len(ids) - len(set(ids))


def test_the_column_of_ids_can_be_named_or_done_without(save, read):
    path = save("class,code,I1,I2,I3,I4\n4b,x,1,0,1,1\n4b,y,0,0,1,1\n")
    with pytest.raises(cd.DataError, match=r"'4b' stands on row 2.*--id"):
        read(path)
    assert list(read(path, id="CODE")) == list(read(pd.read_csv(path), id="code")) == ["x", "y"]
    assert list(read(path, id="")) == [1, 2]


def test_carried_columns_come_first_in_the_scores_and_follow_a_subset(example, save):
    extra = example.responses.head(3).assign(name=["Ann", None, " 张伟"], room=["01", "02", "01"])
    responses = cd.read_responses(save(extra.to_csv()), example.q, carry=["name", "room"])
    scores = example.model.score(responses.take(np.array([2, 0])))
    assert list(scores.columns[:3]) == ["name", "room", "profile"]
    assert scores[["name", "room"]].to_numpy().tolist() == [["张伟", "01"], ["Ann", "01"]]
    with pytest.raises(cd.DataError, match="'total' cannot be carried"):
        cd.read_responses(extra.assign(total=1), example.q, carry="total")


def test_checked_responses_pass_through_but_take_no_new_options(q):
    responses = pickle.loads(pickle.dumps(cd.read_responses(frame(a=list("ABCD")), q, key="ABCA")))
    assert cd.read_responses(responses, q, missing=9) is responses
    with pytest.raises(cd.DataError, match="read already"):
        cd.read_responses(responses, q, omitted=9)
    with pytest.raises(cd.DataError, match="other items"):
        cd.read_responses(responses, q.iloc[::-1])


@pytest.mark.parametrize("dtype", [int, "Int8", str])
def test_no_examinees_give_no_scores(dtype, example):
    assert example.model.score(example.responses.head(0).astype(dtype)).shape == (0, 12)


@given(arrays(np.int8, st.tuples(st.integers(1, 9), st.integers(1, 11)), elements=st.sampled_from([0, 1, 9])))
def test_numbers_and_text_pack_alike(cells):
    q = np.ones((cells.shape[1], 1))
    for source in (
        cells,
        pd.DataFrame(cells),
        pd.DataFrame(cells).astype(str),
        pd.DataFrame(cells, dtype="Int8"),
    ):
        responses = cd.read_responses(source, q, missing=9)
        assert np.array_equal(responses.to_array(), np.minimum(cells, 2))
        assert np.array_equal(responses.to_frame().fillna(9).to_numpy(np.int8), cells)
        assert responses.tally.total() == (cells == 9).sum()


def test_a_large_file_reads_alike_on_any_number_of_threads(tmp_path):
    cells = np.random.default_rng(0).choice([0, 1, 8], (200_000, 14))
    cd.write_table(pd.DataFrame(cells).add_prefix("c").rename_axis("id"), tmp_path / "large.csv")
    for threads in (1, 3):
        responses = cd.read_responses(tmp_path / "large.csv", np.ones((14, 1)), omitted=8, threads=threads)
        assert np.array_equal(responses.to_array(), cells == 1)
        assert responses.ids[-1] == "199999"


@pytest.mark.parametrize("name", ["ecpe", "fraction", "melab", "timss07"])
def test_public_data_sets_read_as_pandas_reads_them(name, shared):
    folder = shared / "data" / name
    expected = pd.read_csv(folder / "responses.csv", index_col="id")
    responses = cd.read_responses(folder / "responses.csv", folder / "qmatrix.csv")
    assert np.array_equal(responses.to_array(), expected.fillna(2).to_numpy())
    assert list(responses.ids) == list(expected.index.astype(str))


@pytest.mark.parametrize("ids", [[[1], [2]], [{"a": 1}, {"a": 2}], np.array([1, 2], np.float16)])
def test_ids_that_cannot_label_rows_are_refused(q, ids):
    wide = pd.DataFrame(1, range(2), q.index).assign(id=ids)
    sources = [wide, pa.Table.from_pandas(wide), wide[["id"]].assign(item="I1", score=1)]
    for source in sources:
        with pytest.raises(cd.DataError, match="as text or"):
            cd.read_responses(source, q, id="id")
    if isinstance(ids, list):
        with pytest.raises(cd.DataError, match="as text or"):
            cd.read_responses(wide.set_axis(wide["id"]), q)


def test_a_path_with_a_nul_is_refused(q):
    model = oracle.random_model(q.to_numpy())
    for call in (
        cd.load,
        cd.read_qmatrix,
        model.save,
        model.score,
        lambda to: cd.write_table(q, to),
    ):
        with pytest.raises(cd.DataError, match="NUL"):
            call("a\0b.csv")
