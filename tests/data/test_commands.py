"""cogdiag fit, score and check."""

import inspect
import io
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import cogdiag as cd
from cogdiag.cli import main
from cogdiag.cli.reading import Reading


@pytest.fixture(autouse=True)
def folder(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.responses.to_csv("r.csv")
    example.q.to_csv("q.csv")
    example.model.save("m.json")


def run(command):
    return main(command.split())


def written(name="s.csv"):
    return pd.read_csv(name, index_col="id", dtype={"profile": str})


def test_fit_and_score_give_what_the_functions_give(example, capsys):
    assert run("fit r.csv q.csv --model dina --out new.json") == 0
    fit = cd.fit(example.responses, example.q, "dina")
    assert f"Deviance {fit.deviance:.2f}" in capsys.readouterr().out
    assert run("score new.json r.csv --out s.csv") == 0
    expected = fit.model.score(example.responses)
    pd.testing.assert_frame_equal(written().astype(expected.dtypes), expected, rtol=0, atol=5.1e-11)
    said = capsys.readouterr()
    assert said.out == ""
    assert "400 examinees" in said.err and "no blanks" in said.err


def test_the_reading_options_reach_the_reader(example):
    scores = example.responses.head(5)
    raw = scores.map({1: "A", 0: "B"}.get).assign(name="Zoë", room="4b")
    raw.iloc[0, :3] = ["-9", "8", "7"]
    raw.rename_axis("code").to_csv("raw.csv", sep=";", encoding="cp1252")
    pd.DataFrame({"key": "A"}, example.q.index).to_csv("key.csv")
    options = "--key key.csv --missing -9,8 --omitted 7 --carry name --carry room --encoding cp1252"
    assert run(f"score m.json raw.csv {options} --out s.csv") == 0
    assert written().iloc[0][["name", "room", "answered", "total"]].tolist() == [
        "Zoë",
        "4b",
        18,
        scores.iloc[0, 3:].sum(),
    ]


def test_fixed_positions_and_long_data_on_the_command_line(example):
    scores = example.responses.head(4)
    Path("r.dat").write_text("".join(f"{who} {''.join(map(str, row))}\n" for who, row in scores.iterrows()))
    scores.reset_index().melt("id", var_name="task", value_name="mark").to_csv("long.csv", index=False)
    for source in ("r.dat --positions id=1-7,answers=9-28", "long.csv --long task mark"):
        assert run(f"score m.json {source} --out s.csv") == 0
        assert written().profile.to_dict() == example.model.score(scores).profile.to_dict()


def test_the_command_has_every_option_of_the_reader():
    keywords = set(inspect.signature(cd.read_responses).parameters) - {
        "source",
        "q",
        "threads",
        "progress",
        "problems",
    }
    assert {field.name for field in fields(Reading)} == keywords


def test_thresholds_can_differ_by_skill():
    assert run("score m.json r.csv --out s.csv --threshold 0.3 --threshold syntax=0.9") == 0
    scores = written()
    assert scores.syntax.equals(scores.p_syntax > 0.9) and scores.explicit.equals(scores.p_explicit > 0.3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit r.csv q.csv --out q.csv", "one of the input files"),
        ("score m.json r.csv --out ./r.csv", "one of the input files"),
        ("score m.json r.csv --out link.csv", "one of the input files"),
        ("score m.json r.csv --key q.csv --out q.csv", "one of the input files"),
        ("score m.json book.xlsx#Data --out book.xlsx", "one of the input files"),
        ("check r.csv q.csv --out r.csv", "one of the input files"),
        ("fit r.csv q.csv --out absent/m.json", "no folder absent"),
        ("score m.json r.csv --out .", "is a folder"),
        ("score m.json r.csv --out s.json", "End its name"),
        ("score m.json r.csv --out s.csv --threshold high", "as a number"),
        ("score m.json r.csv --out s.csv --threshold syntx=0.6", "Did you mean 'syntax'"),
        ("score m.json r.csv --out s.csv --positions 1-8", "name=first-last"),
        ("score r.csv m.json --out s.csv", "not a cogdiag model"),
        ("fit q.csv r.csv", "Q-matrix"),
        ("fit r.csv q.csv --model dinaa", "dina"),
    ],
)
def test_a_refused_command_says_why_and_touches_no_file(command, message, capsys):
    Path("link.csv").hardlink_to("r.csv")
    Path("book.xlsx").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "Upgrade"),
        (lambda text: text.replace('"0": 0.', '"0": 7.', 1), "damaged"),
        (lambda text: "cos\nmkdir\n(S'ran'\ntR.", "not a cogdiag model"),
    ],
)
def test_a_damaged_or_newer_model_file_is_refused(damage, message, capsys):
    Path("m.json").write_text(damage(Path("m.json").read_text()))
    assert run("score m.json r.csv --out s.csv") == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["m.json", "q.csv", "r.csv"]


def test_check_exits_by_its_verdict_and_can_write_the_problems(example, capsys):
    assert run("check r.csv q.csv") == 0
    assert "No problems" in (out := capsys.readouterr().out) and "alpha" in out
    example.responses.assign(I3=[9, 9] + [1] * 398).to_csv("r.csv")
    assert run("check r.csv q.csv --out problems.csv") == 2
    assert "2 problems" in capsys.readouterr().out
    assert pd.read_csv("problems.csv")[["row", "column"]].to_numpy().tolist() == [[2, "I3"], [3, "I3"]]


@pytest.mark.parametrize(
    ("command", "label"),
    [("score m.json r.csv --out s.csv", "Scoring"), ("fit r.csv q.csv --model dina", "Fitting")],
)
def test_a_terminal_sees_a_progress_bar(command, label, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    assert run(command) == 0
    assert label in terminal.getvalue()


def test_help_imports_no_pandas():
    code = "from cogdiag.cli import main; main(['score', '--help']); assert 'pandas' not in sys.modules"
    paths = f"import sys; sys.path[:] = {sys.path!r}; "
    done = subprocess.run([sys.executable, "-c", paths + code], capture_output=True, check=True)
    assert b"--not-reached" in done.stdout
