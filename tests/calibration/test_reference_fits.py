"""Fits of public data against the best solutions known, and against R GDINA's."""

import pytest

import cogdiag as cd
import oracle


@pytest.mark.parametrize("model", ["gdina", "dina", "dino", "acdm", "llm", "rrum"])
@pytest.mark.parametrize("name", ["ecpe", "melab", "fraction", "timss07_domains"])
def test_the_default_search_finds_the_best_optimum(reference, name, model):
    figures, responses, q = reference(name)
    known = figures["fits"][model]
    fit = cd.fit(responses, q, model, monotone=False)
    often_found = known["search"]["starts_near_best"] >= known["search"]["starts"] / 5
    assert fit.deviance <= (
        known["deviance_best"] + 0.05 if often_found else known["deviance_default"]["GDINA"]
    )
    assert fit.deviance == pytest.approx(oracle.posterior(fit.model, responses)[0], abs=1e-7)
    assert fit.n_parameters == known["n_parameters"]
    assert fit.convergence.ok


def test_the_default_fit_of_ecpe_is_the_published_lcdm(reference):
    figures, responses, q = reference("ecpe")
    known = figures["variants"]["monotone"]
    fit = cd.fit(responses, q)
    assert fit.deviance == pytest.approx(known["deviance_best"], abs=0.01)
    for (item, pattern), probability in fit.model.item_probabilities.items():
        assert probability == pytest.approx(known["solution"]["item_probabilities"][item][pattern], abs=2e-3)


def test_dina_on_fifteen_skills(reference):
    figures, responses, q = reference("timss07")
    fit = cd.fit(responses, q, "dina", monotone=False)
    assert fit.deviance <= figures["fits"]["dina"]["deviance_best"] + 0.05
    assert (
        fit.model.specification.core_structure.n_classes
        == figures["fits"]["dina"]["n_distinguishable_profiles"]
    )
