import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
import oracle
from cogdiag import resources
from cogdiag.model.patterns import rises

Q = oracle.random_q(18, 3)
MODELS = ["gdina", "dina", "dino", "acdm", "llm", "rrum"]


def simulated(model="gdina", n=1500, q=Q, seed=0):
    return cd.simulate(oracle.random_model(q, model, seed), n, seed=seed).to_numpy(dtype=float)


def effects(model):
    """What each skill adds to success, summed over its items."""
    total = np.zeros(len(model.skills))
    for item, needs in zip(model.items, model.q.to_numpy() == 1, strict=True):
        total[needs] += rises(model.success[model.item_probabilities.index.get_loc(item)]).mean(axis=1)
    return total


def problems(fit):
    return fit.flags().set_index("name")["problem"]


@pytest.mark.parametrize("gaps", ["none", "both"])
@pytest.mark.parametrize("model", MODELS)
def test_parameters_are_recovered(model, gaps):
    truth = oracle.random_model(Q, model)
    x = oracle.with_gaps(cd.simulate(truth, 60_000), gaps)
    fit = cd.fit(x, Q, model)
    np.testing.assert_allclose(fit.model.item_probabilities, truth.item_probabilities, atol=0.04)
    np.testing.assert_allclose(fit.model.profile_proportions, truth.profile_proportions, atol=0.012)
    assert fit.deviance < cd.evaluate(truth, x).deviance
    assert fit.deviance - cd.fit(x, Q, model, start=fit.model, starts=0, tolerance=1e-7).deviance < 0.01
    assert fit.convergence.ok
    assert fit.convergence.starts_agreed > 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"model": "G-DINA"}, {"model": "LCDM"}),
        ({"model": "gdina"}, {"model": "gdina", "link": "log"}),
        ({"model": "C-RUM"}, {"model": "acdm", "link": "logit"}),
        ({"model": "r-rum"}, {"model": "ACDM", "link": "log"}),
        ({"model": "dina"}, {"model": {f"Item{j + 1}": "dina" for j in range(len(Q))}}),
    ],
)
def test_equivalent_specifications_agree(first, second):
    one, other = (cd.fit(simulated(), Q, **options) for options in (first, second))
    assert one.deviance == pytest.approx(other.deviance, abs=1e-3)
    assert one.n_parameters == other.n_parameters


@pytest.mark.parametrize(("name", "link"), [("dina", "logit"), ("llm", "logit"), ("rrum", "log")])
def test_a_design_of_ones_own_equals_the_named_model(name, link):
    designs = {}
    for j, size in enumerate(Q.sum(axis=1)):
        mastered = pd.DataFrame(
            [map(int, pattern) for pattern in oracle.names(size)], index=oracle.names(size)
        )
        columns = (
            [mastered.all(axis=1), ~mastered.all(axis=1)]
            if name == "dina"
            else [mastered * 10 - 5, mastered[0] * 0 + 2]
        )
        designs[f"Item{j + 1}"] = (pd.concat(columns, axis=1)[::-1], link)
    assert cd.fit(simulated(), Q, designs).deviance == pytest.approx(
        cd.fit(simulated(), Q, name).deviance, abs=1e-3
    )


def test_a_profile_that_a_start_has_lost_comes_back():
    q = oracle.random_q(15, 3)
    truth = oracle.random_model(q)
    x = cd.simulate(truth, 30_000)
    best = cd.fit(x, q)
    shares = best.model.profile_proportions.copy()
    shares.iloc[3] = 1e-12
    start = cd.Model.from_probabilities(q, best.model.item_probabilities, shares / shares.sum())
    assert cd.fit(x, q, start=start, starts=0).deviance == pytest.approx(best.deviance, abs=0.005)


def test_each_item_can_have_its_own_model(example):
    fit = cd.fit(example.responses, example.q, {"I1": "dina", "I15": "rrum"})
    assert fit.model.item_models[["I1", "I15", "I16"]].tolist() == ["dina", "rrum", "gdina"]
    assert fit.n_parameters == 72 - 2 - 4 + 15
    assert fit.model.item_probabilities.xs("I1").nunique() == 2


@pytest.mark.parametrize("model", MODELS)
def test_bounds_and_monotonicity_hold_on_eighty_examinees(model):
    x = simulated(n=80)
    fit, free = cd.fit(x, Q, model), cd.fit(x, Q, model, monotone=False)
    for result in (fit, free):
        assert result.model.item_probabilities.between(1e-4, 1 - 1e-4).all()
        assert result.deviance == pytest.approx(oracle.posterior(result.model, x)[0])
    assert min(rises(fit.model.success[span]).min() for span in fit.model.specification.spans) >= 0
    assert free.deviance <= fit.deviance + 1e-3


@pytest.mark.parametrize("model", ["gdina", "rrum"])
def test_a_start_with_swapped_labels_is_turned_the_right_way_up(model):
    x = simulated(model)
    upright = cd.fit(x, Q, model, monotone=False).model
    swapped = cd.Model(
        upright.specification,
        np.concatenate([upright.success[span][::-1] for span in upright.specification.spans]),
        upright.proportions[::-1],
    )
    fit = cd.fit(x, Q, model, monotone=False, start=swapped, starts=0)
    np.testing.assert_allclose(fit.model.item_probabilities, upright.item_probabilities, atol=2e-3)
    np.testing.assert_allclose(fit.model.profile_proportions, upright.profile_proportions, atol=2e-3)


def test_dina_does_not_become_dino_by_swapping_labels():
    x = simulated("dino")
    dino = cd.fit(x, Q, "dino")
    swapped = cd.Model(
        dino.model.specification,
        np.concatenate([dino.model.success[span][::-1] for span in dino.model.specification.spans]),
        dino.model.proportions[::-1],
    )
    dina = cd.fit(x, Q, "dina", monotone=False, start=swapped)
    assert (effects(dina.model) > 0).all()
    assert dina.deviance > dino.deviance + 100


def test_a_fit_is_never_worse_than_its_start(example):
    acdm = cd.fit(example.responses[:150], example.q, "acdm")
    with pytest.warns(cd.ConvergenceWarning, match="max_passes=3"):
        gdina = cd.fit(example.responses[:150], example.q, start=acdm.model, starts=0, max_passes=3)
    assert gdina.deviance <= acdm.deviance
    assert not gdina.convergence.ok
    assert "NOT CONVERGED" in gdina.summary()


@pytest.mark.parametrize(
    ("n", "n_items", "n_skills"), [(300, 6, 1), (60, 30, 6), (150, 2400, 3), (40, 5000, 2), (1, 3, 2)]
)
def test_awkward_shapes_work(n, n_items, n_skills):
    q = oracle.random_q(n_items, n_skills)
    x = simulated(n=n, q=q)
    fit = cd.fit(x, q)
    assert fit.convergence.ok
    assert fit.deviance == pytest.approx(oracle.posterior(fit.model, x)[0], abs=1e-6)
    assert fit.deviance < cd.evaluate(oracle.random_model(q), x).deviance
    assert "nan" not in fit.summary().lower().split()


def test_twenty_skills_work():
    q = oracle.random_q(24, 20)
    x = np.random.default_rng(0).integers(2, size=(12, 24))
    with pytest.warns(cd.ConvergenceWarning):
        fit = cd.fit(x, q, starts=1, max_passes=3)
    assert fit.deviance == pytest.approx(cd.evaluate(fit.model, x).deviance)
    assert len(fit.model.score(x).profile.iloc[0]) == 20


def test_a_fit_past_the_memory_at_hand_is_refused(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**8)
    with pytest.raises(cd.DataError, match=r"Fitting 20 skills .* 0\.1 GB is free"):
        cd.fit(np.ones((5, 24)), oracle.random_q(24, 20))


def test_examinees_with_no_answers_change_nothing():
    x = simulated()
    fit, padded = cd.fit(x, Q), cd.fit(np.vstack([np.full((30, len(Q)), np.nan), x]), Q)
    assert (padded.deviance, padded.bic) == pytest.approx((fit.deviance, fit.bic), abs=1e-3)


def test_items_and_skills_that_say_nothing_are_named_and_the_rest_goes_on(example, fitted):
    responses = example.responses.assign(easy=1, unseen=np.nan)
    q = pd.concat([example.q, pd.DataFrame(1, ["easy", "unseen"], example.q.columns)]).assign(spare=0)
    fit = cd.fit(responses, q)
    assert fitted.flags().empty
    assert problems(fit).str[:8].to_dict() == {"easy": "everyone", "unseen": "nobody a", "spare": "no answe"}
    scores = fit.model.score(responses)
    assert scores.spare.isna().all()
    np.testing.assert_allclose(scores.p_syntax, fitted.model.score(responses).p_syntax, atol=5e-3)


@pytest.mark.parametrize("monotone", [True, False])
@pytest.mark.parametrize(
    "items", [["I7"], ["I4", "I6", "I7", "I9", "I11", "I16", "I18", "I20"]], ids=["one", "a skill's"]
)
def test_miskeyed_items_are_named(example, items, monotone):
    responses = example.responses.copy()
    responses[items] = 1 - responses[items]
    fit = cd.fit(responses, example.q, monotone=monotone)
    assert problems(fit)[lambda text: text.str.contains("miskeyed")].index.tolist() == items
    assert "miskeyed" in repr(fit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "dinna"}, "Did you mean 'dina'"),
        ({"model": {"I01": "dina"}}, "item 'I01'.*Did you mean 'I1'"),
        ({"model": 3}, "a name such as"),
        ({"link": "probit"}, "identity, logit, log"),
        ({"model": "rrum", "link": "logit"}, "has the log link"),
        ({"model": {"I1": (np.ones((3, 1)), "log")}}, "'I1'.*00, 10, 01, 11"),
        ({"model": {"I1": (np.ones((4, 2)), "log")}}, "combination of the others"),
        ({"model": {"I1": ([[0], [1], [1], [2]], "log")}}, "no intercept"),
        ({"threads": 0}, "threads=0"),
        ({"seed": -1}, "seed=-1"),
        ({"starts": 0}, "nothing to start from"),
        ({"tolerance": 0}, "tolerance=0"),
        ({"start": "model.json"}, "must be a Model"),
    ],
)
def test_bad_options_are_named(example, options, message):
    with pytest.raises(cd.DataError, match=message):
        cd.fit(example.responses, example.q, **options)


def test_a_misspelt_keyword_is_an_error(example):
    with pytest.raises(TypeError, match="monotonic"):
        cd.fit(example.responses, example.q, monotonic=False)


def test_responses_without_answers_are_refused():
    with pytest.raises(cd.DataError, match="no answers"):
        cd.fit(np.full((4, len(Q)), np.nan), Q)
