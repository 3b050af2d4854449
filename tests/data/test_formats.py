"""Workbooks, Parquet, SPSS, Stata and SAS, and tables in memory."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import cogdiag as cd
from cogdiag.data.cells import numbers

ROWS = [["id", "I1", "I2", "I3", "I4"], ["007", 1, 0, 1, 1], ["12", 0, None, 1, 0]]
ANSWERS = {"007": "1011", "12": "0-10"}
COLUMNS = {name: list(cells) for name, *cells in zip(*ROWS, strict=True)}


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


@pytest.fixture
def pyreadstat():
    return pytest.importorskip("pyreadstat")


def test_a_workbook_is_read_past_notes_titles_margins_and_totals(workbook, read):
    rows = [
        [None, *row]
        for row in [["Spring test"], [], *ROWS[:2], [12, "0", None, True, 0.0], ["Total", 1, 0, 2, 1]]
    ]
    assert read(workbook(Notes=[["Made by", "the office"], ["On", "Monday"]], Data=rows)) == ANSWERS


def test_of_two_classes_on_two_sheets_neither_is_taken_in_silence(workbook, read):
    path = workbook(A=ROWS[:2], B=ROWS)
    with pytest.raises(cd.DataError, match=r"several sheets: A, B.*book\.xlsx#A"):
        read(path)
    assert read(path, sheet="b") == read(f"{path}#B") == ANSWERS
    with pytest.raises(cd.DataError, match="no sheet 'C', only A, B"):
        read(path, sheet="C")


def test_one_workbook_can_hold_responses_key_and_q_matrix(workbook, read):
    path = workbook(
        Q=[["item", "add"], ["I1", "x"], ["I2", "x"]],
        Key=[["item", "key"], ["I1", "A"], ["I2", 3]],
        Data=[["id", "I1", "I2"], ["a", "A", 2], ["b", "B", 3]],
    )
    assert read(f"{path}#Data", q=f"{path}#Q", key=f"{path}#Key") == {"a": "10", "b": "01"}


def test_an_error_cell_is_no_blank(workbook, read):
    with pytest.raises(cd.DataError, match=r"'I2' holds '#DIV/0!' for examinee 'c' \(book.xlsx, row 4\)"):
        read(workbook(Data=[*ROWS, ["c", 1, "#DIV/0!", 1, 1]]))


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.xls", "a.ods", "a.parquet", "a.sav", "a.dta", "a.sas7bdat", "a.xpt"]
)
@pytest.mark.parametrize("content", [b"", b"id,I1\n1,0\n" * 50])
def test_a_file_that_is_not_what_its_name_says_is_refused(name, content, save, read):
    with pytest.raises(cd.DataError, match=name):
        read(save(content, name))


def test_parquet_gives_its_ids_from_a_column_or_from_a_pandas_index(tmp_path, read):
    path = tmp_path / "r.parquet"
    parquet.write_table(pa.table(COLUMNS), path)
    assert read(path) == ANSWERS
    frame = pd.DataFrame(COLUMNS).set_index("id")
    frame.rename_axis(None).to_parquet(path)
    assert read(path) == ANSWERS
    frame.set_axis(pd.RangeIndex(5, 7)).to_parquet(path)
    assert read(path) == {5: "1011", 6: "0-10"}


@pytest.mark.parametrize(
    "make",
    [
        pa.table,
        pa.record_batch,
        lambda columns: pa.table(columns).to_reader(),
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns).cast(pl.String),
        lambda columns: pl.DataFrame(columns).cast(pl.String).cast(pl.Categorical),
        lambda columns: pl.DataFrame(columns).cast({"I1": pl.Boolean, "I2": pl.UInt64, "I3": pl.Float32}),
    ],
)
def test_anything_that_offers_arrow_is_read(make, read):
    assert read(make(COLUMNS)) == ANSWERS


@pytest.mark.parametrize(
    "dtype",
    [
        "float64",
        "float16",
        "Int8",
        "UInt64",
        "Float32",
        "boolean",
        "object",
        "category",
        "string",
        "int64[pyarrow]",
    ],
)
def test_every_pandas_type_is_read(dtype, read):
    assert read(pd.DataFrame(COLUMNS).set_index("id").astype(dtype)) == ANSWERS


@pytest.mark.parametrize("dtype", ["i1", ">i4", "u2", "u8", "f2", "f4", "g", "O", "U1", "S1"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_array_type_is_read(dtype, order, read):
    array = np.array([[1, 0, 9, 1], [0, 1, 1, 0]]).astype(dtype, order=order)
    assert read(array, missing=9) == {0: "10-1", 1: "0110"}


def test_masked_cells_and_none_are_not_given(read):
    assert read(np.ma.masked_equal([[1, 0, 7, 1]], 7)) == read([1, 0, None, 1]) == {0: "10-1"}


def test_a_stored_index_that_no_longer_fits_the_table_is_passed_over(read):
    frame = pd.DataFrame(COLUMNS)
    assert read(pa.table(frame.set_axis(pd.RangeIndex(5, 7))).slice(1), id="") == {1: "0-10"}
    assert read(pa.table(frame.set_axis(["x", "y"])).select(list(COLUMNS))) == ANSWERS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "1e-2", None], [1.5, 2, 0.01, np.nan]),
        (["1,250", "0,875", "heavy", ""], [1.25, 0.875, np.nan, np.nan]),
        (["1,250", "980"], [np.nan, 980]),
    ],
)
@pytest.mark.parametrize("dtype", [object, "string[pyarrow]"])
def test_a_column_of_text_gives_its_numbers(cells, expected, dtype):
    np.testing.assert_array_equal(numbers(pd.Series(cells, dtype=dtype)), expected)


def test_records_and_mappings_are_matched_by_name(read):
    record = {"I4": 1, "I3": 1, "I2": 0, "I1": 1}
    assert read(record) == read([record]) == read(pd.Series(record)) == {0: "1011"}


@pytest.mark.parametrize(
    "source", [None, 3, np.zeros((2, 2, 4)), [[1, 0], [1]], np.zeros((4, 3)), {"I1": [1], "I2": []}]
)
def test_what_is_no_table_of_these_items_is_refused(source, read):
    with pytest.raises(cd.DataError):
        read(source)


@pytest.mark.parametrize("name", ["two_pupils.xlsb", "two_pupils.sas7bdat"])
def test_formats_that_no_test_library_writes_are_read(name, read):
    """The files hold ROWS, as written by pyxlsbwriter and by the readstat command."""
    if name.endswith("sas7bdat"):
        pytest.importorskip("pyreadstat")
    assert read(Path(__file__).with_name(name)) == ANSWERS


@pytest.mark.parametrize(
    ("writer", "name"), [("sav", "r.sav"), ("sav", "r.zsav"), ("dta", "r.dta"), ("xport", "r.xpt")]
)
def test_statistical_packages_give_values_and_whole_ids(writer, name, tmp_path, read, pyreadstat):
    frame = pd.DataFrame(COLUMNS | {"id": [7.0, 12.0]}).astype(float)
    labels = {} if writer == "xport" else {"variable_value_labels": {"I1": {0: "wrong", 1: "right"}}}
    zipped = {"compress": True} if name.endswith("zsav") else {}
    getattr(pyreadstat, f"write_{writer}")(frame, tmp_path / name, **labels, **zipped)
    assert {str(who): marks for who, marks in read(tmp_path / name).items()} == {"7": "1011", "12": "0-10"}


def test_user_missing_codes_of_spss_are_kept_apart(tmp_path, read, pyreadstat):
    frame = pd.DataFrame({"id": list("abc"), "I1": [8, 9, np.nan], "I2": 1.0, "I3": 1.0, "I4": 0.0})
    path = tmp_path / "r.sav"
    pyreadstat.write_sav(
        frame, path, missing_ranges={"I1": [{"lo": 8, "hi": 9}]}, variable_value_labels={"I1": {8: "Skipped"}}
    )
    with pytest.raises(cd.DataError, match=r"holds 8 .* marks it as missing \('Skipped'\)"):
        read(path)
    assert read(path, omitted=8, not_reached=9) == {"a": "0110", "b": ">110", "c": "-110"}


def test_lettered_missing_values_of_stata_are_kept_apart(tmp_path, read, pyreadstat):
    frame = pd.DataFrame({"id": list("xyz"), "I1": [1, "a", "b"], "I2": 1.0, "I3": 1.0, "I4": 0.0})
    pyreadstat.write_dta(frame, tmp_path / "r.dta", missing_user_values={"I1": ["a", "b"]})
    assert read(tmp_path / "r.dta", omitted=".a", missing=".b") == {"x": "1110", "y": "0110", "z": "-110"}
