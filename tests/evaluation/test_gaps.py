import numpy as np
import pytest

from cogdiag.evaluation.gaps import given_together


@pytest.mark.parametrize("share_missing", [0.03, 0.5])
def test_weights_of_those_given_four_items_equal_a_plain_sum(share_missing):
    random = np.random.default_rng(0)
    given, weights = random.random((14, 4000)) > share_missing, random.exponential(size=4000)
    first, second = np.nonzero(np.triu(random.random((14, 14)) < 0.8) | np.eye(14, dtype=bool))
    both = given[first] & given[second]
    np.testing.assert_allclose(given_together(given, weights, first, second), both * weights @ both.T)
