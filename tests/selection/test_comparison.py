import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cogdiag as cd
import oracle
from cogdiag.cli import main
from cogdiag.selection.agreement import kappa, tallies

Q = oracle.random_q(18, 3)


def simulated(model, n=2000, seed=0):
    return cd.simulate(oracle.random_model(Q, model), n, seed=seed)


@pytest.mark.parametrize("model", ["dina", "dino", "acdm"])
def test_every_rule_finds_the_generating_model(model):
    comparison = cd.compare(simulated(model), Q)
    assert comparison.recommended == model
    for rule in ("aic", "lr", "close"):
        assert comparison.recommend(rule).recommended == model
        assert comparison.recommend(rule).reason.startswith(model)
    assert comparison.table.index.tolist() == ["gdina", "dina", "dino", "acdm", "rrum"]
    assert comparison.table.note.str.contains("conservative").tolist() == [False, True, True, False, False]
    assert (comparison.kappa.gdina == 1).all()
    np.testing.assert_allclose(comparison.profiles.sum(), 1)


def test_the_two_papers_rules_can_differ():
    comparison = cd.compare(simulated("llm", 60_000), Q)
    assert comparison.recommend("lr").recommended == "gdina"
    assert comparison.recommend("close").recommended == "acdm"


def test_a_near_tie_is_named():
    single = oracle.random_q(9, 3, most=1)
    comparison = cd.compare(cd.simulate(oracle.random_model(single), 500), single, ["acdm", "rrum"])
    assert "can hardly be told" in comparison.reason


@pytest.mark.parametrize("seed", range(6))
def test_a_model_is_never_worse_than_one_nested_in_it(seed):
    x = np.random.default_rng(seed).integers(2, size=(60, len(Q)))
    deviance = cd.compare(x, Q, starts=1, monotone=False).table.deviance
    assert deviance.gdina <= deviance.min() + 1e-6


def test_models_that_are_not_nested_get_no_test():
    comparison = cd.compare(simulated("dina"), Q, {"and": "dina", "sum": "acdm"})
    assert comparison.table.lr_p.isna().all()
    assert "not nested" in comparison.table.note["and"]
    with pytest.raises(cd.DataError, match="not a special case"):
        cd.lr_test(*comparison.fits.values())
    with pytest.raises(cd.DataError, match="different responses"):
        cd.lr_test(comparison.fits["and"], cd.fit(simulated("acdm"), Q))


def test_the_bootstrap_keeps_a_true_hierarchy_and_rejects_a_false_one():
    x = cd.simulate(oracle.random_model(Q, "acdm", profiles=["000", "100", "110", "111"]), 600)
    free = cd.fit(x, Q, starts=2)
    true, false = (
        cd.lr_test(cd.fit(x, Q, hierarchy=[pair], starts=2), free, bootstrap=39)
        for pair in (("Skill1", "Skill2"), ("Skill2", "Skill1"))
    )
    assert true.bootstrap_p > 0.05
    assert false.bootstrap_p == 1 / 40
    assert "conservative" in true.note


def test_kappa_by_hand():
    first, second = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [20, 5, 10, 15], axis=0).T[:, :, None]
    assert kappa(tallies(first, second, None)) == pytest.approx([0.4])


def test_item_choice_finds_each_items_model_and_can_be_fitted():
    parts = {name: oracle.random_model(Q, name) for name in ("dina", "dino", "acdm")}
    models = dict(zip(parts["dina"].items, list(parts) * 6, strict=True))
    probabilities = pd.concat([parts[name].item_probabilities[[item]] for item, name in models.items()])
    x = cd.simulate(cd.Model.from_probabilities(Q, probabilities, parts["dina"].profile_proportions), 20_000)
    saturated = cd.fit(x, Q)
    choice = cd.select_items(saturated, models=list(parts), alpha=0.001)
    assert dict(choice) == {
        item: name if size > 1 else "gdina"
        for (item, name), size in zip(models.items(), Q.sum(axis=1), strict=True)
    }
    assert cd.lr_test(cd.fit(x, Q, choice), saturated).p > 0.01


def test_the_command(example, tmp_path, capsys):
    files = [str(tmp_path / name) for name in ("responses.csv", "q.csv", "model.json", "table.csv")]
    example.responses.assign(w=2).to_csv(files[0])
    example.q.to_csv(files[1])
    assert main(["compare", *files[:2], "--weights", "w", "--out", files[2], "--table", files[3]]) == 0
    assert "acdm has the lowest effective BIC" in capsys.readouterr().out
    assert cd.load(files[2]).specification.name == "acdm"
    assert pd.read_csv(files[3], index_col=0).deviance.tolist() == pytest.approx(
        cd.compare(example.responses, example.q).table.deviance.tolist()
    )
    assert main(["compare", *files[:2], "--models", "dina", "dyno"]) == 2
    assert "Did you mean 'dino'" in capsys.readouterr().err


def test_wald_tests_give_way_when_they_contradict_the_likelihood(example):
    shares = {"0000": 0.66, "0010": 0.1, "1011": 0.12, "1111": 0.12}
    parameters = pd.DataFrame({"guess": 0.35, "slip": 0.25}, index=example.q.index)
    truth = cd.Model.from_parameters(example.q, parameters, shares, model="dino")
    fits = [cd.fit(cd.simulate(truth, 1000, seed=seed), example.q, starts=2) for seed in range(8)]
    table = pd.concat([cd.select_items(fit, models=["dino"]).table for fit in fits])
    assert (table.p < 0.05).mean() < 0.15 < 0.3 < (stats.chi2.sf(table.wald, table.df) < 0.05).mean()


def test_unequal_weights_do_not_push_the_choice_to_a_larger_model():
    weights = np.random.default_rng(0).lognormal(sigma=1.2, size=6000)
    comparison = cd.compare(simulated("dina", 6000), Q, ["gdina", "dina"], weights=weights, recommend="aic")
    assert comparison.table.aic.idxmin() == "gdina"
    assert comparison.recommended == "dina"
    assert "effective AIC" in comparison.reason


def test_equal_weights_leave_the_criteria_as_they_are():
    table = cd.compare(simulated("dina"), Q, ["gdina", "dina"], weights=np.full(2000, 7)).table
    np.testing.assert_allclose(table[["effective_aic", "effective_bic"]], table[["aic", "bic"]])


def test_the_summary_names_what_needs_attention_in_the_data(example):
    responses = example.responses.assign(I3=1 - example.responses.I3, weight=1)
    text = cd.compare(responses, example.q, ["gdina", "dina"]).summary()
    assert re.search("Item I3: .*miskeyed", text)
    assert "unused: weight" in text
    assert re.search(r"dina +\d+\.\d{3} +32 +<0.001", text)
