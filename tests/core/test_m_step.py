"""The M-step is exact: its result is feasible, and a linear program finds no feasible way up from it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from cogdiag.model.cells import item_cells
from cogdiag.model.distributions import HigherOrder
from cogdiag.model.items import custom_model, named_model
from cogdiag.model.links import LINKS

BOUNDS = np.array([1e-4, 1 - 1e-4])


def check_optimal(model, monotone, right, wrong):
    size = 2**model.n_skills
    cells = item_cells(model, tuple(range(size)), monotone)
    (own,) = cells.of_pattern
    p = cells.core.maximise(np.r_[np.bincount(own, wrong), np.bincount(own, right)])[own]
    link, design = LINKS[model.link], model.design
    linear = link.apply(p)
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, linear)[0], linear, atol=1e-7)
    assert BOUNDS[0] <= p.min() <= p.max() <= BOUNDS[1]
    pairs = [(low, low | 1 << k) for low in range(size) for k in range(model.n_skills) if monotone]
    assert all(p[low] <= p[high] for low, high in pairs)

    # The likelihood is concave, so the best feasible point of its tangent plane bounds what is left to gain.
    slopes = (right / p - wrong / (1 - p)) * link.slope(p)
    low, high = link.apply(BOUNDS)
    rows = np.vstack([design, -design, *(design[a] - design[b] for a, b in pairs)])
    limits = np.r_[np.full(size, high), np.full(size, -low), np.zeros(len(pairs))]
    best = linprog(-slopes @ design, rows, limits, bounds=(None, None))
    assert -best.fun - slopes @ linear < 1e-5 * (1 + right.sum() + wrong.sum())


@st.composite
def counts(draw, n_skills):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    seen = random.choice(draw(st.sampled_from([[100], [0, 1e-6, 1, 50, 1e4], [0, 0, 5]])), 2**n_skills)
    rates = random.beta(*draw(st.sampled_from([(1, 1), (0.05, 0.05), (0.1, 3), (3, 0.1)])), 2**n_skills)
    return seen * rates, seen * (1 - rates)


@settings(max_examples=100)
@pytest.mark.parametrize("name", ["gdina", "acdm", "dina", "dino"])
@given(st.sampled_from(list(LINKS)), st.integers(1, 5), st.booleans(), st.data())
def test_named_models(name, link, n_skills, monotone, data):
    check_optimal(named_model(name, link, n_skills), monotone, *data.draw(counts(n_skills)))


@settings(max_examples=150)
@given(st.sampled_from(list(LINKS)), st.sets(st.integers(1, 15), max_size=9), st.booleans(), counts(4))
def test_any_set_of_effects(link, effects, monotone, counts):
    design = named_model("gdina", None, 4).design[:, [*effects, 0]]
    check_optimal(custom_model(design, link, 4, "item"), monotone, *counts)


def test_a_reversed_pair_is_pooled_by_its_counts():
    p = item_cells(named_model("gdina", None, 1), (0, 1), True).core.maximise(np.array([1.0, 27.0, 9.0, 3.0]))
    assert p.tolist() == pytest.approx([0.3, 0.3])


@pytest.mark.parametrize("n_skills", [4, 14])
def test_a_higher_order_model_is_recovered_from_its_own_shares(n_skills):
    slopes, intercepts = np.linspace(0.5, 2.5, n_skills), np.linspace(1, -1, n_skills)
    nodes, profiles = np.linspace(-6, 6, 25), np.arange(2**n_skills, dtype=np.uint32)
    mastery = 1 / (1 + np.exp(-nodes[:, None, None] * slopes - intercepts))
    skills = profiles[:, None] >> np.arange(n_skills) & 1
    shares = np.exp(-(nodes**2) / 2) @ np.where(skills, mastery, 1 - mastery).prod(axis=2)
    found, coefficients = HigherOrder().core(profiles).maximise(shares)
    np.testing.assert_allclose(coefficients, [*intercepts, *slopes], atol=1e-5)
    np.testing.assert_allclose(found, shares / shares.sum(), rtol=1e-4)
