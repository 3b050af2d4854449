"""Reading in pieces gives what reading whole does."""

import gzip
import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
import oracle
from cogdiag.cli import main
from cogdiag.data import reader
from cogdiag.data.description import describe
from cogdiag.data.tables import read_table

Q = pd.DataFrame(oracle.random_q(6, 2), [f"Item{j + 1}" for j in range(6)], ["Skill1", "Skill2"])
MODEL = oracle.random_model(Q.to_numpy())


@pytest.fixture
def table():
    scores = cd.simulate(MODEL, 300).astype("Int8").mask(np.random.default_rng(0).random((300, 6)) < 0.1)
    scores.iloc[200] = pd.NA
    return scores.set_axis(pd.Index([f"{n:04}" * (1 + n % 20) for n in range(300)], name="id"))


def in_pieces(size=1000):
    return patch.object(reader, "PIECE_BYTES", size)


def assert_alike(path, size=1000, pieced=True, **options):
    whole = cd.read_responses(path, Q, **options)
    with in_pieces(size):
        assert pieced is None or (len(list(cd.read_chunks(path, Q, **options))) > 1) == pieced
        joined = cd.read_responses(path, Q, **options)
    assert joined.ids.tolist() == whole.ids.tolist()
    assert np.array_equal(joined.planes, whole.planes)
    assert joined.tally == whole.tally
    assert whole.carried is None or joined.carried.equals(whole.carried)
    return joined, whole


@given(
    st.lists(st.text('ab"\n,é 王', max_size=8), min_size=20, max_size=40),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(80, 300),
)
def test_pieces_end_between_rows(tmp_path_factory, names, ending, encoding, size):
    path = tmp_path_factory.getbasetemp() / "pieces.csv"
    table = cd.simulate(MODEL, len(names)).assign(name=names)
    table.to_csv(path, lineterminator=ending, encoding=encoding)
    joined, _ = assert_alike(path, size, carry="name")
    assert joined.carried["name"].fillna("").tolist() == [name.strip() for name in names]


def test_titles_totals_and_compression_make_no_difference(table, save):
    text = "Spring test\n\n" + table.to_csv(sep=";") + "Total;" + ";".join(map(str, table.sum())) + "\n"
    for path in (save(text), save(gzip.compress(text.encode()), "responses.csv.gz")):
        joined, whole = assert_alike(path)
        assert joined.to_frame().equals(table)
        assert describe(joined) == describe(whole)


def test_a_lone_quote_does_not_stop_the_cutting(save):
    rows = "".join(f"{n},1,0,1,0,1,0,{'5ft 2' + chr(34) * (n == 3)}\n" for n in range(2500))
    assert_alike(save(f"id,{','.join(Q.index)},height\n{rows}"), carry="height")


def test_examinees_without_ids_are_numbered_through_empty_rows(table, save):
    table.iloc[40:240] = pd.NA
    joined, _ = assert_alike(save(table.to_csv(index=False)), 200)
    assert joined.ids.tolist() == list(range(1, 301))


def as_long(table):
    """An examinee's rows stand together."""
    long = table.reset_index().melt("id", var_name="item", value_name="score", ignore_index=False)
    return long.sort_index(kind="stable").assign(room=lambda rows: rows.index // 7).reset_index(drop=True)


@pytest.mark.parametrize("order", ["by examinee", "by item", "in two parts", "one late row"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_data_come_in_chunks_if_each_examinees_rows_stand_together(order, suffix, table, tmp_path):
    long = as_long(table)
    rank = {"by item": long.item, "in two parts": long.item > "Item3", "one late row": long.index == 5}
    long = long.iloc[np.argsort(np.asarray(rank.get(order, long.index)), kind="stable")]
    getattr(long, f"to_{suffix}")(path := tmp_path / f"long.{suffix}", index=False)
    joined, _ = assert_alike(path, 5000 if suffix == "csv" else 1000, order == "by examinee", carry="room")
    assert joined.to_frame().equals(table)
    assert joined.carried.room.astype(int).tolist() == [row // 7 for row in range(300)]


@pytest.mark.parametrize("late", ["", "Item1"])
def test_faults_in_long_data_keep_their_rows(late, table, save):
    long = as_long(table)
    long.loc[1500, "score"], long.loc[1201, "item"], long.loc[900, "id"] = 7, "Item1", None
    path = save(long.to_csv(index=False) + f"{table.index[0]},{late},1,0\n" * bool(late))
    with in_pieces(5000):
        found = cd.check(path, Q).problems
    assert sorted(found.row) == [902, 1203, 1502] + [1802] * bool(late)


def test_the_items_of_long_data_are_judged_over_the_whole_file(table, save):
    long = as_long(table).assign(**{"": [None] * 1799 + ["checked"]})
    long.loc[(long.index < 1500) & (long.item == "Item6"), "item"] = "pilot"
    joined, _ = assert_alike(save(long.to_csv(index=False)), 5000)
    assert "left unused: pilot" in " ".join(joined.notes)


@pytest.mark.parametrize("ending", ["\n", ",\n"])
def test_with_no_header_an_item_that_is_long_empty_keeps_its_place(ending, table, save):
    table.iloc[:250, [0, -1]] = pd.NA
    joined, _ = assert_alike(save(table.to_csv(index=False, header=False).replace("\n", ending)), 300)
    assert joined.to_frame().equals(table.set_axis(joined.ids))


def test_aligned_and_fixed_columns_come_in_pieces(table, save):
    table = table.fillna(9).set_axis(pd.RangeIndex(1, 301, name="id"))
    expected = cd.read_responses(table, Q, missing=9).planes
    aligned = save(table.reset_index().to_string(index=False))
    assert np.array_equal(assert_alike(aligned, missing=9)[0].planes, expected)
    names = ["Ann   "] * 200 + ["张伟  ", "Bo    "] * 50
    lines = map("{:03}{}{}\n".format, table.index, names, table.astype(str).agg("".join, axis=1))
    options = {"positions": {"id": "1-3", "answers": "10-15"}, "encoding": "gbk", "missing": 9}
    assert np.array_equal(assert_alike(save("".join(lines), "r.dat", "gbk"), **options)[0].planes, expected)


def test_a_piece_of_fixed_lines_may_be_empty(save):
    path = save("1 101101\r\n" + "   \r\n" * 900 + "2 001101\r\n\x1a", "r.dat")
    assert assert_alike(path, positions={"id": 1, "answers": "3-8"})[0].ids.tolist() == ["1", "2"]


def test_joined_responses_can_be_pickled_and_cut(table, save):
    path = save(table.assign(name="Zoë").to_csv())
    joined, whole = assert_alike(path, key="101010", carry="name")
    copy, rows = pickle.loads(pickle.dumps(joined)), np.arange(0, 300, 3)
    assert copy.ids.equals(whole.ids) and copy.carried.equals(whole.carried)
    assert cd.item_analysis(copy.take(rows), Q).distractors.equals(
        cd.item_analysis(whole.take(rows), Q).distractors
    )


def test_raw_choices_keep_their_distractors(table, save):
    letters = np.random.default_rng(0).choice([*"ABCD", ""], table.shape)
    letters[:150][letters[:150] == "A"] = "D"
    raw = pd.DataFrame(letters, table.index, table.columns).assign(form=["x", "y"] * 150)
    joined, whole = assert_alike(save(raw.to_csv()), key={"x": "ABCDAB", "y": "BBCCDD"})
    pd.testing.assert_frame_equal(*(cd.item_analysis(own, Q).distractors for own in (joined, whole)))


@pytest.mark.parametrize(
    "index",
    [None, pd.RangeIndex(300), pd.RangeIndex(5, 605, 2, name="pupil"), pd.Index(np.arange(300)[::-1] ** 2)],
)
def test_a_stored_index_is_cut_with_the_rows(table, tmp_path, index):
    (table if index is None else table.set_axis(index)).to_parquet(tmp_path / "a.parquet", row_group_size=70)
    assert_alike(tmp_path / "a.parquet")


def test_faults_keep_their_row_numbers(table, save):
    table.iloc[250, 2] = 7
    lines = table.rename({table.index[280]: table.index[3]}).to_csv().splitlines()
    lines[200] += ",1"
    path = save("\n".join(lines))
    with in_pieces():
        found = cd.check(path, Q).problems
        with pytest.raises(cd.DataError, match=r"Line 302 of responses\.csv is not utf-8"):
            cd.read_responses(save(table.clip(0, 1).to_csv().encode() + b"\xe9,1,1,1,1,1,1\n"), Q)
    assert found.row.tolist() == [201, 252, 282]
    assert found.fault.iloc[-1] == f"The id {table.index[3]!r} stands on row 5 of responses.csv, and again"


def test_a_folder_is_its_tables_in_order(table, tmp_path):
    (tmp_path / "south").mkdir()
    table[:100].to_csv(tmp_path / "part9.csv")
    table[100:200].iloc[:, ::-1].to_parquet(tmp_path / "part10.parquet")
    table[:0].to_csv(tmp_path / "part11.csv")
    table[200:].to_csv(tmp_path / "south" / "part1.csv.gz")
    for name in ("_SUCCESS", "notes.pdf"):
        (tmp_path / name).touch()
    responses = cd.read_responses(tmp_path, Q)
    assert responses.to_frame().equals(table)
    assert responses.notes == ("Files that are not tables were left unused: notes.pdf.",)
    assert cd.fit(tmp_path, Q).deviance == cd.fit(table, Q).deviance
    with pytest.raises(cd.DataError, match="would be read as input"):
        MODEL.score_file(tmp_path, tmp_path / "scores.csv")
    table[5:6].to_csv(tmp_path / "z.csv")
    with pytest.raises(cd.DataError, match=r"row 7 of part9.csv, and again \(z.csv, row 2\)"):
        cd.read_responses(tmp_path, Q)
    table[5:6].to_csv(tmp_path / "z.csv", index=False)
    with pytest.raises(cd.DataError, match=r"ids are text at the start of part9\.csv, but absent in z\.csv"):
        cd.read_responses(tmp_path, Q)
    (tmp_path / "empty").mkdir()
    with pytest.raises(cd.DataError, match="holds no tables"):
        cd.read_responses(tmp_path / "empty", Q)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
def test_scoring_in_chunks_writes_the_same_file(table, save, tmp_path, suffix):
    path = save(table.assign(name=[None] * 150 + ["Ann"] * 149 + ["Zoë"]).to_csv())
    whole, pieced = tmp_path / f"whole.{suffix}", tmp_path / f"pieced.{suffix}"
    cd.write_table(MODEL.score(cd.read_responses(path, Q, carry="name")), whole, rounded=True)
    with in_pieces():
        said = MODEL.score_file(path, pieced, carry="name")
    assert "300 examinees" in said
    assert table.index[200] in said
    if suffix.startswith("csv"):
        unpack = gzip.decompress if suffix.endswith("gz") else bytes
        assert unpack(pieced.read_bytes()) == unpack(whole.read_bytes())
    else:
        load = pd.read_parquet if suffix == "parquet" else read_table
        assert load(pieced).equals(load(whole))


def test_a_late_fault_leaves_no_output(table, save, tmp_path, capsys):
    MODEL.save(tmp_path / "model.json")
    path = save(pd.concat([table, table[:1]]).to_csv())
    with in_pieces():
        assert (
            main(["score", str(tmp_path / "model.json"), str(path), "--out", str(tmp_path / "out.csv")]) == 2
        )
    assert "row 302" in capsys.readouterr().err
    assert {file.name for file in tmp_path.iterdir()} == {"model.json", "responses.csv"}


def test_a_dask_frame_is_not_taken_for_an_array(table):
    frame = pytest.importorskip("dask.dataframe").from_pandas(table.iloc[:, ::-1], npartitions=2)
    with pytest.raises(cd.DataError, match="from a Dask frame"):
        cd.read_responses(frame, Q)
