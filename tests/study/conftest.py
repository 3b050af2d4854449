import shutil
from pathlib import Path

import pytest

import cogdiag as cd
from cogdiag.report import technical


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The example's files, cut down to 300 examinees, with the study file of format 1."""
    folder = cd.init_study(tmp_path_factory.mktemp("starter")).parent
    lines = (folder / "responses.csv").read_text().splitlines(keepends=True)
    (folder / "responses.csv").write_text("".join(lines[:301]))
    shutil.copy(Path(__file__).with_name("format_1.toml"), folder / "study.toml")
    return folder


@pytest.fixture(scope="session")
def finished(starter, tmp_path_factory):
    return cd.run_study(starter / "study.toml", tmp_path_factory.mktemp("finished") / "results")


@pytest.fixture
def study(starter, tmp_path, monkeypatch):
    """Gives a function that writes a small study with these further lines. Its figures are not drawn."""
    monkeypatch.setattr(technical, "_shown", lambda exhibits, counts: ())
    shutil.copytree(starter, tmp_path, dirs_exist_ok=True)

    def write(*lines, model='name = "dina"'):
        top = '[data]\nresponses = "responses.csv"\nqmatrix = "qmatrix.csv"'
        (tmp_path / "study.toml").write_text("\n".join([top, *lines, "[model]", model]), "utf-8")
        return tmp_path / "study.toml"

    return write
