import json
import re
import sys
import tomllib

import pandas as pd

import cogdiag as cd
from cogdiag.cli import main
from cogdiag.study.settings import parse_settings


def test_the_demo_does_the_whole_study_without_extras_and_can_be_run_again(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "cogdiag-demo"
    assert main(["demo"]) == 0
    assert main(["demo", "--out", str(out)]) == 0
    assert "simulated" in capsys.readouterr().out
    scores = pd.read_csv(out / "scores.csv", dtype={"profile": str})
    again = cd.load(out / "model.json").score(out / "responses.csv")
    assert (scores.profile.tolist(), scores.level.tolist()) == (again.profile.tolist(), again.level.tolist())
    assert len(list((out / "reports").iterdir())) == len(scores)
    for name in set(json.loads((out / "manifest.json").read_text("utf-8"))["outputs"]) - {"manifest.json"}:
        if (out / name).is_file():
            assert (out / name).read_bytes() == (out / "earlier" / "1" / name).read_bytes()


def test_the_demo_leaves_a_users_file_alone(tmp_path, capsys):
    for name in "responses.csv", "scores.csv":
        (folder := tmp_path / name[0]).mkdir()
        (folder / name).write_text("mine")
        assert main(["demo", "--out", str(folder)]) == 2
        assert name in capsys.readouterr().err
        assert [file.read_text() for file in folder.iterdir()] == ["mine"]


def test_every_option_in_the_comments_of_the_example_exists(tmp_path):
    study = cd.init_study(tmp_path)
    switched_on = re.sub(r"(?m)^# (?!cuts)(\w+ = )", r"\1", study.read_text("utf-8"))
    assert parse_settings(tomllib.loads(switched_on), "study.toml").reports.paper == "us-letter"
    words = re.sub(r"(?m)^# (\w+ = )", r"\1", (tmp_path / "descriptors.toml").read_text("utf-8"))
    assert cd.read_descriptors(tomllib.loads(words) | {"language": "de"}).untranslated == []
