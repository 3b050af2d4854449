import pytest

import cogdiag as cd
from cogdiag.study.starter import EXAMPLE


@pytest.fixture(scope="session")
def levelled(example):
    names = ["beginning", "developing", "proficient", "advanced"]
    return example.model.with_levels(cd.Levels(names, [8, 12, 16], (0, 20), example.q.index))


@pytest.fixture(scope="session")
def diagnosed(example, levelled):
    """Gives the diagnosis of the first few simulated examinees, with these ids and carried columns."""

    def make(n=3, ids=None, descriptors=EXAMPLE / "descriptors.toml", options=(), **carried):
        table = example.responses[:n].assign(**carried)
        responses = cd.read_responses(table.set_axis(ids) if ids else table, example.q, carry=list(carried))
        return cd.diagnose(levelled, responses, descriptors, **dict(options))

    return make


@pytest.fixture(scope="session")
def comparison(example):
    return cd.compare(example.responses, example.q, ["gdina", "dina", "acdm"])


@pytest.fixture(scope="session")
def panel(tmp_path_factory, levelled):
    folder = cd.init_study(tmp_path_factory.mktemp("example")).parent
    return cd.angoff(folder / "ratings.csv", scale=100, levels=levelled.levels.names)


@pytest.fixture(scope="session")
def technical(comparison, panel, tmp_path_factory):
    """The example's technical report, and its page."""
    report = cd.technical_report(comparison, levels=panel)
    report.save(path := tmp_path_factory.mktemp("technical") / "report.html")
    return report, path
