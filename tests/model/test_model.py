import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
import oracle

Q = pd.DataFrame({"a": [1, 1], "b": [0, 1]}, index=["x", "y"])
EVEN = dict.fromkeys(oracle.names(2), 0.25)
PROBABILITIES = {"x": {"0": 0.2, "1": 0.8}, "y": {"00": 0.1, "10": 0.3, "01": 0.4, "11": 0.9}}


@pytest.fixture(scope="module")
def mixed(example):
    models = {"I1": "dina", "I5": "rrum", "I6": "lcdm", "I8": ([[1, 0], [1, 1], [1, 1], [1, 2]], "logit")}
    return cd.fit(example.responses, example.q, models).model


def test_a_model_is_frozen(mixed):
    with pytest.raises(dataclasses.FrozenInstanceError):
        mixed.success = None
    with pytest.raises(ValueError, match="read-only"):
        mixed.success[0] = 0
    copy = mixed.item_probabilities
    copy.iloc[0] = 0
    assert mixed.item_probabilities.iloc[0] > 0


def test_a_saved_or_pickled_model_gives_identical_scores(mixed, example, tmp_path):
    scores = mixed.score(example.responses)
    mixed.save(tmp_path / "model.json")
    for twin in (cd.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(mixed))):
        pd.testing.assert_frame_equal(twin.score(example.responses), scores, check_exact=True)
        assert twin.item_parameters().equals(mixed.item_parameters())
    assert "sim0" not in (tmp_path / "model.json").read_text()
    assert len(pickle.dumps(mixed)) < 10_000


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99.*Upgrade"),
        (lambda text: text.replace("cogdiag-model", "other"), "not a cogdiag model"),
        (lambda text: text.replace('"1": 0.8', '"1": 1.8'), "'x'.*1.8"),
        (lambda text: text.replace('"1": 0.8', '"1": "high"'), r"items\[0\].probabilities"),
        (lambda text: text.replace('"name": "y"', '"name": "x"'), "'x' twice"),
        (lambda text: json.dumps(json.loads(text) | {"skills": ["b", "a"]}), "skills of item 'y'"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    path = tmp_path / "model.json"
    cd.Model.from_probabilities(Q, PROBABILITIES, EVEN).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(cd.DataError, match=message):
        cd.load(path)


def test_a_model_is_rebuilt_from_its_own_tables(mixed, example):
    models = dict(zip(mixed.items, mixed.specification.item_models, strict=True))
    twins = [
        cd.Model.from_probabilities(
            example.q, mixed.item_probabilities, mixed.profile_proportions, model=models
        )
    ]
    for kind in ("own", "effects"):
        twins.append(
            cd.Model.from_parameters(
                example.q, mixed.item_parameters(kind), mixed.profile_proportions, model=models
            )
        )
    for twin in twins:
        np.testing.assert_allclose(twin.item_probabilities, mixed.item_probabilities, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "parameters", "expected"),
    [
        ("dina", {"guess": 0.2, "slip": 0.1}, [0.2, 0.2, 0.2, 0.9]),
        ("dino", {"guess": 0.2, "slip": 0.1}, [0.2, 0.9, 0.9, 0.9]),
        ("rrum", {"pi": 0.9, "r_a": 0.5, "r_b": 0.2}, [0.09, 0.18, 0.45, 0.9]),
        ("acdm", {"intercept": 0.1, "a": 0.3, "b": 0.5}, [0.1, 0.4, 0.6, 0.9]),
        ("lcdm", {"intercept": -np.log(3), "a": np.log(3), "b": 0, "a:b": np.log(4)}, [0.25, 0.5, 0.25, 0.8]),
    ],
)
def test_published_parameters_mean_what_they_say(model, parameters, expected):
    built = cd.Model.from_parameters(Q[1:], {"y": parameters}, EVEN, model=model)
    assert built.item_probabilities.tolist() == pytest.approx(expected)
    assert built.item_parameters().set_index("parameter").estimate.to_dict() == pytest.approx(parameters)


@pytest.mark.parametrize(
    ("probabilities", "proportions", "model", "message"),
    [
        ({"x": PROBABILITIES["x"]}, EVEN, "gdina", "item 'y'"),
        (PROBABILITIES | {"x": {"0": 0.2}}, EVEN, "gdina", "'x' needs values for '0', '1'"),
        (PROBABILITIES, EVEN, "dina", "'y' has probabilities up to 0.17 away"),
        (PROBABILITIES, {"00": 0.5, "11": 0.2}, "gdina", "sum to 0.7"),
        (PROBABILITIES, {0: 0.5, 11: 0.5}, "gdina", "must be text of 2 characters"),
    ],
)
def test_bad_published_figures_are_named(probabilities, proportions, model, message):
    with pytest.raises(cd.DataError, match=message):
        cd.Model.from_probabilities(Q, probabilities, proportions, model=model)


def test_simulation_follows_the_model_and_the_seed():
    model = cd.Model.from_probabilities(Q, PROBABILITIES, {"00": 0.1, "10": 0.2, "01": 0.3, "11": 0.4})
    responses, skills = cd.simulate(model, 100_000, seed=3, profiles=True)
    assert responses.equals(cd.simulate(model, 100_000, seed=3))
    assert not responses.equals(cd.simulate(model, 100_000, seed=4))
    assert skills.mean().tolist() == pytest.approx([0.6, 0.7], abs=0.01)
    assert responses.y.groupby([skills.b, skills.a]).mean().tolist() == pytest.approx(
        [0.1, 0.3, 0.4, 0.9], abs=0.015
    )


def test_the_example_has_the_published_q_matrix(example, shared):
    published = pd.read_csv(shared / "reference" / "papers" / "li2016_table3_qmatrix.csv", index_col=0)
    pd.testing.assert_frame_equal(example.q, published)


def test_levels_are_saved_with_the_model_and_assigned_with_the_scores(example, tmp_path):
    levels = cd.Levels(("low", "high"), (11,), (0, 20), example.model.items)
    example.model.with_levels(levels).save(tmp_path / "model.json")
    scores = cd.load(tmp_path / "model.json").score(example.responses)
    assert (scores.level == "high").equals(scores.total >= 11)
    with pytest.raises(cd.DataError, match="own form"):
        example.model.with_levels(cd.Levels(("low", "high"), (1,), (0, 2), ("I1", "other")))
