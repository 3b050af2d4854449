"""The manual's examples run as they stand, its reference is current, and its links resolve.

A page's examples run in order, with `cd` imported, in a folder that holds what `cogdiag init` writes.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import cogdiag as cd
from cogdiag.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PUBLIC_DATA = re.compile(r"\b(ecpe|fraction)/")
GENERATOR = runpy.run_path(ROOT / "docs" / "make_reference.py")


def examples(page):
    """Whole programs, which start with their file name, and the cluster's examples have their own tests."""
    blocks = [] if page.name == "dask.md" else FENCED.findall(page.read_text(encoding="utf-8"))
    return [
        (language, code)
        for language, code in blocks
        if (language == "python" and not re.match(r"# \w+\.py\n", code))
        or (language == "sh" and commands(code))
    ]


def commands(script):
    lines = re.split(r"\n|&&", script.replace("\\\n", " "))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.strip().startswith("cogdiag ")]


def cases(public):
    """By page: the examples that need public data, or those that do not."""
    for page in PAGES:
        if blocks := [block for block in examples(page) if bool(PUBLIC_DATA.search(block[1])) == public]:
            yield pytest.param(blocks, id=page.name)


def run(blocks):
    names = {"cd": cd}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            for arguments in commands(code):
                assert main(arguments) == 0, arguments


@pytest.mark.parametrize("blocks", list(cases(public=False)))
def test_examples_run(blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(cd.init_study(tmp_path).parent)
    run(blocks)


@pytest.mark.parametrize("blocks", list(cases(public=True)))
def test_examples_on_public_data_run(blocks, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(shared / "data", tmp_path / "data"))
    run(blocks)


def test_the_reference_is_current():
    current = GENERATOR["PAGE"].read_text(encoding="utf-8") == GENERATOR["reference"]()
    assert current, "A docstring has changed. Run: python docs/make_reference.py"


def test_every_public_name_has_a_docstring():
    # A dataclass without one is given its signature.
    docs = {name: thing.__doc__ or f"{name}(" for name, thing in GENERATOR["public_objects"]().items()}
    assert [name for name, doc in docs.items() if doc.startswith(f"{name}(")] == []


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link or image."""
    text = FENCED.sub("", page.read_text(encoding="utf-8"))
    for target in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', text):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def test_every_relative_link_resolves():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert set(pages) - {file for file, _ in links(readme)} == set()
