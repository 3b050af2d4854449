import pandas as pd

import cogdiag as cd
from cogdiag.cli import main


def test_the_demo_does_the_whole_job_and_can_be_run_again(tmp_path, capsys):
    for _ in range(2):
        assert main(["demo", "--out", str(tmp_path)]) == 0
    assert "simulated" in capsys.readouterr().out
    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"profile": str})
    assert (
        scores.profile.tolist()
        == cd.load(tmp_path / "model.json").score(tmp_path / "responses.csv").profile.tolist()
    )


def test_the_demo_leaves_a_users_file_alone(tmp_path, capsys):
    (tmp_path / "responses.csv").write_text("mine")
    assert main(["demo", "--out", str(tmp_path)]) == 2
    assert "responses.csv" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
