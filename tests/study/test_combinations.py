"""Every pair of design options, through the study file and through the command."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
from cogdiag.cli import main

PROFILES = ["0000", "1000", "1100", "1010", "1110", "1101", "1111"]
# For each choice, its alternatives: the keywords of `fit`, and the options of the command.
CHOICES = {
    "weights": [({}, ""), ({"weights": "w"}, "--weights w")],
    "groups": [({}, ""), ({"groups": "region"}, "--groups region")],
    "profiles": [
        ({}, ""),
        ({"hierarchy": [["vocabulary", "syntax"]]}, "--hierarchy vocabulary:syntax"),
        ({"profiles": PROFILES}, f"--profiles {','.join(PROFILES)}"),
    ],
    "distribution": [
        ({"distribution": name}, f"--distribution {name}")
        for name in ("saturated", "independent", "loglinear", "higher_order")
    ],
    "model": [({"model": name}, f"--model {name}") for name in ("gdina", "rrum", "nida")],
    "anchors": [({}, ""), ({"anchors": "old.json"}, "--anchors old.json")],
    "interchangeable": [({}, ""), ({"interchangeable": [["I20", "twin"]]}, "--interchangeable I20,twin")],
    "prior": [({}, ""), ({"prior": True}, "--prior")],
    "monotone": [({}, ""), ({"monotone": False}, "--no-monotone")],
    "partial credit": [({}, ""), ({"partial_credit": {"I14": 2}}, "--partial-credit I14=2")],
    "replicates": [({}, ""), ({"replicates": True}, "--replicates rep0..rep5 --replicate-method jk1")],
}


def covering_designs():
    """A few designs among which any two alternatives meet."""
    random, designs = np.random.default_rng(0), []
    candidates = random.integers([len(own) for own in CHOICES.values()], size=(1000, len(CHOICES))).tolist()
    pairs = [set(combinations(enumerate(design), 2)) for design in candidates]
    unmet = set().union(*pairs)
    while unmet:
        best = np.argmax([len(own & unmet) for own in pairs])
        designs.append(candidates[best])
        unmet -= pairs[best]
    return designs


@pytest.mark.parametrize("design", covering_designs(), ids=lambda design: "".join(map(str, design)))
def test_a_study_and_the_command_give_the_fit_of_the_function(design, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = [own[place] for own, place in zip(CHOICES.values(), design, strict=True)]
    options = {key: value for keywords, _ in chosen for key, value in keywords.items()} | {"starts": 2}
    example, rows = cd.example(900), np.arange(900)
    q = pd.concat([example.q, example.q.loc[["I20"]].set_axis(["twin"])]).rename_axis("item")
    q.to_csv("qmatrix.csv")
    responses = example.responses.assign(w=1 + rows % 3, region=np.where(rows % 2, "north", "south"))
    responses["twin"] = responses.I20.mask(rows % 3 == 0, responses.I19)
    responses["I14"] += responses.I14 * responses.I7 * ("partial_credit" in options)
    factors = rows[:, None] // 150 != np.arange(6)
    weights = responses.w.to_numpy()[:, None] ** ("weights" in options) * factors
    responses.join(pd.DataFrame(weights, responses.index).add_prefix("rep")).to_csv("responses.csv")
    cd.fit(cd.example(3000, seed=1).responses, example.q[:8], "acdm").model.save("old.json")

    se = cd.Replicates(weights, "jk1") if options.pop("replicates", False) else "opg_complete"
    fit = cd.fit(responses, q, **options)
    errors = fit.skills(se=se).se

    lines = [f"partial_credit = {{ I14 = {top} }}" for top in options.pop("partial_credit", {}).values()]
    if isinstance(se, cd.Replicates):
        lines += ["[model.replicates]", 'weights = "rep0..rep5"', 'method = "jk1"']
    options["name"] = options.pop("model")
    model = "\n".join(f"{key} = {json.dumps(value)}" for key, value in options.items())
    lines += ["[compare]", 'models = ["gdina", "dina"]', "[levels]", 'names = ["low", "high"]', "cuts = [11]"]
    result = cd.run_study(study(*lines, "[feedback]", model=model))
    assert result.fit.deviance == pytest.approx(fit.deviance, abs=1e-3)
    np.testing.assert_allclose(result.report.tables["prevalence"].se, errors, rtol=0.02)

    words = " ".join(words for _, words in chosen).split()
    command = "fit responses.csv qmatrix.csv --out model.json --prevalences skills.csv --starts 2"
    assert main([*command.split(), *words]) == 0
    assert cd.load("model.json").score(responses).equals(fit.model.score(responses))
    np.testing.assert_allclose(pd.read_csv("skills.csv").se[: len(errors)], errors, rtol=1e-4)
