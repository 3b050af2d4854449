import numpy as np
import pytest

from cogdiag.evaluation.gaps import given_together


@pytest.mark.parametrize(("share_missing", "booklets"), [(0.03, False), (0.5, False), (0.9, False), (0.1, True)])
def test_weights_of_those_given_four_items_equal_a_plain_sum(share_missing, booklets):
    random = np.random.default_rng(0)
    given, weights = random.random((32, 20_000)) > share_missing, random.exponential(size=20_000)
    if booklets:
        given &= np.arange(32)[:, None] // 8 != random.choice([0, 3], 20_000)
    first, second = np.nonzero(np.triu(random.random((32, 32)) < 0.8) | np.eye(32, dtype=bool))
    both = given[first] & given[second]
    np.testing.assert_allclose(given_together(given, weights, first, second, 2), both * weights @ both.T, atol=1e-8)
