import csv
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag import _core
from cogdiag.data.cells import spell
from cogdiag.data.output import replacing
from cogdiag.data.tables import read_table

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd|' /C calc'!A0", " =A1"]


def table(ids, **columns):
    return pd.DataFrame(columns, index=pd.Index(ids, name="id"))


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.csv.gz", "S.XLSX", "s.parquet"])
def test_scores_come_back_from_every_format(name, example, tmp_path):
    responses = example.responses.head(3).astype(float).set_axis(pd.Index(["007", "NA", "1E5"], name="id"))
    responses.iloc[1] = np.nan
    scores = example.model.score(responses)
    cd.write_table(scores, path := tmp_path / name)
    text = {
        "converters": {"id": str},
        "dtype": {"profile": str},
        "keep_default_na": False,
        "na_values": {c: [""] for c in scores},
    }
    if name.endswith("parquet"):
        back = pd.read_parquet(path)
    elif name.endswith("XLSX"):
        back = pd.read_excel(path, engine="openpyxl", **text)
    else:
        # Older pandas parses floats inexactly, so Python does it.
        floats = dict.fromkeys(scores.select_dtypes(float), lambda cell: float(cell or "nan"))
        text["converters"] |= floats
        back = pd.read_csv(path, sep="\t" if "tsv" in name else ",", **text)
    # A workbook holds 16 digits.
    exact = (
        {"check_exact": False, "rtol": 1e-15, "atol": 0} if name.endswith("XLSX") else {"check_exact": True}
    )
    pd.testing.assert_frame_equal(back.set_index("id").astype(scores.dtypes), scores, **exact)
    assert [file.name for file in tmp_path.iterdir()] == [name]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(0, 1) | st.sampled_from([np.nan, 0.99999999996, 0.07, 1e-300]), min_size=1))
def test_rounded_probabilities_have_ten_decimals_and_other_numbers_all_theirs(tmp_path, probabilities):
    ids = range(len(probabilities))
    cd.write_table(table(ids, p=probabilities, other=4 / 3), path := tmp_path / "p.csv", rounded=True)
    for (_, text, other), exact in zip(rows_of(path)[1:], probabilities, strict=True):
        assert float(other) == 4 / 3
        assert text == "" if np.isnan(exact) else len(text) == 12 and abs(float(text) - exact) < 5.1e-11


def test_csv_is_marked_as_utf8_when_excel_would_need_it(tmp_path):
    cd.write_table(table(["a"], name=["张伟"]), path := tmp_path / "s.csv")
    assert path.read_bytes() == "\ufeffid,name\na,张伟\n".encode()
    cd.write_table(table(["a"], name=["Ann"]), path)
    assert path.read_bytes() == b"id,name\na,Ann\n"


def test_text_in_csv_never_becomes_a_formula(tmp_path):
    cd.write_table(table(range(7), **{"=name": [*FORMULAS, "-5", "-"]}), path := tmp_path / "s.csv")
    assert [row[1] for row in rows_of(path)] == ["'=name", *(f"'{text}" for text in FORMULAS), "-5", "-"]


def test_ids_in_csv_are_never_changed(tmp_path):
    ids = ["-5", "+86138", "-Nx3_k", "@ann", "'quoted"]
    cd.write_table(table(ids, x=1), path := tmp_path / "s.csv")
    assert [row[0] for row in rows_of(path)[1:]] == ids
    for formula in FORMULAS:
        with pytest.raises(cd.DataError, match=r"as a formula.*\.xlsx"):
            cd.write_table(table([formula], x=1), path)
    assert [row[0] for row in rows_of(path)[1:]] == ids


def test_text_in_a_workbook_stays_text(tmp_path):
    ids = [*FORMULAS, "007", "http://example.org", "{=A1}", "<r><t>x</t></r>"]
    cd.write_table(table(ids, long=10**17 + 1), path := tmp_path / "s.xlsx")
    rows = list(openpyxl.load_workbook(path).active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type) for row in rows] == [(text, "s") for text in ids]
    assert rows[0][1].value == "100000000000000001"


def test_labels_of_several_levels_and_mixed_columns_are_written(tmp_path):
    index = pd.MultiIndex.from_tuples([(1, "a"), (2, "b")], names=["round", None])
    cd.write_table(
        pd.DataFrame({3: [1, "x"], "kind": pd.Categorical(["u", None])}, index), tmp_path / "t.csv"
    )
    assert rows_of(tmp_path / "t.csv") == [
        ["round", "", "3", "kind"],
        ["1", "a", "1", "u"],
        ["2", "b", "x", ""],
    ]


@pytest.mark.parametrize(
    ("name", "n_rows", "message"),
    [("s.xlsx", 1_048_576, "a sheet holds"), ("s.sav", 1, "End its name"), ("no/s.csv", 1, "Cannot write")],
)
def test_what_cannot_be_written_is_refused_and_leaves_nothing(name, n_rows, message, tmp_path):
    with pytest.raises(cd.DataError, match=message):
        cd.write_table(table(range(n_rows), x=1), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file(save):
    path = save("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and pipes")
def test_a_private_file_stays_private_and_a_pipe_stays_a_pipe(save, tmp_path):
    (path := save("old")).chmod(0o600)
    cd.write_table(table(["a"], x=1), path)
    assert path.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        cd.write_table(table(["a"], x=1), pipe)
        assert reader.read() == b"id,x\na,1\n"


texts = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from(',;"\n\t'), max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(texts.map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(["csv", "tsv", "xlsx", "parquet"]),
)
def test_any_text_survives_a_round_trip(tmp_path, ids, suffix):
    cd.write_table(table(ids, name=ids[::-1]), path := tmp_path / f"t.{suffix}")
    assert read_table(path).to_numpy().T.tolist() == [ids, ids[::-1]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_categories_are_written_as_their_values(suffix, tmp_path):
    chunks = [
        table(
            list("abc"), said=pd.Categorical(['Say "hi", Zoë', None, "x"]), n=pd.Categorical([300, 2, None])
        ),
        table(["d"], said=pd.Categorical(["y"], [*"xyz"]), n=pd.Categorical([-1])),
    ]
    cd.write_table(chunks, path := tmp_path / f"t.{suffix}")
    cells = [[spell(cell) for cell in row] for row in read_table(path).to_numpy()]
    assert cells == [["a", 'Say "hi", Zoë', "300"], ["b", "", "2"], ["c", "x", ""], ["d", "y", "-1"]]


@pytest.mark.parametrize(
    "columns",
    [
        [],
        [np.array([1.5])],
        [np.array([0.5]), np.array([0.5, 0.5])],
        *(
            [(b"ab", np.array(offsets, np.int32), np.array([code], np.int32))]
            for offsets, code in [([0, 3], 0), ([2, 1], 0), ([-1, 1], 0), ([0, 1], 1), ([], 0)]
        ),
    ],
)
def test_the_core_refuses_columns_that_it_cannot_join(columns):
    with pytest.raises(ValueError, match="expected"):
        _core.join_lines(columns, ",")
