"""Weights, groups and skill structures on ecpe, against the best solutions known."""

import pandas as pd
import pytest

import cogdiag as cd

VARIANTS = {
    "linear_hierarchy": {"hierarchy": [("lexical", "cohesive"), ("cohesive", "morphosyntactic")]},
    "higher_order_rasch": {"distribution": cd.HigherOrder(slopes="rasch")},
    "higher_order_2pl": {"distribution": "higher_order"},
    "independent": {"distribution": "independent"},
    "loglinear": {"distribution": "log-linear"},
    "weighted": {"weights": "weight"},
    "two_group": {"groups": "group"},
    "two_group_dif": {"groups": "group_dif"},
}


@pytest.fixture(scope="module")
def variant(reference, shared):
    figures, responses, q = reference("ecpe")
    table = responses.join(pd.read_csv(shared / "data" / "ecpe" / "extras.csv", index_col=0))
    return lambda name: (cd.fit(table, q, monotone=False, **VARIANTS[name]), figures["variants"][name])


@pytest.mark.parametrize("name", VARIANTS)
def test_deviance_and_parameter_count(variant, name):
    fit, known = variant(name)
    known = known.get("invariant_items", known)
    assert fit.deviance == pytest.approx(known["deviance_best"], abs=0.05)
    assert fit.n_parameters == known["n_parameters"]


def test_higher_order_coefficients(variant):
    fit, known = variant("higher_order_2pl")
    assert fit.distribution_parameters()["all"].tolist() == pytest.approx(
        known["intercepts"] + known["slopes"], abs=0.02
    )


def test_wald_dif_where_there_is_none(variant):
    fit, known = variant("two_group")
    table = cd.dif(fit, se="opg_items")
    for column, key in (("statistic", "wald"), ("df", "df")):
        assert table[column].to_dict() == pytest.approx(
            {item: own[key] for item, own in known["wald_dif"].items()}, abs=0.05
        )


@pytest.mark.parametrize("method", ["wald", "lr"])
def test_the_planted_dif_item_is_found(variant, method):
    table = cd.dif(variant("two_group_dif")[0], method=method)
    assert table.query("p_holm < 0.001").index.tolist() == ["E9"]
    assert table.unsigned.idxmax() == "E9"
