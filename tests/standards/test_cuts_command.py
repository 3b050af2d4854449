import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cogdiag as cd
from cogdiag.cli import main


@pytest.fixture
def responses():
    return cd.example(600).responses.iloc[:, :12]


@pytest.fixture
def cuts(ratings, responses, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds ratings.csv and responses.csv, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    ratings.to_csv("ratings.csv", index=False)
    responses.to_csv("responses.csv")

    def run(line, status=0):
        code, printed = main(["cuts", *line.split()]), capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else printed.out

    return run


def written(name):
    return pd.read_csv(f"out/{name}.csv", index_col=0)


def written_levels():
    return msgspec.json.decode(Path("out/levels.json").read_bytes(), type=cd.Levels)


def test_the_command_gives_what_the_functions_give(cuts, ratings, responses):
    printed = cuts(
        "ratings.csv --scale 100 --responses responses.csv --shift-se -1 --levels C B A --out out", 2
    )
    assert "no rated level 'B'" in printed
    printed = cuts("ratings.csv --scale 100 --responses responses.csv --shift-se -1 --feedback --out out")
    panel = cd.angoff(ratings, scale=100, shift_se=-1, p_values=responses.mean())
    classification = cd.livingston_lewis(responses, panel.levels)
    for result in panel, panel.screen(), panel.feedback(), classification:
        assert str(result) in printed
    assert written_levels() == panel.levels
    assert_allclose(written("cuts"), panel.cuts)
    assert_allclose(written("impact"), panel.impact(responses))
    assert_allclose(written("classification_levels"), classification.levels)


def test_flagged_panelists_go_only_on_request(cuts, ratings):
    noise = 5 * np.random.default_rng(0).integers(4, 17, len(ratings))
    ratings["rating"] = ratings["rating"].mask(ratings["panelist"] == "P4", noise)
    ratings.to_csv("ratings.csv", index=False)
    assert "--remove-flagged" in cuts("ratings.csv --scale 100 --out out")
    assert written("cuts")["panelists"].tolist() == [6, 6]
    assert "Dropped: P4." in cuts("ratings.csv --scale 100 --out out --remove-flagged")
    assert_allclose(written("cuts")["raw"], written("screening_cuts")["raw_after"])


def test_a_panel_too_small_to_screen_still_gets_its_cuts(cuts):
    Path("wide.csv").write_bytes("Judge,a,b,c\nJosé,yes,no,yes\nZoë,yes,yes,no\n".encode("cp1252"))
    assert "not screened" in cuts("wide.csv --method yes-no --encoding cp1252 --out out")
    assert written_levels().cuts == (2,)
    assert "Zoë" in written("feedback_panelists").index


def test_a_frequency_table_with_a_given_reliability(cuts, responses):
    counts = responses.sum(axis=1).value_counts()
    counts.rename_axis("score").to_csv("scores.csv")
    line = "ratings.csv --scale 100 --scores scores.csv"
    assert "add --reliability" in cuts(line)
    cuts(f"{line} --reliability 0.8 --classification hanson-brennan --out out")
    expected = cd.hanson_brennan(counts, written_levels(), reliability=0.8)
    assert_allclose(written("classification_overall")["overall"], expected.overall)


def test_totals_on_part_of_the_form_get_no_level_in_silence(cuts):
    Path("scores.csv").write_text("id,answered,total\na,12,11\nb,5,3\nc,0,0\n")
    line = "ratings.csv --scale 100 --scores scores.csv --out out"
    assert "'answered' holds '5'" in cuts(line, 2)
    for blanks, counts in ("not_given", [0, 0, 1]), ("wrong", [1, 0, 1]):
        cuts(f"{line} --blanks {blanks}")
        assert written("impact")["count"].tolist() == counts


def test_extended_ratings_take_their_maxima_from_a_file(cuts):
    Path("wide.csv").write_text("panelist,essay,gap\nA,3,1\nB,2,0.5\n")
    Path("items.csv").write_text("item,maximum,weight\ngap,1,2\nessay,5,1\n")
    cuts("wide.csv --method extended --items items.csv --out out")
    assert (written_levels().cuts, written_levels().score_range) == ((4,), (0, 7))


def test_a_spreadsheet_export_gives_the_same_cuts(cuts, ratings):
    table = ratings.assign(rating=ratings["rating"] / 100).to_csv(index=False, sep=";", decimal=",")
    Path("export.csv").write_text(f"Reading panel;;;;\n;;;;\n{table};;;;\n", encoding="utf-16")
    cuts("export.csv --scale 1 --out out")
    assert_allclose(written("cuts"), cd.angoff(ratings, scale=100).cuts)


def test_levels_are_saved_with_a_model_of_their_own_form_only(cuts, responses):
    example = cd.example(10)
    cd.fit(responses, example.q[:12], "dina").model.save("own.json")
    cd.fit(responses, example.q[:11], "dina").model.save("other.json")
    assert "own form only" in cuts("ratings.csv --scale 100 --model other.json --out out", 2)
    assert not Path("out").exists()
    cuts("ratings.csv --scale 100 --model own.json --out out")
    saved = msgspec.json.decode(Path("out/model_with_levels.json").read_bytes())
    assert msgspec.convert(saved["levels"], cd.Levels) == written_levels()


def test_bookmarks(cuts):
    Path("pages.csv").write_text("panelist,page\nA,2\nB,2\nC,3\n")
    Path("items.csv").write_text("item,b\nx,1\ny,0\nz,-1\n")
    cuts("pages.csv --method bookmark --items items.csv --rp 0.5 --rounding none --out out")
    assert written_levels().cuts == pytest.approx((1.5,))
    assert written("booklet")["item"].tolist() == ["z", "y", "x"]


def test_profile_judgements(cuts):
    model = cd.example(10).model
    model.save("model.json")
    profiles = model.profile_proportions.index
    table = pd.DataFrame(
        {"panelist": "A", "profile": profiles, "level": np.where(profiles.str.count("1") > 2, "pass", "fail")}
    )
    table.to_csv("profiles.csv", index=False)
    cuts("profiles.csv --method profiles --model model.json --out out")
    assert written_levels() == cd.profile_cuts(table, model).levels


def test_other_files_are_neither_replaced_nor_left_to_mislead(cuts):
    Path("panelists.csv").write_text("a roster")
    assert "panelists.csv from other work" in cuts("ratings.csv --scale 100 --out .", 2)
    assert Path("panelists.csv").read_text() == "a roster"
    cuts("ratings.csv --scale 100 --responses responses.csv --out out")
    assert "impact.csv" in cuts("ratings.csv --scale 100 --shift 1 --out out", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give the scale"),
        ("--scale 10", "In ratings.csv, row 2 (1, high, P1, I1,"),
        ("--scale 100 --rp 0.5", "--rp does not apply"),
        ("--method bookmark", "needs --items"),
        ("--scale 100 --reliability 0.8", "need --responses or --scores"),
        ("--scale 100 --responses responses.csv --reliability 1.2", "reliability is 1.2"),
        ("--scale 100 --responses ratings.csv", "own form only"),
    ],
)
def test_bad_input_gives_a_message_and_no_files(cuts, options, message):
    assert message in cuts(f"ratings.csv {options} --out out", 2)
    assert not Path("out").exists()


def test_standard_setting_does_not_load_scipy_stats():
    code = "import sys, cogdiag as cd; cd.angoff, cd.livingston_lewis; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_responses_come_with_weights_and_codes(cuts, ratings, responses):
    weights = 1 + responses.sum(axis=1)
    responses.replace({0: 8}).assign(w=weights).to_csv("coded.csv")
    cuts("ratings.csv --scale 100 --responses coded.csv --omitted 8 --weights w --out out")
    assert_allclose(written("impact"), cd.angoff(ratings, scale=100).impact(responses, weights=weights))
