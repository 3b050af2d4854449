import pandas as pd
import pytest

import cogdiag as cd


@pytest.fixture
def q():
    return pd.DataFrame(
        {"add": [1, 0, 1, 1], "carry": [0, 1, 1, 0]}, index=pd.Index(["I1", "I2", "I3", "I4"], name="item")
    )


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def write(content, name="responses.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read(q):
    """Each id with its answers as a string: 0 wrong, 1 right, - not given, > not reached."""

    def answers(source, **options):
        responses = cd.read_responses(source, options.pop("q", q), **options)
        by_item = [responses.answers_to(item) for item in range(len(responses.items))]
        return {who: "".join("01->"[item[row]] for item in by_item) for row, who in enumerate(responses.ids)}

    return answers


@pytest.fixture(scope="session")
def example():
    return cd.example(400)
