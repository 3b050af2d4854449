"""Files of every format version still load, and give the scores that are stored beside them.

All their data are simulated. Once a version is released, its folder never changes.
"""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec import inspect

import cogdiag as cd
from cogdiag.feedback.descriptors import Descriptors
from cogdiag.model import file as model_file
from cogdiag.study import settings

HERE = Path(__file__).parent


def stored(pattern):
    return pytest.mark.parametrize(
        "path", sorted(HERE.glob(pattern)), ids=lambda path: path.relative_to(HERE).as_posix()
    )


def content(path):
    return {".json": json, ".toml": tomllib}[path.suffix].loads(path.read_text("utf-8"))


def table(path):
    return pd.read_csv(path, index_col="id", dtype={"profile": str})


def assert_same_scores(path, expected, tolerance):
    pd.testing.assert_frame_equal(table(path)[expected.columns], expected, rtol=0, atol=tolerance)


def answers_and_scores(path):
    both = table(path.with_suffix(".csv"))
    first = both.columns.get_loc("profile")
    return both.iloc[:, :first], both.iloc[:, first:]


@stored("model-*/*.json")
def test_a_model_gives_its_stored_scores(path, tmp_path):
    answers, expected = answers_and_scores(path)
    model = cd.load(path)
    scores = model.score(answers, **{"blanks": "wrong"} if model.levels else {})
    cd.write_table(scores, tmp_path / "scores.csv")
    assert_same_scores(tmp_path / "scores.csv", expected, 1e-11)


@stored("model-1/*.json")
def test_the_stored_scores_follow_from_the_file_by_bayes_rule(path):
    model, (answers, expected) = content(path), answers_and_scores(path)
    joint = pd.DataFrame(model["profile_proportions"], index=answers.index)
    for item in model["items"]:
        score, step = answers[item["name"]], item.get("step", 1)
        for profile in joint:
            marks = dict(zip(model["skills"], profile, strict=True))
            right = item["probabilities"]["".join(marks[skill] for skill in item["skills"])]
            joint[profile] *= np.select([score >= step, score == step - 1], [right, 1 - right], 1)
    for k, skill in enumerate(model["skills"]):
        mastery = joint.loc[:, joint.columns.str[k] == "1"].sum(axis=1) / joint.sum(axis=1)
        np.testing.assert_allclose(expected[f"p_{skill}"], mastery, atol=1e-11)


@stored(f"model-{model_file.VERSION}/*.json")
def test_a_model_of_this_version_is_saved_as_it_was_read(path, tmp_path):
    cd.load(path).save(tmp_path / "again.json")
    again, before = content(tmp_path / "again.json"), content(path)
    del before["written_by"]
    assert {key: again[key] for key in before} == before


@stored("study-*/*.scores.csv")
def test_a_study_gives_its_stored_scores(path, tmp_path):
    cd.run_study(path.with_name(path.name.replace(".scores.csv", ".toml")), tmp_path / "out")
    # A study fits its model again, and a fit stops within a tolerance of the optimum.
    assert_same_scores(tmp_path / "out" / "scores.csv", table(path), 0.01)


@stored("study-*/results")
def test_the_results_of_a_study_still_serve_new_examinees(path, tmp_path):
    cd.report_examinees(path, path.with_name("wide.csv"), tmp_path / "out")
    expected = table(path.with_name("angoff.scores.csv"))
    assert_same_scores(tmp_path / "out" / "scores.csv", expected, 1e-4)
    assert "You carry well." in (tmp_path / "out" / "feedback.csv").read_text("utf-8")


def unused(kind, values, place=""):
    """The keys that a type allows and none of the values has."""
    match kind:
        case inspect.UnionType():
            for option in kind.types:
                yield from unused(option, values, place)
        case inspect.ListType():
            entries = [entry for value in values if isinstance(value, list) for entry in value]
            yield from unused(kind.item_type, entries, place)
        case inspect.DictType():
            entries = [entry for value in values if isinstance(value, dict) for entry in value.values()]
            yield from unused(kind.value_type, entries, place)
        case inspect.StructType():
            tables = [value for value in values if value.get(kind.tag_field) == kind.tag]
            for field in kind.fields:
                if given := [entry[field.name] for entry in tables if field.name in entry]:
                    yield from unused(field.type, given, f"{place}{field.name}.")
                else:
                    yield place + field.name


@pytest.mark.parametrize(
    ("pattern", "struct"),
    [
        (f"model-{model_file.VERSION}/*.json", model_file._File),
        (f"study-{settings.FORMAT}/*.toml", settings.Settings),
        (f"study-{settings.FORMAT}/descriptors.toml", Descriptors),
    ],
)
def test_the_stored_files_use_every_key_of_this_version(pattern, struct):
    assert list(unused(inspect.type_info(struct), [content(path) for path in HERE.glob(pattern)])) == []


def test_every_version_has_stored_files():
    models = {content(path)["version"] for path in HERE.glob("model-*/*.json")}
    studies = {content(path).get("format") for path in HERE.glob("study-*/*.toml")} - {None}
    assert models == set(range(1, model_file.VERSION + 1))
    assert studies == set(range(1, settings.FORMAT + 1))
