"""A missing extra is named, with a command that installs it."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import cogdiag as cd
from cogdiag.cli import main
from cogdiag.extras import EXTRAS

DECLARED = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]
COMMANDS = {
    "dask": "fit responses.csv qmatrix.csv --scheduler inproc://none --out model.json",
    "pdf": "run study.toml",
    "stats": "fit responses.sav qmatrix.csv --out model.json",
}


@pytest.mark.parametrize("extra", sorted(DECLARED.keys() - {"all", "lint", "test"}))
def test_a_command_names_the_missing_extra_and_writes_nothing(extra, tmp_path, monkeypatch, capsys):
    study = cd.init_study(tmp_path)
    study.write_text(study.read_text("utf-8").replace('format = ["html"]', 'format = ["pdf"]'), "utf-8")
    (tmp_path / "responses.sav").write_bytes(b"$FL2")
    before = set(tmp_path.iterdir())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, EXTRAS[extra][0], None)

    assert main(COMMANDS[extra].split()) == 2
    message = capsys.readouterr().err
    assert f'the extra "{extra}"' in message
    assert f'pip install ".[{extra}]"' in message
    offered = Requirement(message.partition("pip install ")[2].split()[0].strip('"'))
    assert [(each.name, each.extras) for each in map(Requirement, DECLARED[extra])] == [
        (offered.name, offered.extras)
    ]
    assert set(tmp_path.iterdir()) == before


def test_the_extra_all_has_every_feature():
    assert sorted(DECLARED["all"]) == sorted(each for extra in EXTRAS for each in DECLARED[extra])
