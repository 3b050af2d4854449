"""Reading partial-credit items."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd

BY_STEP = "item,step,add,carry\nI1,,1,0\nI2,1,0,1\nI2,2,1,1\nI2,3,1,0\nI3,1,1,1\nI4,1,1,0\nI4,2,0,1\n"
STEPS = ("I1", "I2 step 1", "I2 step 2", "I2 step 3", "I3", "I4 step 1", "I4 step 2")
TOPS = {"I2": 3, "I4": 2}


@st.composite
def scored(draw):
    tops = draw(st.lists(st.integers(1, 6), min_size=1, max_size=7))
    row = st.tuples(*(st.sampled_from([*range(top + 1), -1]) for top in tops))
    return tops, np.array(draw(st.lists(row, min_size=1, max_size=6)))


@given(scored())
def test_a_score_passes_its_steps_fails_the_next_and_sees_no_more(test):
    tops, scores = test
    items = [f"I{j}" for j in range(len(tops))]
    q = cd.read_qmatrix(pd.DataFrame({"a": 1}, items), partial_credit=dict(zip(items, tops, strict=True)))
    expected = [
        [
            answer
            for score, top in zip(row, tops, strict=True)
            for answer in ([2] * top if score < 0 else ([1] * score + [0] + [2] * top)[:top])
        ]
        for row in scores
    ]
    frame = pd.DataFrame(scores, columns=items)
    blanked = frame.mask(frame < 0)
    long = frame.rename_axis(index="id", columns="item").stack().rename("score").reset_index()
    for source in (
        scores,
        scores.astype(np.int8),
        blanked,
        blanked.astype("Int8"),
        frame.astype(str),
        pa.Table.from_pandas(frame.assign(id=frame.index)),
        long,
    ):
        responses = cd.read_responses(source, q, missing=-1)
        assert responses.to_array().tolist() == expected
        assert responses.to_frame().fillna(-1).to_numpy().tolist() == scores.tolist()
        assert responses.counts[0].tolist() == (scores >= 0).sum(axis=1).tolist()
        assert responses.counts[1].tolist() == scores.clip(0).sum(axis=1).tolist()
        assert responses.tally.total() == (scores < 0).sum()


def test_a_qmatrix_by_step_is_read_in_every_form(save):
    q = cd.read_qmatrix(path := save(BY_STEP))
    assert (q.items, q.needs, q.partial_credit) == (STEPS, (1, 2, 3, 1, 3, 1, 2), TOPS)
    frame = q.to_frame()
    for source in (
        frame,
        frame.reset_index(),
        frame.reset_index().rename(columns={"item": "task", "step": "Cat"}),
        pd.read_csv(path, index_col=0),
        save(frame.to_csv(), "written.csv"),
        save(BY_STEP.replace("I2,2", ",2").replace("I2,3", ",3"), "merged.csv"),
    ):
        assert cd.read_qmatrix(source) == q
    assert cd.read_qmatrix(q, partial_credit=TOPS) == q


def test_a_skill_may_be_called_step(q):
    assert cd.read_qmatrix(q.rename(columns={"add": "step"})).skills == ("step", "carry")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("I2,3", "I2,4", "'I2' has the step 4 out of turn.*row 5"),
        ("I2,2", "I2,1", "'I2' has the step 1 out of turn.*row 4"),
        ("I4,2", "I2,4", "'I2' has the step 4 out of turn.*row 8"),
        ("I3,1", "I1,1", "'I1' has the step 1 out of turn.*row 6"),
        ("I2,2,1,1", "I2,2,0,0", "'I2 step 2' needs 0 skills"),
    ],
)
def test_faulty_steps_are_named(save, old, new, message):
    path = save(BY_STEP.replace(old, new), "q.csv")
    with pytest.raises(cd.DataError, match=message):
        cd.read_qmatrix(path)
    assert cd.check(save("id,I1,I2,I3,I4\na,1,0,1,0\n"), path).problems.fault.str.contains(message[:20]).any()


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"i2": 3}, "not in the Q-matrix. Did you mean 'I2'"),
        ({"I2": 2.5}, "whole number from 1 to 50"),
        ({"I2": 0}, "whole number"),
        ({"I2": "3"}, "whole number"),
        ({"I2": 2}, "top score of 2, but has 3 steps"),
        (["I2"], "must map each item to its top score"),
    ],
)
def test_faulty_declarations_are_named(save, declared, message):
    with pytest.raises(cd.DataError, match=message):
        cd.read_qmatrix(save(BY_STEP), partial_credit=declared)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([2, 3, 0, 0], "'I1' holds 2 .* 0 or 1. For partial credit"),
        ([1, 4, 0, 0], "'I2' holds 4 .* top score, 3"),
        ([1, 3, 0, 1.5], "'I4' holds 1.5 .* top score, 2"),
        ([1, -1, 0, 0], "'I2' holds -1"),
    ],
)
def test_a_stray_score_is_one_problem(q, row, message):
    with pytest.raises(cd.DataError, match=message):
        cd.read_responses([row], q, partial_credit=TOPS)
    assert cd.check([row], q, partial_credit=TOPS).n_problems == 1


def test_a_score_cannot_be_a_missing_code(q):
    with pytest.raises(cd.DataError, match="3 is declared as a missing code, but it is a score on item 'I2'"):
        cd.read_responses([[1, 3, 0, 0]], q, partial_credit=TOPS, missing=3)


def test_kinds_of_missing_fall_on_the_first_step(read, save):
    path = save("id,I1,I2,I3,I4\na,1,8,1,7\nb,0,,1,2\n")
    assert read(path, partial_credit=TOPS, omitted=8, not_reached=7) == {"a": "10--1>-", "b": "0---111"}
    notes = cd.check(path, save(BY_STEP, "q.csv"), omitted=8, not_reached=7).notes
    assert "1 blank (12.5% of cells) was treated as not given." in notes


def test_scores_stand_beside_raw_choices(read, save):
    path = save("id,marks\na,B2C0\nb,A3 1\nc,B C2\n")
    options = {"answers": "marks", "key": "B3C2", "partial_credit": TOPS}
    assert read(path, **options) == {"a": "111010-", "b": "0111010", "c": "10--111"}


def test_the_item_analysis_is_of_whole_items(q):
    random = np.random.default_rng(0)
    tops = np.array([1, 3, 1, 2])
    scores = pd.DataFrame(random.binomial(tops, random.random((300, 1))), columns=q.index)
    analysis = cd.item_analysis(scores, q, partial_credit=TOPS)
    totals = scores.sum(axis=1)
    assert analysis.items.proportion_right.tolist() == pytest.approx((scores.mean() / tops).tolist())
    assert analysis.items.item_rest.tolist() == pytest.approx(
        [own.corr(totals - own) for _, own in scores.items()]
    )
    assert analysis.alpha == pytest.approx(4 / 3 * (1 - scores.var().sum() / totals.var()))
    too_high = cd.item_analysis(scores, q, partial_credit=TOPS | {"I4": 3})
    assert too_high.items.problem["I4"].startswith("at step 3, nobody passed")
