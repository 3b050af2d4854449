import hashlib
import json
import shutil
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
from cogdiag.cli import main
from cogdiag.study.settings import parse_settings

CUTS = '[levels]\nnames = ["low", "high"]\ncuts = [11]'


def names_in(folder):
    return sorted(entry.name for entry in folder.iterdir())


def read(path):
    return pd.read_csv(path, index_col=0, dtype={"profile": str})


def test_a_study_gives_what_the_functions_give_one_by_one(finished, starter):
    responses, q = read(starter / "responses.csv"), read(starter / "qmatrix.csv")
    comparison = cd.compare(responses, q, ["gdina", "dina", "acdm"], recommend="bic", seed=3)
    screening = cd.angoff(starter / "ratings.csv", scale=100, levels=finished.model.levels.names).screen()
    assert screening.flagged == ["sim-P07"]
    model = comparison.fits[comparison.recommended].model.with_levels(screening.remove().levels)
    options = {"threshold": {"syntax": 0.6}}
    expected, out = (
        cd.diagnose(model, responses, starter / "descriptors.toml", undecided=0.1, **options),
        finished.out,
    )

    scores = read(out / "scores.csv")
    assert scores.profile.tolist() == expected.scores.profile.tolist()
    assert scores.level.tolist() == expected.scores.level.tolist()
    assert read(out / "feedback.csv").feedback.tolist() == expected.text.tolist()
    pd.testing.assert_frame_equal(cd.load(out / "model.json").score(responses, **options), expected.scores)
    np.testing.assert_allclose(read(out / "tables" / "relative_fit.csv").bic, comparison.table.bic)
    accuracy = cd.livingston_lewis(responses, model.levels).accuracy
    assert read(out / "tables" / "level_reliability.csv").accuracy.item() == pytest.approx(accuracy)
    assert names_in(out / "tables") == sorted(f"{name}.csv" for name in finished.report.tables)
    assert names_in(out / "reports") == [f"{who}.html" for who in responses.index]
    assert len(names_in(out / "summaries")) == responses.groupby(["school", "class"]).ngroups


def test_the_manifest_has_hashes_versions_options_and_seed(finished, starter):
    manifest = json.loads((finished.out / "manifest.json").read_text())
    assert len(manifest["inputs"]) == 5
    for entry in manifest["inputs"].values():
        assert entry["sha256"] == hashlib.sha256((finished.out / entry["path"]).read_bytes()).hexdigest()
    assert (manifest["seed"], manifest["versions"]["cogdiag"]) == (3, cd.__version__)
    assert manifest["options"]["feedback"]["view"] == "mastery"
    assert manifest["outputs"] == names_in(finished.out)


def test_parts_left_out_are_skipped(study, tmp_path):
    assert main(["run", str(study())]) == 0
    out = tmp_path / "results"
    assert names_in(out) == ["manifest.json", "model.json", "scores.csv", "tables", "technical-report.html"]
    assert "level" not in read(out / "scores.csv")
    assert not (out / "tables" / "relative_fit.csv").exists()


def test_fixed_cuts_an_archive_and_parquet(study):
    out = cd.run_study(study(CUTS, "[reports]", "archive = true", "[scoring]", 'format = "parquet"')).out
    scores = pd.read_parquet(out / "scores.parquet")
    assert (scores.level == "high").tolist() == (scores.total >= 11).tolist()
    with zipfile.ZipFile(out / "reports.zip") as archive:
        assert len(archive.namelist()) == 300


def test_design_options_reach_the_fit_and_stay_off_the_pages(study, tmp_path):
    responses = read(tmp_path / "responses.csv").assign(w=np.arange(300) % 3 + 1, region=["R-x", "R-y"] * 150)
    responses.to_csv(tmp_path / "responses.csv")
    options = {"weights": "w", "groups": "region", "hierarchy": [["vocabulary", "syntax"]], "prior": True}
    lines = "\n".join(f"{key} = {json.dumps(value)}" for key, value in options.items())
    result = cd.run_study(study(CUTS, "[reports]", model=f'name = "acdm"\n{lines}'))
    assert result.fit.deviance == cd.fit(responses, tmp_path / "qmatrix.csv", "acdm", **options).deviance
    assert "R-x" not in (result.out / "reports" / "sim0001.html").read_text("utf-8")
    high = np.average(result.diagnosis.scores.total >= 11, weights=responses.w)
    assert result.report.tables["levels"]["share"]["high"] == pytest.approx(high)
    assert ("vocabulary", "syntax") not in result.report.tables["prerequisites"].index


def test_partial_credit_counts_in_points_on_every_page(study, tmp_path):
    responses = read(tmp_path / "responses.csv")
    responses["I4"] += responses.I4 * responses.I7
    responses.to_csv(tmp_path / "responses.csv")
    result = cd.run_study(study("partial_credit = { I4 = 2 }", CUTS, "[feedback]", "[reports]"))
    totals = responses.filter(like="I").sum(axis=1)
    assert (result.diagnosis.scores.level == "high").tolist() == (totals >= 11).tolist()
    page = (result.out / "reports" / "sim0006.html").read_text("utf-8")
    assert f"{totals['sim0006']} of 21" in page
    assert "20 items" in result.report.overview[0]
    again = cd.report_examinees(result.out, tmp_path / "responses.csv", tmp_path / "again", pages=False)
    assert again.text.tolist() == result.diagnosis.text.tolist()


def test_a_survey_gets_replicate_errors_dif_and_drift(study, tmp_path):
    example, rows = cd.example(2000), np.arange(2000)
    responses = example.responses.assign(w=1 + rows % 3, region=np.where(rows % 2, "north", "south"))
    responses["I20"] = responses.I20.mask(rows % 4 == 1, 0)
    responses["I2"] = responses.I2.mask(rows % 3 == 1, 1)
    replicates = pd.DataFrame({f"rep{zone}": responses.w * (rows % 25 != zone) for zone in range(25)})
    responses.join(replicates).to_csv(tmp_path / "responses.csv")
    anchors = cd.fit(cd.example(5000, seed=1).responses, example.q[:12], "acdm").model
    anchors.save(tmp_path / "old.json")
    model = """name = "acdm"
        weights = "w"
        groups = "region"
        anchors = "old.json"
        n_earlier = 5000
        distribution = { kind = "higher_order", slopes = "rasch" }"""
    lines = "[model.replicates]", 'weights = "rep0..rep24"', 'method = "jk1"'
    result = cd.run_study(study(*lines, model=model))
    options = {"weights": "w", "groups": "region", "distribution": cd.HigherOrder(slopes="rasch")}
    fit = cd.fit(responses, example.q, "acdm", anchors=anchors, **options)
    tables = result.report.tables
    np.testing.assert_allclose(tables["prevalence"].se, fit.skills(se=cd.Replicates(replicates, "jk1")).se)
    assert tables["dif"]["unsigned"].idxmax() == "I20"
    assert tables["drift"]["drifted"]["I2"]
    assert "rep0" not in read(result.out / "scores.csv")


def test_extended_ratings_take_their_scale_from_the_test(study, tmp_path):
    responses = read(tmp_path / "responses.csv")
    responses.assign(I4=responses.I4 * 2).to_csv(tmp_path / "responses.csv")
    ratings = pd.DataFrame(0.5, pd.Index(["A", "B"], name="panelist"), responses.filter(like="I").columns)
    ratings.assign(I4=1.5).to_csv(tmp_path / "points.csv")
    lines = "[panel]", 'ratings = "points.csv"', 'method = "extended"'
    levels = cd.run_study(study("partial_credit = { I4 = 2 }", *lines)).model.levels
    assert (levels.cuts, levels.score_range) == ((11,), (0, 21))
    with pytest.raises(cd.DataError, match="runs from 0 to 1"):
        cd.run_study(study("partial_credit = { I4 = 2 }", *lines, "scale = 2"))


@pytest.mark.parametrize("page", ["min-and-he.md", "study.md"])
def test_the_manuals_study_file_is_valid(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    assert parse_settings(tomllib.loads(text.split("```toml")[1].split("```")[0]), page).reports


def test_no_table_names_an_examinee(finished):
    assert not [file for file in (finished.out / "tables").iterdir() if b"sim0" in file.read_bytes()]
    discordant = cd.level_agreement(finished.diagnosis.scores).discordant
    assert read(finished.out / "discordant.csv").index.tolist() == discordant.index.tolist() != []


def test_a_named_model_overrules_the_recommendation_and_that_is_said(study):
    result = cd.run_study(study("[compare]", 'models = ["dina", "acdm"]', model='name = "DINA"'))
    assert result.fit is result.comparison.fits["dina"]
    assert "though acdm is recommended" in repr(result.report.findings)


def test_cuts_from_judgements_of_profiles(study, tmp_path):
    profiles = [f"{number:04b}" for number in range(16)]
    rows = [
        (who, profile, "high" if profile.count("1") > 2 else "low") for who in "AB" for profile in profiles
    ]
    pd.DataFrame(rows, columns=["panelist", "profile", "level"]).to_csv(tmp_path / "judged.csv", index=False)
    result = cd.run_study(study("[panel]", 'ratings = "judged.csv"', 'method = "profiles"'))
    assert result.model.levels == cd.profile_cuts(tmp_path / "judged.csv", result.fit.model).levels


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["[scoring]", "treshold = 0.6"], r"'treshold' under \[scoring\]. Did you mean 'threshold'"),
        (["[report]"], "Did you mean 'reports'"),
        (["undecided = 0.1"], r"It belongs under \[feedback\]"),
        (["[scoring]", 'rule = "eapp"'], "Did you mean 'eap'"),
        (["[reports]", 'archive = "yes"'], "must be true or false"),
        (["[reports]", 'format = ["word"]'], "The choices are html, pdf"),
        (["[panel]", "scale = 100"], r"needs the key 'ratings' under \[panel\]"),
        (["[panel]", 'ratings = "rating.csv"'], r"ratings under \[panel\].*Did you mean 'ratings.csv'"),
        (["[panel]", 'ratings = "ratings.csv"', "rp = 0.5"], "rp under .* does not apply"),
        (["[panel]", 'ratings = "ratings.csv"', CUTS], "Keep one"),
        (["[levels]", "cuts = [11]"], "needs their names"),
        (["[summaries]", 'by = "clas"'], "Did you mean 'class'"),
        ([CUTS, "[feedback]", 'descriptors = "descriptors.toml"'], "level 'low'"),
        (['key = "C:\\data\\key.csv"'], "single quotes"),
    ],
)
def test_a_fault_in_the_study_is_named_and_nothing_is_written(study, tmp_path, capsys, lines, message):
    file = study(*lines)
    before = names_in(tmp_path)
    with pytest.raises(cd.DataError, match=message):
        cd.run_study(file)
    assert names_in(tmp_path) == before


def test_a_newer_format_is_refused_before_its_keys_are(study):
    (file := study("[future]")).write_text("format = 2\n" + file.read_text())
    with pytest.raises(cd.DataError, match="Upgrade cogdiag"):
        cd.run_study(file)


def test_blanks_must_be_declared_before_levels_are_given(study, tmp_path):
    responses = read(tmp_path / "responses.csv")
    responses.assign(I3=responses.I3.mask(responses.index == "sim0002")).to_csv(tmp_path / "responses.csv")
    with pytest.raises(cd.DataError, match=r"'sim0002'.*under \[scoring\]"):
        cd.run_study(study(CUTS))
    result = cd.run_study(study(CUTS, "[scoring]", 'blanks = "not_given"'))
    assert result.diagnosis.scores.level.isna().tolist() == (responses.index == "sim0002").tolist()


def test_new_examinees_get_the_same_pages_from_the_saved_files_alone(finished, starter, tmp_path):
    saved = shutil.copytree(finished.out, tmp_path / "moved" / "saved")
    read(starter / "responses.csv")[7:9].to_csv(new := tmp_path / "new.csv")
    out = tmp_path / "new"
    assert main(["report", str(saved), str(new), "--out", str(out)]) == 0
    assert names_in(out / "reports") == ["sim0008.html", "sim0009.html"]
    for page in (out / "reports").iterdir():
        assert page.read_bytes() == (saved / "reports" / page.name).read_bytes()
    pd.testing.assert_frame_equal(read(out / "feedback.csv"), read(saved / "feedback.csv")[7:9])
    with pytest.raises(cd.DataError, match="is an input"):
        cd.report_examinees(saved, new, saved)


def test_new_examinees_may_come_with_other_columns_and_another_language(finished, starter, tmp_path):
    read(starter / "responses.csv")[:2].drop(columns=["school", "class"]).to_csv(new := tmp_path / "new.csv")
    chinese = ["--descriptors", str(starter / "descriptors.zh.toml")]
    for number, saved in enumerate([finished.out, finished.out / "model.json"]):
        out = tmp_path / str(number)
        assert main(["report", str(saved), str(new), "--out", str(out), "--carry", "", *chinese]) == 0
        assert read(out / "feedback.csv").feedback.str.startswith("你的等级").all()


def test_a_saved_model_is_evaluated_and_not_fitted_again(study, finished):
    file = study(model=f"saved = {json.dumps(str(finished.out / 'model.json'))}")
    file.write_text(file.read_text().replace('qmatrix = "qmatrix.csv"', ""))
    result = cd.run_study(file)
    np.testing.assert_array_equal(result.model.success, finished.model.success)
    assert result.model.levels == finished.model.levels


def test_the_ecpe_study_with_its_simulated_panel(shared, study, tmp_path):
    data, panel = shared / "data" / "ecpe", shared / "reference" / "standard-setting" / "angoff"
    for file in data / "responses.csv", data / "qmatrix.csv", panel / "ecpe_panel.csv":
        shutil.copyfile(file, tmp_path / file.name)
    lines = "[panel]", 'ratings = "ecpe_panel.csv"', "scale = 1", "remove_flagged = true"
    result = cd.run_study(study(*lines, model="monotone = false"))
    reference = json.loads((shared / "reference" / "cdm" / "ecpe.json").read_text())["fits"]["gdina"]
    assert result.fit.deviance == pytest.approx(reference["deviance_best"], abs=0.05)
    assert "Erratic panelists: P07, P13. The cuts leave them out." in repr(result.report.findings)
    assert "lexical may be a prerequisite of morphosyntactic" in repr(result.report.findings)
