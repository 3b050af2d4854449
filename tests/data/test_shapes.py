"""Long data, raw choices with a key, and answer strings."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag.data.description import describe

LONG = "id,item,score,room\nb,I2,1,x\na,I1,1,y\nb, i1,0,x\na,I3,,y\n a,I4,0,y\nb,I3,1,x\nb,pilot,7,x\n"
RAW = "id,I1,I2,I3,I4\na,A,b ,C,D\nb,B,B,,A\nc,,,,\n"
SCORED = {"a": "1111", "b": "0101", "c": "----"}
FORMS = "form,item,key\nX,I1,A\nX,I2,B\nX,I3,C\nY,I4,D\nY,I3,A\nY,I2,B\n"


def test_long_data_are_known_by_their_columns(save, read, q):
    assert list(read(save(LONG)).items()) == [("b", "011-"), ("a", "1--0")]
    assert (
        read(pd.read_csv(save(LONG))) == read(pd.read_csv(save(LONG), index_col=[0, 1])) == read(save(LONG))
    )
    responses = cd.read_responses(save(LONG), q, carry="room")
    assert responses.carried.room.to_dict() == {"b": "x", "a": "y"}
    assert "left unused: pilot" in " ".join(describe(responses))


def test_long_columns_can_be_named(save, read):
    path = save(LONG.replace("id,item,score", "who,task,mark"))
    assert read(path, id="who", long=("task", "mark")) == {"b": "011-", "a": "1--0"}
    with pytest.raises(cd.DataError, match="--long"):
        read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "a,I1,1,y\n", r"'a' has a second row for item 'I1' .*row 9"),
        (LONG.replace("I3,1", "I3,2"), r"'I3' holds 2 for examinee 'b' .*row 7"),
        (LONG.replace("I4", "I_4"), r"no row for item 'I4'.*Did you mean 'I_4'"),
        (LONG + ",I2,1,y\n", "no id .*row 9"),
        (LONG + "a,,1,y\n", "no item .*row 9"),
        (LONG + "a,I2,1,z\n", "'room' changes between the rows of examinee 'a' .*row 9"),
    ],
)
def test_faults_in_long_data_are_named_by_row(text, message, save, read):
    with pytest.raises(cd.DataError, match=message):
        read(save(text), carry="room")


def test_one_examinee_in_long_form_need_not_have_met_every_item(save, read):
    assert read(save("id,item,score\na,I2,1\n")) == {"a": "-1--"}


KEY_FILES = [
    "item,key\nI1,A\nI2,B\nI3,C\nI4,A|D\n",
    'Key of May\n\nItem;Remarks;Answer\ni4;two;"a, d"\ni3;;c\ni2;;b\ni1;;a\npilot;;e\n',
    "No.,Right\nI1,A\nI2,B\nI3,C\nI4,A or D\n",
    "I1,I2,I3,I4\nA,B,C,A/D\n",
    "form,I1,I2,I3,I4\nX,A,B,C,A D\n",
]


@pytest.mark.parametrize("text", KEY_FILES)
def test_a_key_is_read_from_a_file_or_its_frame(text, save, read):
    path = save(text, "key.csv")
    assert read(save(RAW), key=path) == SCORED
    if ";" not in text:
        assert read(save(RAW), key=pd.read_csv(path)) == SCORED
        assert read(save(RAW), key=pd.read_csv(path, index_col=0 if text[0] != "I" else None)) == SCORED


@pytest.mark.parametrize(
    "key",
    [
        ["A", "B", "C", "A|D"],
        {"I4": ["A", "D"], "I1": "A", "I2": "B", "I3": "C"},
        pd.Series({"I1": "A", "I2": "B", "I3": "C", "I4": "A|D"}),
    ],
)
def test_a_key_is_read_from_memory(key, save, read):
    assert read(save(RAW), key=key) == SCORED


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("item,key\nI1,A\nI2,B\nI3,C\nI_4,D\n", "no answer for item 'I4'.*Did you mean 'I_4'"),
        ("item,key\nI1,A\nI2,\nI3,C\nI4,D\n", "no answer for item 'I2'"),
        ("item,key\nI1,A\nI2,B\nI3,C\nI4,D\nI1,B\n", "'I1' twice .*row 6"),
        ("item,key\nI1,A\nI2,B\nI3,C\nI4,AD\n", r"'AD' for item 'I4'.*A\|C"),
        ("item,key\nI1,A\nI2,B\nI3,C\nI4,#REF!\n", "'#REF!' for item 'I4'"),
        ("I1,A\nI2,B\nI3,C\nI4,D\n", "Add a first row"),
        ("item,key\n", "no answers"),
        (FORMS, "no column 'form'"),
    ],
)
def test_a_faulty_key_is_refused(key, message, save, read):
    with pytest.raises(cd.DataError, match=message):
        read(save(RAW), key=save(key, "key.csv"))


def test_blanks_among_raw_choices_are_wrong_unless_declared(save, read, q):
    assert read(save(RAW), key="ABCD", blank="not_given")["b"] == "01-0"
    assert describe(cd.read_responses(save(RAW), q, key="ABCD"))[:2] == [
        "1 blank (8.3% of cells) was treated as omitted, and so as wrong.",
        "4 blanks of examinees who answered nothing (33.3% of cells) were treated as not given.",
    ]
    assert read(save("id,I1,I2,I3,I4\na,A,NA,,D\n"), key="ABCD", missing="NA") == {"a": "1-01"}


@pytest.mark.parametrize(
    ("key", "code"),
    [("1234", "9"), ("1234", "0"), ("1234", "5"), ("ABCD", "X"), ("ABCD", "*"), ("TFTF", "E")],
)
def test_a_code_among_raw_choices_is_never_taken_for_a_wrong_answer(key, code, read):
    with pytest.raises(cd.DataError, match=r"'I4' holds .*The choices are"):
        read([*key[:3], code], key=key)
    assert read([*key[:3], code], key=key, missing=code) == {0: "111-"}
    assert read([*key[:3], code], key=key, choices=[*key, code]) == {0: "1110"}


@pytest.mark.parametrize("choices", ["ABCDX", "A,B,C,D,X", "a|b|c|x", list("ABCDX")])
def test_choices_can_be_listed_in_several_ways(choices, read):
    assert read(list("ABCX"), key="ABCD", choices=choices) == {0: "1110"}
    with pytest.raises(cd.DataError, match="holds 'E'"):
        read(list("ABCE"), key="ABCD", choices=choices)


@pytest.mark.parametrize("key", [["a", "b", "c", "ad"], [1, 2, 3, 14]])
def test_two_choices_run_together_in_a_key_are_one_answer_only_if_declared(key, read):
    with pytest.raises(cd.DataError, match="If any one of these is right"):
        read(key, key=key)
    assert read([77, *key[1:]], key=key, choices="any") == {0: "0111"}


def test_a_code_cannot_be_a_right_answer(read):
    with pytest.raises(cd.DataError, match="key's answer to item 'I4'"):
        read([1, 2, 3, 4], key="1234", omitted=4)


def test_short_answers_and_scored_items_can_stand_beside_choices(read):
    responses = [["b", "PARIS ", "0,75", 1], ["A", "Rome", "3", 0]]
    assert read(responses, key=["B", "Paris", "0.75", 1]) == {0: "1111", 1: "0000"}


@pytest.mark.parametrize(
    "key",
    [
        FORMS,
        "item,Form X,Form Y\nI1,A,\nI2,B,B\nI3,C,A\nI4,,D\n",
        "booklet,I1,I2,I3,I4\nX,A,B,C,\nY,,B,A,D\n",
        {"X": {"I1": "A", "I2": "B", "I3": "C"}, "Y": {"I2": "B", "I3": "A", "I4": "D"}},
    ],
)
def test_each_form_has_its_own_key_and_items(key, save, read):
    key = save(key, "key.csv") if isinstance(key, str) else key
    path = save("id,form,I1,I2,I3,I4\na,X,A,,C,\nb,y,,B,C,D\nc,,,,,\n")
    assert read(path, key=key) == {"a": "101-", "b": "-101", "c": "----"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,Z,A,B,C,", "has the form 'Z'.*forms are X, Y"),
        ("a,X,A,B,C,D", "'I4' holds 'D'.*not on their form"),
    ],
)
def test_answers_that_do_not_fit_the_form_are_refused(row, message, save, read):
    with pytest.raises(cd.DataError, match=message):
        read(save(f"id,paper,I1,I2,I3,I4\n{row}\n"), key=save(FORMS, "key.csv"), form="paper")


def test_in_long_raw_data_an_absent_row_is_omitted_only_on_a_known_form(save, read):
    path = save("id,form,item,response\na,X,I1,A\na,X,I3,B\n")
    assert read(path, key=save(FORMS, "key.csv")) == {"a": "100-"}
    assert read(path, key="ABCD") == {"a": "1-0-"}


def test_answer_strings_keep_their_zeros_and_spaces(save, read):
    path = save("id,marks\na,0011\nb, 1.0\nc, 1101 \nd,\n")
    assert read(path, answers="marks", missing=".") == {"a": "0011", "b": "-1-0", "c": "1101", "d": "----"}
    with pytest.raises(cd.DataError, match="answers="):
        read(path)


def test_a_string_that_lost_its_leading_zeros_is_refused(save, read):
    with pytest.raises(cd.DataError, match=r"'b' has 2 marks for 4 items .*row 3.*leading zeros"):
        read(save("id,marks\na,1011\nb,11\n"), answers="marks")


def test_strings_follow_the_order_of_each_form(save, read):
    path = save("id,form,marks\na,X,ABD\nb,Y,D\N{FULLWIDTH LATIN CAPITAL LETTER A}C\n")
    assert read(path, answers="marks", key=save(FORMS, "key.csv")) == {"a": "110-", "b": "-011"}
    with pytest.raises(cd.DataError, match="has the form 'Z'"):
        read(save("id,form,marks\na,Z,ABD\n"), answers="marks", key=save(FORMS, "key.csv"))


def test_the_key_can_give_positions_and_items_that_are_not_used(save, read):
    key = "item,position,key\nI1,5,A\nI2,4,B\npilot,3,E\nI3,2,C\nI4,1,D\n"
    path = save("id,marks\na,DCABB\n")
    assert read(path, answers="marks", key=save(key, "key.csv")) == {"a": "0111"}
    with pytest.raises(cd.DataError, match="position '4' comes where 3 is due"):
        read(path, answers="marks", key=save(key.replace("pilot,3,E\n", ""), "key.csv"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_fields_at_fixed_positions(line_end, save, q):
    path = save(line_end.join(["007张伟 ABCA", "", "8  Bo  BC", ""]), "r.dat")
    positions = {"id": (1, 3), "name": "4-6", "answers": "7-10"}
    responses = cd.read_responses(path, q, positions=positions, key="ABCD", carry="name")
    assert responses.to_array().tolist() == [[1, 1, 1, 0], [0, 1, 1, 0]]
    assert responses.carried.name.to_dict() == {"007": "张伟", "8": "Bo"}


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["张伟  ", "Bo    ", "李小娜"], "gbk"),
        (["张伟  ", "李娜  ", "王芳  "], "gbk"),
        (["张伟    ", "Bo    ", "李小娜   "], "gbk"),
        (["张伟", "Bo    ", "José "], "utf-8"),
        (["张伟  ", "Bo    ", "José  "], "utf-8"),
        (["ﾀﾅｶ   ", "田中  ", "Bo    "], "shift_jis"),
    ],
    ids=["bytes", "bytes alike", "characters", "bytes of utf-8", "columns on screen", "half-width"],
)
def test_positions_count_what_the_lines_were_padded_in(names, encoding, save, q):
    lines = map("{}{}{}\n".format, "123", names, ["ABCD", " BCA", "DBAD"])
    options = {"positions": {"id": 1, "name": "2-7", "answers": "8-11"}, "key": "ABCD", "carry": "name"}
    responses = cd.read_responses(save("".join(lines), "r.dat", encoding), q, encoding=encoding, **options)
    assert responses.to_array().tolist() == [[1, 1, 1, 1], [0, 1, 1, 0], [0, 1, 0, 1]]
    assert responses.carried.name.tolist() == [name.strip() for name in names]


def test_lines_that_do_not_show_their_unit_are_not_read_askew(save, read):
    path = save("1一中ABCDAA\n2二中BBCDAA\n3三中BBCDAA\n".replace("AA", "AAA"), "r.dat", "gbk")
    options = {"key": "ABCD", "encoding": "gbk"}
    with pytest.raises(cd.DataError, match="count characters or bytes"):
        read(path, positions={"id": 1, "answers": "6-9"}, **options)
    assert read(path, positions={"id": 1, "answers": "6-9", "rest": "10-12"}, **options)["1"] == "1111"


def test_items_may_be_absent_when_that_is_allowed(save, read, q):
    path = save("id,I3,I1,pilot\na,1,0,1\n")
    with pytest.raises(cd.DataError, match=r"no column for item 'I2'.*--allow-absent"):
        read(path)
    assert read(path, allow_absent=True) == {"a": "0-1-"}
    assert "these items: I2, I4" in " ".join(describe(cd.read_responses(path, q, allow_absent=True)))
    assert read(save("id,item,score\na,I2,1\na,pilot,1\n"), allow_absent=True) == {"a": "-1--"}


def test_large_files_of_each_shape_agree(tmp_path):
    """Large enough for several blocks of the parser, and for threads."""
    random = np.random.default_rng(0)
    q = pd.DataFrame({"s": 1}, index=["I1", "I2", "I3"])
    ids = pd.Index(random.permutation(120_000), name="id").astype(str) + "-of-the-district"
    wide = pd.DataFrame(random.choice(["A", "B", "C"], (len(ids), 3)), ids, q.index)
    wide.iloc[-1, -1] = "99"  # Long after the first rows, which make every column look narrow.
    expected = np.where(wide == "99", 2, wide == ["A", "B", "C"])
    long = wide.melt(var_name="item", value_name="response", ignore_index=False)
    strings = (wide.I1 + wide.I2 + wide.I3.str[0]).to_frame("marks")
    for table, options in [(wide, {}), (long, {}), (strings, {"answers": "marks"})]:
        cd.write_table(table, path := tmp_path / "r.csv")
        responses = cd.read_responses(path, q, key="ABC", missing=[9, 99], threads=2, **options)
        assert responses.ids.equals(ids) and np.array_equal(responses.to_array(), expected)


def test_long_raw_responses_survive_pickling(save, q):
    responses = cd.read_responses(save("id,item,response\na,I1,A\nb,I2,C\n"), q, key="ABCD")
    copy = pickle.loads(pickle.dumps(responses))
    assert cd.item_analysis(copy, q).distractors.equals(cd.item_analysis(responses, q).distractors)


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ("0-3", "counting from 1"),
        ("6-3", "counting from 1"),
        ("3-5", "3 positions"),
        ("2-6", "5 marks"),
        ("30-33", "longest line"),
    ],
)
def test_wrong_positions_are_refused(span, message, save, read):
    with pytest.raises(cd.DataError, match=message):
        read(save("a 1011\n", "r.dat"), positions={"id": 1, "answers": span})


@given(st.data(), st.integers(1, 9))
def test_every_shape_agrees_with_marking_by_hand(data, n_items):
    key = data.draw(st.text("ABCD", min_size=n_items, max_size=n_items))
    strings = data.draw(
        st.lists(
            st.text("ABCDE .", min_size=n_items, max_size=n_items).filter(lambda s: s.strip(" .")), min_size=1
        )
    )
    expected = [
        [2 if mark == "." else int(mark == right) for mark, right in zip(s, key, strict=True)]
        for s in strings
    ]
    q = pd.DataFrame({"s": 1}, index=[f"I{item}" for item in range(n_items)])
    wide = pd.DataFrame([list(string) for string in strings], columns=q.index)
    long = wide.rename_axis("id").reset_index().melt("id", var_name="item", value_name="response")
    for source, options in [(wide, {}), (long, {}), (pd.DataFrame({"s": strings}), {"answers": "s"})]:
        responses = cd.read_responses(source, q, key=list(key), missing=".", **options)
        assert np.array_equal(responses.to_array(), expected)
