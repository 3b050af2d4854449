import numpy as np
import pytest

import cogdiag as cd
import oracle
from cogdiag.evaluation.evidence import Features
from cogdiag.evaluation.gaps import booklets, given_together


@pytest.mark.parametrize(
    ("share_missing", "booklets"), [(0.03, False), (0.5, False), (0.9, False), (0.1, True)]
)
def test_weights_of_those_given_four_items_equal_a_plain_sum(share_missing, booklets):
    random = np.random.default_rng(0)
    given, weights = random.random((32, 20_000)) > share_missing, random.exponential(size=20_000)
    if booklets:
        given &= np.arange(32)[:, None] // 8 != random.choice([0, 3], 20_000)
    first, second = np.nonzero(np.triu(random.random((32, 32)) < 0.8) | np.eye(32, dtype=bool))
    both = given[first] & given[second]
    np.testing.assert_allclose(
        given_together(given, weights, first, second, 2), both * weights @ both.T, atol=1e-8
    )


def test_products_by_booklet_equal_those_of_a_plain_sum():
    q, random = oracle.random_q(30, 3), np.random.default_rng(0)
    model = oracle.random_model(q)
    x = cd.simulate(model, 4000).to_numpy(float, copy=True)
    x[(np.arange(30) // 10 == random.choice(3, (4000, 1), p=[0.6, 0.35, 0.05]))] = np.nan
    x[random.random(x.shape) < 0.03] = np.nan
    weights = random.exponential(size=4000)
    evidence = cd.evaluate(model, x, weights=weights).evidence
    assert len(booklets(evidence.examinees.responses.planes)) == 3
    chances = oracle.posterior(model, x)[1] @ evidence.success.T
    residuals = np.nan_to_num(x - chances)
    columns = np.column_stack([np.ones(4000), residuals, residuals**2])
    scales = np.column_stack([np.zeros(3), *[[-1, -1, 0]] * 60])
    shifts = np.column_stack([np.ones(3), *[[0, 1, 0]] * 60])
    matrix = np.column_stack([np.zeros(8), evidence.success.T, evidence.success.T])
    features = Features(matrix, [0, *range(30), *range(30)], scales, shifts, 30)
    sums = evidence.total(lambda stratum: stratum.products(features))
    np.testing.assert_allclose(sums, columns.T * weights / weights.mean() @ columns, atol=1e-8)
