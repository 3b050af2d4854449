import numpy as np
import pytest

from cogdiag.evaluation.significance import chi2_p, wald


def test_a_wald_test_on_few_replicates_holds_its_size():
    draws = np.random.default_rng(0).normal(size=(3000, 13, 4))
    tests = [wald(own.mean(axis=0), np.cov(own.T) / 13, error_df=12) for own in draws]
    assert np.mean(chi2_p(*np.transpose(tests)) < 0.05) == pytest.approx(0.05, abs=0.012)
