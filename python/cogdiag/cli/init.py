from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import cogdiag as cd


def init(folder: Path = Path(), /, *, templates: Annotated[bool, Parameter(negative=())] = False) -> None:
    """Write a commented study file, with simulated example data to put your own in place of.

    Parameters
    ----------
    folder
        Where to write it. No file there is overwritten.
    templates
        Write copies of the report templates too, to adapt.
    """
    study = cd.init_study(folder, templates=templates)
    if templates:
        print(f'The templates are in {folder / "templates"}. Set templates = "templates" under [reports].')
    print(f"The study is {study}. To run it: cogdiag run {study}")
