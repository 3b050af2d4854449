import math

import pytest

import cogdiag as cd


def linked(example, seed):
    """This year's fit on anchors from a smaller sample, with no drift."""
    last_year = cd.fit(cd.simulate(example.model, 700, seed=seed), example.q[:14], "acdm", starts=2).model
    responses = cd.simulate(example.model, 2000, seed=100 + seed)
    return cd.fit(responses, example.q[6:], "acdm", anchors=last_year, starts=2)


def test_last_years_sampling_error_is_not_called_drift(example):
    fits = [linked(example, seed) for seed in range(10)]
    allowing, exact = (sum(cd.drift(fit, n).drifted.any() for fit in fits) for n in (700, math.inf))
    assert allowing <= 2
    assert exact >= 8


@pytest.mark.parametrize("n", [0, math.nan, "many"])
def test_the_earlier_sample_size_is_checked(example, n):
    with pytest.raises(cd.DataError, match="n_earlier"):
        cd.drift(linked(example, 0), n)
