"""The example study: a commented study file, with simulated examinees and a simulated panel."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from cogdiag.data.output import write_table
from cogdiag.data.tables import FilePath
from cogdiag.examples import Example, example
from cogdiag.feedback.descriptors import built_in_wording
from cogdiag.report.folders import publishing
from cogdiag.report.templating import BUILT_IN

EXAMPLE = Path(__file__).with_name("example")

_CLASS_SIZE, _CLASSES_IN_SCHOOL = 30, 6
_PANELISTS, _ERRATIC = 12, 6
# The share of an item's skills that the simulated panel has in mind for someone who just reaches each level.
_BORDERLINE = {"developing": 0.27, "proficient": 0.55, "advanced": 0.85}


def init_study(folder: FilePath, *, templates: bool = False) -> Path:
    """Write a commented study.toml with example files, which are simulated.

    Parameters
    ----------
    folder
        Where to write them. A file that is there already is never overwritten.
    templates
        Whether to write copies of the report templates too.

    Returns
    -------
    Path
        The study file.
    """
    target = Path(folder).expanduser()
    with publishing(target) as scratch:
        if templates:
            _copy(BUILT_IN, scratch / "templates")
        # Someone with a study of their own who asks for the templates gets just those.
        if not (templates and (target / "study.toml").exists()):
            _write_example(scratch)
        for file in scratch.iterdir():
            if (there := target / file.name).is_file() and there.read_bytes() == file.read_bytes():
                file.unlink()
    return target / "study.toml"


def _copy(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for file in source.iterdir():
        (folder / file.name).write_bytes(file.read_bytes())


def _write_example(folder: Path) -> None:
    _copy(EXAMPLE, folder)
    with (folder / "descriptors.toml").open("a", encoding="utf-8") as file:
        phrases = built_in_wording("en").items()
        file.writelines(f"# {key} = {json.dumps(phrase)}\n" for key, phrase in phrases if key != "title")
    test = example()
    write_table(_with_classes(test.responses), folder / "responses.csv")
    write_table(test.q, folder / "qmatrix.csv")
    write_table(_simulated_panel(test), folder / "ratings.csv")


def _with_classes(responses: pd.DataFrame) -> pd.DataFrame:
    schools, classes = np.divmod(np.arange(len(responses)) // _CLASS_SIZE, _CLASSES_IN_SCHOOL)
    places = {"school": [f"S{school + 1:02}" for school in schools], "class": [f"C{c + 1}" for c in classes]}
    return pd.DataFrame(places, responses.index).join(responses)


def _simulated_panel(test: Example) -> pd.DataFrame:
    """Two rounds of ratings in percent. The second is closer together, and one panelist is erratic."""
    random = np.random.default_rng(2022)
    success = test.model.success_table()
    low, high = success.min(axis=1), success.max(axis=1)
    shares = np.array([*_BORDERLINE.values()])[:, None]
    expected = low + shares * (high - low) + random.normal(0, 0.06, len(low))
    leniency = random.normal(0, 0.05, (_PANELISTS, 1, 1))
    care = np.where(np.arange(_PANELISTS) == _ERRATIC, 2.5, 1.0)[:, None, None]
    ratings = [
        expected + spread * (leniency + care * random.normal(0, 0.08, (_PANELISTS, 1, len(low))))
        for spread in (1.0, 0.7)
    ]
    panelists = [f"sim-P{number + 1:02}" for number in range(_PANELISTS)]
    index = pd.MultiIndex.from_product(
        [[1, 2], panelists, [*_BORDERLINE], test.q.index], names=["round", "panelist", "level", "item"]
    )
    percent = 5 * np.rint(20 * np.clip(ratings, 0.05, 0.95)).astype(int)
    return pd.DataFrame({"rating": percent.ravel()}, index)
