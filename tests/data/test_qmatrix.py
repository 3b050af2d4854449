import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag.data.qmatrix import QMatrix, read_qmatrix

CLEAN = "item,add,carry\nI1,1,0\nI2,0,1\nI3,1,1\nI4,1,0\n"
EXPECTED = QMatrix(("I1", "I2", "I3", "I4"), ("add", "carry"), (1, 2, 3, 1))

SAME = {
    "clean": CLEAN,
    "ones and blanks": CLEAN.replace("0", ""),
    "crosses": CLEAN.replace(",0", ", ").replace(",1", ",X"),
    "no heading for the items": CLEAN.removeprefix("item"),
    "title and semicolons": "Q-matrix\nVersion;2\n" + CLEAN.replace(",", ";"),
    "title above crosses": "Q-matrix,,\n" + CLEAN.removeprefix("item").replace(",0", ",").replace(",1", ",x"),
    "the key beside it": "item,key,add,carry\nI1,A,1,0\nI2,B,0,1\nI3,C,1,1\nI4,A,1,0\n",
    "items last": "add,carry,task\n1,0,I1\n0,1,I2\n1,1,I3\n1,0,I4\n",
    "totals": "item,add,carry,Total\nI1,1,0,1\nI2,0,1,1\nI3,1,1,2\nI4,1,0,1\nTotal,3,2,5\n",
    "remarks and numbers": "no,item,add,carry,note\n1,I1,1,0,too easy\n2,I2,0,1,\n3,I3,1,1,\n4,I4,1,0,new\n",
    "a row per skill, so headed": "skill,I1,I2,I3,I4\nadd,1,0,1,1\ncarry,0,1,1,0\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_q_matrix_as_people_save_it_reads_as_the_clean_one(text, save):
    assert read_qmatrix(save(text)) == EXPECTED


def test_columns_that_are_not_skills_are_listed(save):
    assert "not read as skills: no, note" in read_qmatrix(save(SAME["remarks and numbers"])).notes[0]


def test_frames_name_their_items_in_the_index_or_in_a_column(q):
    with_column = q.reset_index()
    for source in (
        q,
        q.astype(bool),
        q.replace(0, np.nan),
        with_column,
        with_column.set_axis([3, 5, 6, 9]),
        pl.from_pandas(with_column),
    ):
        assert read_qmatrix(source) == EXPECTED


def test_item_numbers_left_in_as_a_column_are_labels(q, save):
    numbered = np.column_stack([[1, 2, 3, 4], q])
    assert read_qmatrix(pd.DataFrame(numbered, columns=["no", "add", "carry"])).items == ("1", "2", "3", "4")
    for source in (numbered, save("1,1,0\n2,0,1\n3,1,1\n4,1,0\n"), save("1 0\n0 1\n1 1\n1 0\n", "q.txt")):
        found = read_qmatrix(source)
        assert (found.needs, found.named) == (EXPECTED.needs, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("I2,0,1", "I2,0,2"), r"holds 2 for item 'I2' and skill 'carry' .*row 3"),
        (CLEAN.replace("I2,0,1", "I2,,1"), "holds nothing for item 'I2' and skill 'add'"),
        (CLEAN.replace("I2,0,1", "I2,0,0"), "'I2' needs 0 skills .*row 3"),
        (CLEAN.replace("I2", "I1"), "'I1' twice .*row 3"),
        (CLEAN.replace("I2", ""), "no name .*row 3"),
        (CLEAN.replace("carry", "add"), "skill 'add' twice"),
        (CLEAN.replace("carry", ""), "Skill 2 .* has no name"),
        (CLEAN.replace("carry", "answered"), "column of the scores"),
        (CLEAN.replace("carry", "p_add"), "column of the scores"),
        ("item,add,carry\nI1,x,\nI2,x,*\n", r"holds '\*'"),
        ("item,add,carry\n", "0 items"),
        ("item\nI1\n", "0 skills"),
    ],
)
def test_a_faulty_q_matrix_is_refused_with_the_place(text, message, save):
    with pytest.raises(cd.DataError, match=message):
        read_qmatrix(save(text))


@pytest.mark.parametrize(
    ("shape", "message"),
    [((5, 40), "40 skills.*transpose"), ((10_001, 2), "10,001 items"), ((10**6, 10**6), "1,000,000 columns")],
)
def test_sizes_past_the_limits_are_refused_before_any_allocation(shape, message):
    with pytest.raises(cd.DataError, match=message):
        read_qmatrix(np.broadcast_to(np.int8(1), shape))


@given(st.lists(st.integers(1, 63), min_size=1, max_size=12))
def test_a_q_matrix_survives_its_frame(needs):
    q = QMatrix(tuple(f"I{item}" for item in range(len(needs))), tuple("abcdef"), tuple(needs))
    assert read_qmatrix(q.to_frame()) == q
    assert read_qmatrix(q.to_frame().to_numpy()).needs == q.needs
