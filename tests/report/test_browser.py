"""The pages in a real browser, at the widths of a phone and of a desktop."""

import shutil

import pytest

import cogdiag as cd
from cogdiag.study.starter import EXAMPLE

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")

NAME = "<img src=x onerror=alert(1)>" + "W" * 40


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def pages(diagnosed, technical, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    kinds = {
        "english": diagnosed(name=NAME),
        "chinese": diagnosed(descriptors=EXAMPLE / "descriptors.zh.toml"),
        "relative": diagnosed(options={"view": "relative"}),
        "arabic": diagnosed(descriptors={"language": "ar", "wording": {"title": "تقرير"}}),
    }
    for kind, diagnosis in kinds.items():
        cd.write_reports(diagnosis, folder / kind)
    cd.write_summaries(kinds["english"], folder / "class")
    others = {"class": folder / "class" / "all.html", "technical": technical[1]}
    return {kind: folder / kind / "sim0002.html" for kind in kinds} | others


@pytest.mark.parametrize("width", [340, 1280])
def test_pages_fit_the_screen_and_ask_for_nothing(browser, pages, width):
    tab, requests, complaints = (
        browser.new_page(viewport={"width": width, "height": 800}, offline=True),
        [],
        [],
    )
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    for kind, path in pages.items():
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, kind
        drawn = tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert drawn == [True] * (8 if kind == "technical" else 0)
        assert tab.evaluate("getComputedStyle(document.body).direction") == (
            "rtl" if kind == "arabic" else "ltr"
        )
    assert [url for url in requests if not url.startswith("data:")] == [
        path.as_uri() for path in pages.values()
    ]
    assert complaints == []


def test_a_report_shows_its_name_as_text_and_prints_on_one_page(browser, pages):
    tab = browser.new_page()
    tab.goto(pages["english"].as_uri())
    assert tab.inner_text("h1") == NAME
    assert tab.inner_text("[aria-current]") == "Beginning"
    assert b"/Count 1\n" in tab.pdf(format="A4")
