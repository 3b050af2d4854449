import base64
import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd

import cogdiag as cd
from cogdiag.report.printing import printed


def drawings(source):
    return [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)"', source)]


def test_every_exhibit_has_its_guide_and_the_findings_come_first(technical):
    report, path = technical
    source = path.read_text("utf-8")
    exhibits = [exhibit for chapter in report.chapters for exhibit in chapter.exhibits]
    assert all(exhibit.guide in html.unescape(source) for exhibit in exhibits)
    assert not any("Not available" in note for exhibit in exhibits for note in exhibit.notes)
    assert len(drawings(source)) == 8
    assert source.index("sim-P07. The cuts still include their ratings.") < source.index("Main results")
    assert set(re.findall(r'href="#([^"]+)"', source)) <= set(re.findall(r' id="([^"]+)"', source))


def test_the_page_is_self_contained_and_names_no_examinee(technical):
    source = technical[1].read_text("utf-8")
    assert set(re.findall(r'(?:href|src)="(.)', source)) == {"#", "d"}
    assert not re.search(r"https?:|<script|sim\d{4}", source)


def test_the_printed_figures_are_the_statistics(technical, comparison):
    source = technical[1].read_text("utf-8")
    table = re.search(r'(?s)id="relative_fit".*?</table>', source)[0]
    assert all(f">{bic:,.1f}<" in table for bic in comparison.table.bic)


def test_numbers_are_printed_for_their_kind():
    table = pd.DataFrame({"m2_p": [1e-9, 0.25], "r_with_p": [-0.5, np.nan], "n": [1200.0, 3], "note": ""})
    shown = printed(table, labelled=False)
    assert shown.headings == ["", "M2 p", "r with p", "n"]
    assert shown.rows == [("0", "<0.001", "\N{MINUS SIGN}0.500", "1,200"), ("1", "0.250", "\N{EN DASH}", "3")]


def test_planted_faults_are_found(example):
    responses = example.responses.assign(I4=1 - example.responses.I4, I9=example.responses.I1).astype(float)
    responses.iloc[5] = np.nan
    findings = " ".join(
        finding.text for finding in cd.technical_report(cd.fit(responses, example.q, "acdm")).findings
    )
    assert re.search(r"Item I4: [^.]*miskeyed", findings)
    assert re.search("misses the correlation of [^.]*(I1 with I9|I9 with I1)", findings)
    assert "no answers, who are not scored: 1." in findings


def test_a_tiny_test_with_hostile_names_still_gets_a_report(example, tmp_path):
    names = ["<script>", "$\\bad{$", "词汇"]
    q = pd.DataFrame({"$x^$": [1, 1, 0], "_词<b>": [0, 1, 1]}, index=names)
    responses = example.responses.iloc[:40, :3].set_axis(names, axis=1)
    levels = cd.Levels(["<i>", "$y_$"], [2], (0, 3), names)
    report = cd.technical_report(cd.fit(responses, q), levels=levels, title="<script>")
    report.save(tmp_path / "report.html")
    source = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search("<script|词<b>", source)
    assert "Not available" in source
    texts = {text for svg in drawings(source) for text in ElementTree.fromstring(svg).itertext()}
    assert {*names, *q.columns, *levels.names} <= texts
