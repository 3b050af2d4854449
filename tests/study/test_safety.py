"""A run never destroys anything, and leaves its results whole or not at all."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cogdiag as cd
from cogdiag.cli import main
from cogdiag.report.folders import publishing


def snapshot(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def test_a_second_run_shelves_the_first_and_leaves_a_users_files(study, tmp_path):
    out = cd.run_study(study("[reports]")).out
    first = snapshot(out)
    (out / "notes.txt").write_text("mine")
    cd.run_study(study())
    assert snapshot(out / "earlier" / "1") == first
    assert (out / "notes.txt").read_text() == "mine"
    assert not (out / "reports").exists()


@pytest.mark.parametrize("name", ["scores.csv", "manifest.json", "tables"])
def test_a_users_file_of_the_same_name_stops_the_run(study, tmp_path, name):
    (out := tmp_path / "results").mkdir()
    (out / name).write_text("mine")
    with pytest.raises(cd.DataError, match=f"already holds {name}"):
        cd.run_study(study())
    assert snapshot(out) == {name: b"mine"}


def test_a_run_that_fails_at_the_end_changes_nothing(study, tmp_path):
    out = cd.run_study(study()).out
    before = snapshot(out)
    (tmp_path / "examinee.html").write_text("{{ page.id if page.id < 'sim0200' else oops }}")
    with pytest.raises(cd.DataError, match="oops"):
        cd.run_study(study("[reports]", 'templates = "."'))
    assert snapshot(out) == before


def test_a_move_that_fails_is_undone(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    rename = Path.rename

    def full_disk(source, target):
        if target.name == "b":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", full_disk)
    with pytest.raises(cd.DataError, match="No space"), publishing(tmp_path, ["a"]) as folder:
        for name in "ab":
            (folder / name).write_text("new")
    assert snapshot(tmp_path) == {"a": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_run_leaves_no_output_and_its_scratch_is_cleared(tmp_path, name):
    script = f"""
import signal, sys
from cogdiag.cli.run import working
from cogdiag.report.folders import publishing
with working(""), publishing(sys.argv[1]) as folder:
    (folder / "scores.csv").write_text("half")
    signal.raise_signal(signal.{name})
"""
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "out"], capture_output=True)
    assert ended.returncode == -(signal.SIGKILL if name == "SIGKILL" else signal.SIGINT)
    assert [entry.name[:19] for entry in tmp_path.iterdir()] == [".cogdiag-unfinished"] * (name == "SIGKILL")
    with publishing(tmp_path / "out") as folder:
        (folder / "scores.csv").write_text("whole")
    assert snapshot(tmp_path) == {"out/scores.csv": b"whole"}


def test_init_never_overwrites_and_can_add_the_templates(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    (tmp_path / "study.toml").write_text("mine")
    before = snapshot(tmp_path)
    assert main(["init", str(tmp_path)]) == 2
    assert "study.toml" in capsys.readouterr().err
    assert snapshot(tmp_path) == before
    assert main(["init", str(tmp_path), "--templates"]) == 0
    assert {name.partition("/")[0] for name in snapshot(tmp_path).keys() - before.keys()} == {"templates"}
