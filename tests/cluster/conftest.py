import numpy as np
import pytest

from sequential import simulated


@pytest.fixture(scope="session")
def dd():
    return pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="session")
def survey():
    """Simulated: partial credit, two booklets, stray gaps coded 9, absentees, weights and sorted groups."""
    model, q, scores = simulated(n := 12_000)
    random = np.random.default_rng(0)
    gaps = random.random(scores.shape) < 0.04
    gaps[::3, 4:7] = gaps[5::500] = True
    table = scores.mask(gaps, 9).assign(
        w=random.uniform(0.2, 3, n) * (np.arange(n) % 97 > 0) * (1 + scores.I1),
        state=np.repeat([10, 9, 200], [n // 2, n // 3, n // 6]),
    )
    return (
        model,
        q,
        table.set_axis(np.char.add("S", np.arange(10**5, 10**5 + n).astype(str))).rename_axis("id"),
    )


@pytest.fixture(scope="session")
def design():
    return {"missing": 9, "weights": "w", "groups": "state"}
