import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import cogdiag as cd

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and reference figures, which is kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the public data sets and reference figures are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    """Gives the reference figures, responses and Q-matrix of a data set."""

    @cache
    def load(name):
        figures = json.loads((shared / "reference" / "cdm" / f"{name}.json").read_text("utf-8"))
        folder = shared / "data" / figures["data"]
        return figures, *(
            pd.read_csv(folder / file, index_col=0) for file in ("responses.csv", figures["qmatrix"])
        )

    return load


@pytest.fixture(scope="session")
def stored(reference):
    """Gives the fit at a reference solution, and that solution's figures."""

    @cache
    def load(name, model):
        figures, responses, q = reference(name)
        solution = figures["fits"][model]["solution"]
        built = cd.Model.from_probabilities(
            q, solution["item_probabilities"], solution["class_proportions"], model=model
        )
        return cd.evaluate(built, responses), figures["fits"][model]

    return load


@pytest.fixture(scope="session")
def example():
    return cd.example()


@pytest.fixture(scope="session")
def fitted(example):
    return cd.fit(example.responses, example.q)
