import pytest

import cogdiag as cd
from cogdiag.study.starter import EXAMPLE

typst = pytest.importorskip("typst", reason="the extra pdf is not installed")
pypdf = pytest.importorskip("pypdf", reason="pypdf is not installed")


def only_page(path):
    [page] = pypdf.PdfReader(path).pages
    return " ".join(page.extract_text().split())


def test_each_pdf_is_one_page_of_its_own_examinee_and_markup_stays_text(diagnosed, tmp_path):
    names = ['#read("x") *bold* $x$ <a> @b', "Zoë", "Third"]
    diagnosis = diagnosed(3, name=names)
    cd.write_reports(diagnosis, tmp_path, format=["pdf", "html"], threads=2)
    for name, (who, row) in zip(names, diagnosis.scores.iterrows(), strict=True):
        text = only_page(tmp_path / f"{who}.pdf")
        assert [other for other in names if other in text] == [name]
        assert f"{row.total} of 20" in text
        assert text.count("Mastered") == row.profile.count("1")
        assert (tmp_path / f"{who}.html").exists()


def test_a_long_report_is_scaled_to_one_page(diagnosed, example, tmp_path):
    long = "Read a little every day, and talk about it. " * 40
    skills = {skill: dict.fromkeys(["mastered", "practise"], f"{long}END-{skill}") for skill in example.q}
    cd.write_reports(diagnosed(1, descriptors={"skills": skills}), tmp_path, format="pdf", paper="us-letter")
    assert only_page(tmp_path / "sim0001.pdf").count("END-") == 4
    assert pypdf.PdfReader(tmp_path / "sim0001.pdf").pages[0].mediabox.width == 612


def test_chinese_prints_as_text(diagnosed, tmp_path):
    if "Noto Sans CJK SC" not in typst.Fonts().families():
        pytest.skip("Noto Sans CJK is not installed")
    diagnosis = diagnosed(1, descriptors=EXAMPLE / "descriptors.zh.toml", name="考生甲")
    cd.write_reports(diagnosis, tmp_path, format="pdf")
    assert all(words in only_page(tmp_path / "sim0001.pdf") for words in ("考生甲", "你的等级"))


@pytest.mark.parametrize(("name", "font"), [("考生甲", "Noto Sans CJK"), ("ผู้สอบ", "Noto Sans Thai")])
def test_a_missing_font_stops_the_run_and_is_named(diagnosed, tmp_path, monkeypatch, name, font):
    bundled = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda **options: bundled)
    diagnosis, shares = diagnosed(200, name=["Zoë"] * 199 + [name]), []
    with pytest.raises(cd.DataError, match=f"'{name[0]}'.*'sim0200'.*Install {font} "):
        cd.write_reports(diagnosis, tmp_path / "out", format="pdf", progress=shares.append)
    assert shares == []  # It stopped before the first pages.
    assert not list(tmp_path.iterdir())


def test_a_users_typst_template_is_used_and_its_faults_are_shown(diagnosed, tmp_path):
    (template := tmp_path / "examinee.typ").write_text("Mine: #json(bytes(sys.inputs.page)).id")
    cd.write_reports(diagnosed(1), tmp_path / "good", format="pdf", templates=tmp_path)
    assert only_page(tmp_path / "good" / "sim0001.pdf") == "Mine: sim0001"
    template.write_text("#nonsense")
    with pytest.raises(cd.DataError, match="unknown variable: nonsense"):
        cd.write_reports(diagnosed(1), tmp_path / "bad", format="pdf", templates=tmp_path)
