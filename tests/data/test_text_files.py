"""CSV files as people save them give the clean file's result, or a message that names the cause."""

import contextlib
import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag.data.description import describe
from cogdiag.data.tables import read_table

CLEAN = "id,name,I1,I2,I3,I4\n007,José,1,0,1,1\nNA,Ann,0,,1,0\n1E5,Bo,1,1,0,1\n"
ANSWERS = {"007": "1011", "NA": "0-10", "1E5": "1101"}
LINES = CLEAN.splitlines()
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def each_line(change):
    return "".join(change(line) + "\n" for line in LINES)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", " "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Spring test, class 4\n\n" + CLEAN,
    "padded title": "Spring test,,,,,\n,,,,,\n" + CLEAN,
    "export details": "Exported:,2024-05-01\nForm,1\n" + CLEAN,
    "group names above the header": "Pupil,,Part A,,Part B,\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,,\n   \nNA") + ",,,,,\n\n",
    "empty columns": each_line(lambda line: f",{line},,"),
    "separator after the data only": CLEAN.replace("\n", ",\n").replace("I4,", "I4"),
    "separator after the header only": CLEAN.replace("I4", "I4,"),
    "totals": CLEAN + "Total,,2,1,2,2\n",
    "totals and means": CLEAN + "\n,Sum:,2,1,2,2\nMean,,67%,50%,67%,67%\n",
    "a class average": CLEAN + "Overall average,,0.67,0.5,0.67,0.67\n",
    "a running number before the ids": "".join(
        f"{row or '序号'},{line}\n" for row, line in enumerate(LINES)
    ).replace("id,", "学号,"),
    "stray spaces": CLEAN.replace(",", " , "),
    "quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "line break in a name": CLEAN.replace("Ann", '"Ann,\nLee"'),
    "letter case": CLEAN.replace("id,name,I1,I2,I3,I4", "ID,Name,i1,i2,i3,i4"),
    "columns reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "row numbers from R": "".join(f"{row or ''},{line}\n" for row, line in enumerate(LINES)),
    "decimal points": CLEAN.replace(",0", ",0.0").replace(",1", ",1.00"),
    "decimal commas": CLEAN.replace(",", ";").replace(";0", ";0,0").replace(";1", ";1,0"),
    "true and false": CLEAN.replace(",0", ",FALSE").replace(",1", ",True"),
    "full-width digits": CLEAN.replace(",1", ",\N{FULLWIDTH DIGIT ONE}"),
    "NA for a blank": CLEAN.replace(",,", ",NA,"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, save, read):
    assert read(save(text)) == ANSWERS


REFUSED = {
    "short row": (
        CLEAN.replace("0,,1,0", "0,1,0"),
        r"5 cells where the table has 6 \(responses.csv, row 3\)",
    ),
    "long row": (CLEAN.replace("Bo", "Lee, Bo"), r"7 cells where the table has 6 .*row 4.*quotes"),
    "cut off": (CLEAN[:-5], "row 4"),
    "unclosed quote": ('I1,I2,I3,I4,id\n1,1,1,1,"a\n0,0,0,0,b\n', "never closed"),
    "ditto marks": (CLEAN.replace("José", '"').replace("Ann", '"'), "never closed.*row 2"),
    "half credit": (CLEAN.replace("0,,1", "0,0.5,1"), r"'I2' holds 0.5 for examinee 'NA' .*row 3"),
    "thousands": (CLEAN.replace("0,,1", '0,"1,000",1'), "holds '1,000'"),
    "spreadsheet error": (CLEAN.replace("0,,1", "0,#N/A,1"), "holds '#N/A'"),
    "row of units": (CLEAN.replace("007", ",,pt,pt,pt,pt\n007"), r"no id .*row 2.*delete the row"),
    "totals with no label": (CLEAN + ",,2,1,2,2\n", r"row 5.*totals"),
    "repeated id": (CLEAN.replace("1E5", "007 "), r"'007' stands on row 2, and again .*row 4"),
    "repeated column": (CLEAN.replace("name", "I2"), "2 columns named 'I2'"),
    "misspelt item": (CLEAN.replace("I3", "I_3"), "no column for item 'I3'.*Did you mean 'I_3'"),
    "two classes, each with a header": (CLEAN.replace("I4", "I5") + CLEAN, "no column for item 'I4'"),
    "header twice": (CLEAN + LINES[0], "row 5.*repeats the header"),
    "row names with no heading": (CLEAN.replace("id,", ""), "as R writes them"),
    "zip": (b"PK\3\4\x14\0\xff", "zip archive"),
    "header alone": (LINES[0], "no examinees"),
    "empty": ("\n", "is empty"),
    "transposed": ("item,a,b\nI1,1,0\nI2,0,1\nI3,1,1\nI4,0,0\n", "look transposed"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_an_ambiguous_file_gets_a_message_that_names_the_cause(text, message, save, read):
    with pytest.raises(cd.DataError, match=message):
        read(save(text))


def test_rows_are_numbered_as_in_a_spreadsheet_past_titles_and_gaps(save, read):
    text = "Title\n\n" + CLEAN.replace("\nNA", "\n\n  \nNA").replace("Ann", '"A\nnn"').replace("Bo,1", "Bo,7")
    with pytest.raises(cd.DataError, match="row 8"):
        read(save(text))


def test_nothing_is_passed_over_in_silence(save, q):
    text = "Title\n" + CLEAN.replace("id,", "code,").replace("\nNA", "\n\nNA") + "Total,,2,1,2,2\n"
    said = " ".join(describe(cd.read_responses(save(text), q)))
    for fact in (
        "1 blank",
        "unused: name",
        "starts at row 2",
        "Row 7",
        "totals row",
        "from 'code'",
        "over: 4",
    ):
        assert fact in said


@pytest.mark.parametrize("name", ["Sum", "Mean", "Total"])
def test_an_examinee_with_the_name_of_a_totals_row_is_kept(name, save, read):
    assert read(save(f"id,I1,I2,I3,I4\nAnn,1,1,0,1\nBo,1,0,0,1\n{name},1,0,1,1\n"))[name] == "1011"


def test_without_ids_an_empty_row_is_an_examinee_and_later_rows_stay_put(save, read):
    assert read(save("I1,I2,I3,I4\n,,,\n1,0,1,1\n,,,\n0,0,1,1\n")) == {
        1: "----",
        2: "1011",
        3: "----",
        4: "0011",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,1,1,1\n0,1,,1\n", {1: "1111", 2: "01-1"}),
        ("1,,,\n0,1,0,1\n", {1: "1---", 2: "0101"}),
        (",,1,0\n0,1,0,1\n", {1: "--10", 2: "0101"}),
        ("a,,,,\nb,0,1,0,1\n", {"a": "----", "b": "0101"}),
        ("a,1,0,0,1\nb,0,1,0,1\n", {"a": "1001", "b": "0101"}),
        ("1 0 0 1\n0 1 0 1\n", {1: "1001", 2: "0101"}),
        ("  9  1 0  0 1 \n 10  0 1  0 1\n", {"9": "1001", "10": "0101"}),
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(text, expected, save, read):
    assert read(save(text)) == expected


def test_items_named_by_number_are_found_below_a_title(save, read, q):
    text = "Class 4\nid,4,3,2,1\n1,1,0,0,0\n2,1,1,0,1\n"
    assert read(save(text), q=q.set_axis([1, 2, 3, 4])) == {"1": "0001", "2": "1011"}


@pytest.mark.parametrize(
    ("encoding", "declared", "name"),
    [
        ("utf-16", "utf-8", "张伟"),
        ("utf-8-sig", "cp1252", "Zoë"),
        ("gbk", "gbk", "张伟"),
        ("gbk", "cp936", "张伟"),
        ("cp1252", "cp1252", "Šárka"),
        ("latin-1", "latin-1", "Zoë"),
    ],
)
def test_names_survive_a_declared_or_marked_encoding(encoding, declared, name, save, q):
    path = save(CLEAN.replace("José", name), encoding=encoding)
    assert cd.read_responses(path, q, encoding=declared, carry="name").carried["name"].iloc[0] == name


def test_an_encoding_is_never_guessed(save, read):
    with pytest.raises(cd.DataError, match=r"Line 2 .* not utf-8.*--encoding cp1252"):
        read(save(CLEAN, encoding="cp1252"))
    with pytest.raises(cd.DataError, match="utf-16le"):
        read(save(CLEAN.replace("é", "e"), encoding="utf-16-le"))
    for name in ("klingon", "base64"):
        with pytest.raises(cd.DataError, match="no encoding"):
            read(save(CLEAN), encoding=name)


def test_gzip_is_read_and_a_cut_off_one_refused(save, read):
    zipped = gzip.compress(CLEAN.replace(",", "\t").encode())
    assert read(save(zipped, "R.TSV.GZ")) == ANSWERS
    with pytest.raises(cd.DataError, match="Cannot read"):
        read(save(zipped[:-12], "r.csv.gz"))


def test_a_wrong_path_suggests_the_file_beside_it(save, read):
    path = save(CLEAN)
    with pytest.raises(cd.DataError, match=r"Did you mean 'responses\.csv'"):
        read(path.with_name("respones.csv"))
    with pytest.raises(cd.DataError, match="Cannot read"):
        cd.read_qmatrix(path.parent)


def test_too_many_columns_are_refused(save, read):
    with pytest.raises(cd.DataError, match="limit is 50,000"):
        read(save(",".join(f"c{column}" for column in range(50_001))))


def test_a_table_with_no_expected_names_is_found_below_its_title(save):
    table = read_table(save("Panel of May\nChair:;Lee\n;I1;I2;I3\n P1 ;0,5;;0,7\n"))
    assert list(table.columns) == ["", "I1", "I2", "I3"]
    assert table.loc[4].fillna("none").tolist() == ["P1", "0,5", "none", "0,7"]


ids = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Z"]) | st.sampled_from(',;"\n\t '), min_size=1, max_size=8
)


@with_fixtures
@given(
    rows=st.dictionaries(
        ids.map(lambda text: f"x{text}x"), st.text("01-", min_size=4, max_size=4), min_size=1
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    order=st.permutations(range(5)),
)
def test_what_the_standard_library_writes_is_read_back(rows, separator, quoting, encoding, order, save, read):
    table = [
        ["id", "I1", "I2", "I3", "I4"],
        *([who, *(m.strip("-") for m in marks)] for who, marks in rows.items()),
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [row[at] for at in order] for row in table
    )
    assert list(read(save(text.getvalue(), encoding=encoding)).items()) == list(rows.items())


pieces = st.sampled_from(
    [*',;\t"\n\r 019xA\0é', "id", "I1", "I2", "I3,I4", "sep=", "Total", "item", "key", "form", "score"]
)
damage = st.lists(st.tuples(st.integers(0, 80), st.integers(0, 30), pieces), max_size=5)


def damaged(text, edits):
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    return text


@with_fixtures
@given(damage)
def test_a_damaged_file_is_read_or_refused_and_check_agrees(save, q, edits):
    path = save(damaged(CLEAN, edits))
    readable = False
    with contextlib.suppress(cd.DataError):
        readable = bool(cd.read_responses(path, q).counts[0].any())
    assert cd.check(path, q).ok == readable


@with_fixtures
@given(damage, st.sampled_from(["q", "key", "long", "strings", "fixed"]))
def test_no_damage_to_any_other_input_makes_check_fail(save, q, edits, which):
    def file(kind, text):
        return save(damaged(text, edits) if kind == which else text, f"{kind}.csv")

    responses, options = {
        "long": ("id,form,item,score\na,1,I1,A\na,1,I2,B\nb,2,I3,C\nb,2,I4,\n", {}),
        "fixed": ("a 1ABC\nb 2BA\n", {"positions": {"id": 1, "form": 3, "answers": "4-6"}}),
    }.get(which, ("id,form,marks\na,1,ABC\nb,2,B A\n", {"answers": "marks"}))
    result = cd.check(
        file(which if which in ("long", "fixed") else "strings", responses),
        file("q", q.to_csv()),
        key=file("key", "form,item,key\n1,I1,A\n1,I2,B\n1,I3,C\n2,I4,B\n2,I3,A|C\n2,I1,D\n"),
        **options,
    )
    assert result.ok or result.problems.fault.str.len().all()
    assert result.ok or edits
    assert str(result)
