import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def reference(shared):
    """Reads a file of reference figures, or the table behind one."""

    def read(name):
        path = shared / "reference" / "standard-setting" / name
        return json.loads(path.read_text()) if path.suffix == ".json" else pd.read_csv(path)

    return read


@pytest.fixture
def ratings():
    """A simulated panel on the 0-100 scale: 6 panelists, 12 items, 2 levels, 2 rounds."""
    rng = np.random.default_rng(0)
    axes = {
        "round": [1, 2],
        "level": ["high", "low"],
        "panelist": [f"P{n}" for n in range(1, 7)],
        "item": [f"I{n}" for n in range(1, 13)],
    }
    values = np.array([70, 35])[:, None, None] + rng.normal(0, 4, (6, 1)) + np.linspace(-15, 15, 12)
    values = (5 * np.rint((values + rng.normal(0, 5, (2, 2, 6, 12))) / 5)).clip(0, 100)
    index = pd.MultiIndex.from_product(axes.values(), names=axes)
    return pd.DataFrame({"rating": values.ravel()}, index).reset_index()
