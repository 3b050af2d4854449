"""Scoring inside other programs. The recipes are run as docs/production.md prints them."""

import json
import multiprocessing
import pickle
import re
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
import oracle
from sequential import simulated

MODEL, _, SCORES = simulated(40)


@given(st.integers(0, 99), st.sampled_from(["eap", "map", "mle"]), st.sampled_from("bhifd"), st.floats(0, 1))
def test_arrays_hold_what_the_table_does(seed, rule, kind, gaps):
    x = np.where(np.random.default_rng(seed).random(SCORES.shape) < gaps, 9, SCORES).astype(kind)
    table, scores = MODEL.score(x, rule=rule, missing=9), MODEL.score_array(x, rule=rule, missing=9)
    skills = table[list(MODEL.skills)]
    assert np.array_equal(scores.probabilities, table.filter(like="p_"), equal_nan=True)
    assert np.array_equal(scores.mastered, skills.fillna(False).astype(bool))
    assert np.array_equal(scores.decided, skills.notna())
    for name in ("profile_probability", "answered", "total"):
        assert np.array_equal(getattr(scores, name), table[name], equal_nan=True)


def test_one_examinee_may_be_a_list_with_gaps():
    model = oracle.random_model(oracle.random_q(4, 2))
    expected = oracle.posterior(model, [[1, np.nan, 0, 1]])[1] @ oracle.skills_of(model)
    masked = np.ma.masked_equal([1, 5, 0, 1], 5)
    for row in ([1, None, 0, 1], (True, np.nan, False, True), masked, np.array(["1", "", "0", "1"])):
        assert model.score_array(row).probabilities == pytest.approx(expected)
    assert model.score_array(np.empty((0, 4))).mastered.shape == (0, 2)


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        ([2] + [0] * 11, {}, "'I1' holds 2"),
        (["yes"] + [0] * 11, {}, "'I1' holds 'yes'"),
        ([0] * 11, {}, "has 12 items"),
        ([[0] * 12, [0]], {}, "differ in length"),
        ([0] * 12, {"missing": 3}, "score on item 'I8'"),
        ([0] * 12, {"threshold": 1.0}, "between 0 and 1"),
        (SCORES, {}, "matches items by name"),
    ],
)
def test_bad_input_is_explained(responses, options, message):
    with pytest.raises(cd.DataError, match=message):
        MODEL.score_array(responses, **options)


def test_no_pandas_runs_while_arrays_are_scored():
    x, files = SCORES.to_numpy(), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        MODEL.score_array(x, missing=[9], threshold=0.6)
    finally:
        sys.setprofile(None)
    assert {Path(file).name for file in files} >= {"embedding.py"}
    assert not [file for file in files if "pandas" in file]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "workers", ["threads", *{"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}]
)
def test_workers_share_one_model(workers):
    model = simulated(0).model
    x = cd.simulate(model, 60_000).to_numpy()
    expected = MODEL.score_array(x, threads=2).probabilities
    make = ThreadPoolExecutor if workers == "threads" else multiprocessing.get_context(workers).Pool
    with make(2) as pool:
        parts = list(pool.map(partial(model.score_array, threads=2), np.split(x, 6)))
    assert np.array_equal(np.vstack([part.probabilities for part in parts]), expected)


@pytest.mark.parametrize("rule", ["eap", "map", "mle"])
def test_a_result_does_not_depend_on_who_else_is_in_the_call(rule):
    x = cd.simulate(MODEL, 30_000).to_numpy(float, copy=True)
    x[:10_000, :5] = np.nan
    x[20_000:][np.random.default_rng(0).random(x[20_000:].shape) < 0.2] = np.nan
    together = MODEL.score_array(x, rule=rule)
    for row in range(0, len(x), 301):
        for alone, column in zip(MODEL.score_array(x[row], rule=rule), together, strict=True):
            assert np.array_equal(alone[0], column[row], equal_nan=True)


def test_a_model_cannot_be_changed_even_after_a_pickle():
    before = MODEL.score_array(SCORES.to_numpy()).probabilities.copy()
    for model in (MODEL, pickle.loads(pickle.dumps(MODEL))):
        with pytest.raises(FrozenInstanceError):
            model.success = model.success / 2
        for numbers in (model.success, model.proportions, model.specification.profiles):
            with pytest.raises(ValueError, match="read-only"):
                numbers[0] = 0
        model.score_array(SCORES.to_numpy()).probabilities[:] = 0
        assert np.array_equal(model.score_array(SCORES.to_numpy()).probabilities, before)


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")
    page = (Path(__file__).parents[2] / "docs" / "production.md").read_text(encoding="utf-8")

    def run(name):
        Path(name).write_text(re.search(f"```python\n(# {name}.*?)```", page, re.DOTALL)[1])
        return runpy.run_path(name, run_name="__main__")

    return run


def test_the_web_service_recipe(recipe):
    client = recipe("service.py")["app"].test_client()
    answers = SCORES.iloc[0].to_dict()
    del answers["I3"]
    reply = json.loads(client.post("/score", json=answers).text)
    expected = MODEL.score(SCORES[:1].assign(I3=np.nan)).iloc[0]
    assert reply == {
        skill: {"probability": expected[f"p_{skill}"], "mastered": expected[skill]} for skill in MODEL.skills
    }
    assert client.post("/score", json={}).json["Skill1"] == {"probability": None, "mastered": None}
    for wrong in ({"I1": 2}, {"I1": [1]}, {"I1": 10**400}, {"i1": 1}, [1]):
        assert client.post("/score", json=wrong).status_code == 400


def test_the_batch_recipe(recipe):
    Path("responses").mkdir()
    for school, own in SCORES.assign(school=[*"ab"] * 20).rename_axis("id").groupby("school"):
        own.to_csv(f"responses/{school}.csv")
    recipe("batch.py")
    written = pd.read_parquet("scores.parquet").astype({"id": int}).set_index("id").sort_index()
    assert np.array_equal(written.filter(like="p_"), MODEL.score(SCORES).filter(like="p_"))
    assert written.school.tolist() == [*"ab"] * 20
