import re
import unicodedata
import zipfile
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag.feedback.descriptors import built_in_wording
from cogdiag.report.content import certainty
from cogdiag.report.names import file_stems

MARKUP = '<script>alert(1)</script> "&amp; {{ 7 * 7 }}'


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(path.read_text("utf-8").partition("</style>")[2])
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces.append(data)


def test_a_page_holds_its_examinees_results_and_nobody_elses(diagnosed, tmp_path):
    names = [f"N{n:03}x" for n in range(150)]
    diagnosis = diagnosed(150, name=names)
    shares = []
    cd.write_reports(diagnosis, tmp_path, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for name, (who, row) in zip(names, diagnosis.scores.iterrows(), strict=True):
        source = (tmp_path / f"{who}.html").read_text("utf-8")
        assert set(re.findall(r"sim\d{4}|N\d{3}x", source)) == {who, name}
        text = Parsed(tmp_path / f"{who}.html").text
        assert f"Score {row.total} of 20" in text
        assert f"Your level: {row.level.title()}" in text
        for skill, words in diagnosis.descriptors.skills.items():
            assert (words.mastered in text, words.practise in text) == (row[skill], not row[skill])
            sure = max(row[f"p_{skill}"], 1 - row[f"p_{skill}"])
            shown = re.search(rf"{words.label} (?:Mastered|To practise) [\w ]+ \(>?(\d+)%\)", text)
            assert int(shown[1]) == min(round(100 * sure), 99)


def test_certainty_is_never_total_and_never_below_half():
    words = built_in_wording("en")
    shown = [certainty(chance, words) for chance in (1, 0.8, 0.55, 0.3)]
    assert shown == ["Very sure (>99%)", "Fairly sure (80%)", "Not so sure (55%)", "Not so sure"]


def test_a_relative_page_has_no_probability_and_no_claim_of_mastery(diagnosed, tmp_path):
    cd.write_reports(diagnosed(20, options={"view": "relative"}), tmp_path)
    texts = [Parsed(file).text for file in tmp_path.iterdir()]
    assert len(texts) == 20
    assert not any(word in text for text in texts for word in ("%", "Mastered", "sure"))


def test_ids_names_and_descriptors_stay_text(diagnosed, example, tmp_path):
    entry = dict.fromkeys(["mastered", "practise", "example", "label"], MARKUP)
    descriptors = {"skills": dict.fromkeys(example.q, entry), "wording": {"title": MARKUP}}
    diagnosis = diagnosed(2, [MARKUP, "../up"], descriptors, name=MARKUP, group=MARKUP)
    cd.write_reports(diagnosis, tmp_path / "out" / "reports")
    cd.write_summaries(diagnosis, tmp_path / "out" / "classes", by="group")
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert sorted(file.parent.name for file in files) == ["classes", "reports", "reports"]
    for file in files:
        assert "<script" not in file.read_text("utf-8")
        assert Parsed(file).text.count(MARKUP) >= 8


@given(st.lists(st.text() | st.text("aAßsS._/~ é\u0301eı", max_size=3), unique=True))  # noqa: RUF001
@example(["a", "A", "con", "NUL.txt", "..", "a/b", "a_b", "é", "e\u0301", "x" * 300, "x" * 301, "字" * 200])
def test_no_two_ids_share_a_file_and_none_is_a_path(ids):
    stems = list(file_stems(pd.Index(ids, dtype=object)))
    assert len({unicodedata.normalize("NFD", stem.upper()).casefold() for stem in stems}) == len(ids)
    for stem in stems:
        assert re.fullmatch(r'[^.\-<>:"/\\|?*\x00-\x1f][^<>:"/\\|?*\x00-\x1f]*', stem)
        assert len(stem.encode()) < 245
        assert stem.upper().partition(".")[0] not in ("CON", "NUL")


def test_ordinary_ids_name_their_own_files():
    ids = ["007", "S-12.b", "王小明", "No 5"]
    assert list(file_stems(pd.Index(ids))) == ids
    with pytest.raises(cd.DataError, match="'1' occurs twice"):
        file_stems(pd.Index([1, "1"]))


def test_an_archive_holds_the_same_files_as_a_folder(diagnosed, tmp_path):
    diagnosis = diagnosed(3, ["a", "字", "c"])
    for out in "reports", "reports.zip":
        cd.write_reports(diagnosis, tmp_path / out)
    with zipfile.ZipFile(tmp_path / "reports.zip") as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert packed == {file.name: file.read_bytes() for file in (tmp_path / "reports").iterdir()}
    assert len(packed) == 3


@pytest.mark.parametrize("out", ["reports", "reports.zip"])
def test_earlier_reports_are_kept_and_an_interrupted_run_leaves_nothing(diagnosed, tmp_path, out):
    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cd.write_reports(diagnosed(), tmp_path / out, progress=interrupt)
    assert not list(tmp_path.iterdir())
    cd.write_reports(diagnosed(), tmp_path / out)
    with pytest.raises(cd.DataError, match="Choose a"):
        cd.write_reports(diagnosed(), tmp_path / out)


def test_a_users_template_takes_the_place_of_the_built_in_one(diagnosed, tmp_path):
    (template := tmp_path / "examinee.html").write_text("{{ page.name }}: {{ page.skills | length }}")
    cd.write_reports(diagnosed(1, name="<b>"), tmp_path / "good", templates=tmp_path)
    assert (tmp_path / "good" / "sim0001.html").read_text() == "&lt;b&gt;: 4"
    for fault, message in ("{{ page.nmae }}", "nmae"), ("\n{% if %}", "line 2"):
        template.write_text(fault)
        with pytest.raises(cd.DataError, match=f"examinee.html.*{message}"):
            cd.write_reports(diagnosed(1), tmp_path / "bad", templates=tmp_path)
    with pytest.raises(cd.DataError, match="no templates in"):
        cd.write_reports(diagnosed(1), tmp_path / "bad", templates=tmp_path / "good")
    assert not (tmp_path / "bad").exists()


def test_a_summary_lists_who_needs_which_skill(diagnosed, tmp_path):
    diagnosis = diagnosed(45, room=["x", "y", None] * 15, options={"undecided": 0.1})
    cd.write_summaries(diagnosis, tmp_path, by="room")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["none.html", "x.html", "y.html"]
    members = diagnosis.status[(diagnosis.scores.room == "x").to_numpy()]
    source = (tmp_path / "x.html").read_text("utf-8")
    assert set(re.findall(r"sim\d+", source)) == set(members.index)
    needs = dict(re.findall(r"(?s)<h3>(.*?)</h3>(.*?)</section>", source))
    for skill, words in diagnosis.descriptors.skills.items():
        expected = members.index[members[skill] == "practise"].tolist()
        assert re.findall(r"sim\d+", needs[words.label]) == expected
        assert f"To practise: {len(expected)}<" in needs[words.label]
    sizes = [len(re.findall(r"sim\d+", need)) for need in needs.values()]
    assert sizes == sorted(sizes, reverse=True)


def test_classes_whose_names_run_together_keep_their_own_pages(diagnosed, tmp_path):
    cd.write_summaries(diagnosed(2, school=["a-b", "a"], room=["c", "b-c"]), tmp_path, by=["school", "room"])
    assert len(list(tmp_path.iterdir())) == 2
    with pytest.raises(cd.DataError, match="Did you mean 'room'"):
        cd.write_summaries(diagnosed(2, room="x"), tmp_path / "other", by="rom")


def test_carried_columns_stay_off_a_page_unless_asked_for(diagnosed, tmp_path):
    diagnosis = diagnosed(1, ethnicity="secret", school="North")
    cd.write_reports(diagnosis, tmp_path / "plain")
    cd.write_reports(diagnosis, tmp_path / "school", details=["school"])
    plain, school = ((tmp_path / out / "sim0001.html").read_text("utf-8") for out in ("plain", "school"))
    assert "secret" not in plain + school
    assert "North" in school
