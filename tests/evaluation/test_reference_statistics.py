"""Every statistic at the stored solutions, against figures that R GDINA and R CDM agree with."""

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd

MODELS = ["gdina", "dina", "dino", "acdm", "llm", "rrum"]
CASES = [(name, model) for name in ("ecpe", "melab") for model in MODELS] + [
    ("fraction", "dina"),
    ("timss07_domains", "gdina"),
]


@pytest.fixture(params=CASES, ids="-".join)
def case(request, stored):
    fit, figures = stored(*request.param)
    return fit, figures["statistics"]


def close(expected, tolerance=1e-6):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def test_relative_and_absolute_fit(case):
    fit, known = case
    m2 = known["m2"]
    expected = {
        name: known[name]
        for name in ("aic", "bic", "caic", "sabic", "srmsr", "madcor", "madres", "mx2_max", "madq3")
    }
    expected |= {
        "mx2": known["mx2_mean"],
        "m2": m2["value"],
        "m2_df": m2["df"],
        "m2_p": m2["p"],
        "rmsea2": m2["rmsea2"],
    }
    expected["rmsea2_lower"], expected["rmsea2_upper"] = m2["rmsea2_ci90"]
    assert pd.concat([fit.relative_fit(), fit.absolute_fit()])[list(expected)].to_dict() == close(expected)
    assert fit.model.prevalence.to_dict() == close(known["prevalence"])


def test_item_fit_and_residuals(case):
    fit, known = case
    items, pairs = fit.item_fit(), fit.pair_residuals()
    assert items.rmsea.to_dict() == close(known["item_rmsea"])
    largest = {
        "proportion": items.proportion_z,
        "correlation": pairs.correlation_z,
        "log_odds": pairs.log_odds_z,
    }
    assert {name: z.abs().max() for name, z in largest.items()} == close(known["max_z"])
    for item, figures in (known["item_sx2"] or {}).items():
        assert (items.sx2[item], items.sx2_df[item]) == close((figures["value"], figures["df"]))


@pytest.mark.parametrize("method", ["opg_complete", "opg_items", "opg_itemwise"])
def test_standard_errors(case, method):
    fit, known = case
    expected = [
        known["standard_errors"][method][item][pattern]
        for item, pattern in fit.model.item_probabilities.index
    ]
    assert np.linalg.norm(fit.covariance(method).success, axis=1) == close(expected)
    table = fit.item_parameters("probabilities", se=method)
    inside = table.estimate.between(2e-4, 1 - 2e-4)
    assert table.se[inside].tolist() == close(np.compress(inside, expected))
    assert (table.note[~inside] == "on a bound").all()


def test_reliability(case):
    fit, known = case
    wang, by_map = known["classification_accuracy"], fit.reliability("map")
    assert (by_map.test_accuracy, by_map.test_wang_consistency) == close(
        (wang["test"], wang["wang_consistency_test"])
    )
    assert by_map.profiles.accuracy.to_dict() == close(wang["pattern"])
    assert by_map.skills.accuracy.to_dict() == close(wang["attribute"])
    assert by_map.skills.wang_consistency.to_dict() == close(wang["wang_consistency_attribute"])
    assert fit.reliability().skills.accuracy.to_dict() == close(wang["attribute_eap"])
    for rule, figures in known["johnson_sinharay"].items():
        ours = fit.reliability(rule)
        assert {"accuracy": ours.test_accuracy, "consistency": ours.test_consistency} == close(
            figures["pattern"], 2e-5
        )
        for skill, own in figures["attribute"].items():
            assert ours.skills.loc[skill, list(own)].to_dict() == close(own, 2e-5)


@pytest.mark.parametrize("rule", ["simpler", "largest_p"])
def test_wald_tests_of_item_models(stored, rule):
    fit, figures = stored("ecpe", "gdina")
    known = figures["statistics"]["wald_model_comparison"]
    choice = cd.select_items(fit, rule=rule, se="opg_items")
    assert len(choice.table) == 45
    for (item, model), row in choice.table.iterrows():
        assert row.to_dict() == close(known[item][model])
        assert choice[item] == known[item][f"selected_{rule}"]


def test_pvaf(stored):
    fit, figures = stored("ecpe", "gdina")
    validation = cd.validate_q(fit)
    for item, known in figures["statistics"]["q_validation"].items():
        assert validation.pvaf.loc[item].to_dict() == close(known["pvaf"])
        assert validation.table.suggested[item] == known["suggested"]
    assert validation.table.query("changed").index.tolist() == ["E9", "E13"]


def test_comparison_of_ecpe(reference):
    figures, responses, q = reference("ecpe")
    comparison = cd.compare(responses, q, MODELS, monotone=False)
    for model in MODELS[1:]:
        known, row = figures["fits"][model], comparison.table.loc[model]
        assert (row.lr, row.lr_df) == pytest.approx(
            (known["lr_test_vs_gdina"]["chi2"], known["lr_test_vs_gdina"]["df"]), abs=0.01
        )
        assert row.root_sum_squares == pytest.approx(
            known["agreement_with_gdina"]["root_sum_squares"], abs=1e-3
        )
        assert comparison.kappa[model].to_dict() == pytest.approx(
            known["agreement_with_gdina"]["kappa_eap"], abs=5e-3
        )


def test_the_tables_of_li_hunter_and_lei(shared, example):
    papers = shared / "reference" / "papers"
    counts = pd.read_csv(papers / "li2016_table4_fit.csv", index_col=0).iloc[0]
    assert cd.compare(example.responses, example.q).table.n_item_parameters.to_dict() == counts.to_dict()
    profiles = pd.read_csv(papers / "li2016_table5_profiles.csv", dtype={"profile": str}, index_col=0)
    distances = {
        model: cd.profile_distance(profiles[model], profiles.gdina) for model in profiles.columns[1:]
    }
    assert distances == pytest.approx(
        {"rrum": 0.0892, "acdm": 0.0308, "dina": 0.3474, "dino": 0.1867}, abs=5e-5
    )
