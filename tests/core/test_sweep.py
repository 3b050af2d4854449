"""The sweep against a naive oracle, on every instruction set."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
import oracle
from cogdiag import _core


def check_against_oracle(model, x):
    x = x[~np.isnan(x).all(axis=1)]
    deviance, posterior = oracle.posterior(model, x)
    log_likelihood, counts = model.scorer.expect(cd.read_responses(x, model.specification.q).planes, None, 2)
    assert -2 * log_likelihood == pytest.approx(deviance, rel=1e-12, abs=1e-9)
    expected = []
    for j, needs in enumerate(model.q.to_numpy() == 1):
        cells = oracle.skills_of(model)[:, needs] @ 2 ** np.arange(needs.sum())
        expected += [
            np.bincount(cells, (x[:, j] == answer) @ posterior, 2 ** needs.sum()) for answer in (0, 1)
        ]
    np.testing.assert_allclose(
        counts, np.concatenate([*expected, posterior.sum(axis=0)]), rtol=1e-9, atol=1e-9
    )
    mastery = model.score(x).filter(regex="^p_").to_numpy()
    np.testing.assert_allclose(mastery, posterior @ oracle.skills_of(model), atol=1e-10)


@pytest.mark.parametrize("gaps", ["none", "scattered", "booklets", "both"])
@pytest.mark.parametrize(
    ("n", "n_items", "n_skills"),
    [(9, 1, 1), (3000, 13, 3), (999, 21, 4), (9000, 40, 5), (1500, 33, 7), (300, 50, 10)],
)
def test_oracle_on_each_shape(n, n_items, n_skills, gaps):
    model = oracle.random_model(oracle.random_q(n_items, n_skills))
    check_against_oracle(model, oracle.with_gaps(cd.simulate(model, n), gaps))


@given(st.integers(1, 70), st.integers(1, 8), st.integers(0, 999), st.floats(0.05, 1))
def test_oracle_on_any_list_of_profiles(n_items, n_skills, seed, share):
    every = oracle.names(n_skills)
    kept = (
        np.random.default_rng(seed).choice(every, max(1, round(share * len(every))), replace=False).tolist()
    )
    model = oracle.random_model(oracle.random_q(n_items, n_skills, seed, most=5), seed=seed, profiles=kept)
    check_against_oracle(model, oracle.with_gaps(cd.simulate(model, 40), "both", seed))


@pytest.mark.parametrize(("n_items", "n_skills"), [(2400, 3), (700, 7)])
def test_oracle_on_tests_long_enough_to_underflow(n_items, n_skills):
    model = oracle.random_model(oracle.random_q(n_items, n_skills))
    x = oracle.with_gaps(cd.simulate(model, 60), "scattered")
    x[0], x[1], x[2] = 0, 1, np.arange(n_items) < n_items // 2  # The last looks like two people.
    check_against_oracle(model, x)


@pytest.mark.parametrize("name", sorted(set(_core.INSTRUCTION_SETS) - {_core.INSTRUCTION_SET}))
def test_other_instruction_set(name):
    check = f"from cogdiag import _core; import pytest; assert _core.INSTRUCTION_SET == {name!r}; "
    run = f"raise SystemExit(pytest.main([{__file__!r}, '-qx', '-k', 'oracle', '-p', 'no:cacheprovider']))"
    result = subprocess.run(
        [sys.executable, "-c", check + run],
        env=os.environ | {"COGDIAG_ISA": name},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("n", "n_skills", "gaps", "model"),
    [(800, 3, "none", "llm"), (40_000, 4, "both", "gdina"), (1500, 7, "none", "dina")],
)
def test_any_number_of_threads_gives_the_same_bits(n, n_skills, gaps, model):
    q = oracle.random_q(24, n_skills)
    x = oracle.with_gaps(cd.simulate(oracle.random_model(q), n), gaps)
    one, *others = (cd.fit(x, q, model, threads=threads) for threads in (1, 2, 3))
    for threads, other in enumerate(others, 2):
        assert (other.deviance, other.convergence) == (one.deviance, one.convergence)
        assert other.model.item_probabilities.equals(one.model.item_probabilities)
        assert other.model.score(x, threads=threads).equals(one.model.score(x, threads=1))


@pytest.mark.parametrize(
    ("n_items", "n_skills", "gaps"), [(9, 2, "none"), (21, 4, "both"), (40, 8, "scattered"), (110, 5, "none")]
)
@pytest.mark.parametrize("extreme", [False, True])
def test_oracle_on_rough_passes_and_squared_posteriors(n_items, n_skills, gaps, extreme):
    q = oracle.random_q(n_items, n_skills)
    model = oracle.random_model(q)
    x = oracle.with_gaps(cd.simulate(model, 3000), gaps)
    x = x[~np.isnan(x).all(axis=1)]
    if extreme:  # These answers are then far too unlikely for a float.
        model = replace(model, success=np.where(model.success > 0.5, 0.9999, 0.0001))
    weights = np.random.default_rng(0).exponential(size=len(x))
    specification = model.specification
    planes = cd.read_responses(x, specification.q).planes
    sample = _core.Sample.create(specification.core_structure, [(planes, weights, 0)], 2)
    cells = [np.r_[1 - model.success[span], model.success[span]] for span in specification.spans]
    rough, exact, alone = (sample.expect(np.concatenate([*cells, model.proportions]), k, 2) for k in range(3))
    squares = weights @ oracle.posterior(model, x)[1] ** 2
    np.testing.assert_allclose(exact[1][-len(squares) :], squares, rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(rough[1], exact[1], rtol=1e-5, atol=1e-9)
    assert rough[0] == pytest.approx(exact[0], abs=1e-6 * len(x))
    assert alone[0] == exact[0]


@pytest.mark.parametrize("gaps", ["none", "booklets"])
def test_groups_that_share_tables_count_as_they_do_apart(gaps):
    q, random = oracle.random_q(21, 4), np.random.default_rng(0)
    model = oracle.random_model(q)
    x = oracle.with_gaps(cd.simulate(model, 30_000), gaps)
    specification, ends = model.specification, [1, 14_000, 14_070, 29_000]
    planes = np.split(cd.read_responses(x, specification.q).planes, ends, axis=1)
    weights, shares = np.split(random.exponential(size=len(x)), ends), random.dirichlet(np.ones(16), 5)
    cells = np.concatenate([np.r_[1 - model.success[s], model.success[s]] for s in specification.spans])
    grouped = replace(specification, groups=tuple("abcde")).core_structure
    sample = _core.Sample.create(grouped, list(zip(planes, weights, range(5), strict=True)), 2)
    log_likelihood, sums = sample.expect(np.r_[cells, shares.ravel()], 1, 2)
    likelihoods, apart = zip(
        *(
            _core.Sample.create(specification.core_structure, [(*part, 0)], 1).expect(np.r_[cells, own], 1, 1)
            for *part, own in zip(planes, weights, shares, strict=True)
        ),
        strict=True,
    )
    items, counts, squares = np.split(np.array(apart), [-32, -16], axis=1)
    np.testing.assert_allclose(sums, np.r_[items.sum(axis=0), counts.ravel(), squares.ravel()], rtol=1e-10)
    assert log_likelihood == pytest.approx(sum(likelihoods), rel=1e-12)
