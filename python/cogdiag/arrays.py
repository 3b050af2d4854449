"""Names for the kinds of array that the package passes around."""

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Profiles: TypeAlias = NDArray[np.uint32]
"""Sets of skills: bit k stands for skill k."""

_Scalar = TypeVar("_Scalar", bound=np.generic)


def frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    array.setflags(write=False)
    return array


def independent_columns(matrix: Floats) -> list[int]:
    """The columns that are not combinations of earlier ones."""
    basis, kept = np.empty((len(matrix), 0)), []
    for place, column in enumerate(matrix.T):
        rest = column - basis @ (basis.T @ column)
        if (norm := np.linalg.norm(rest)) > 1e-8 * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / norm])
            kept.append(place)
    return kept


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(np.divide(above, np.where(np.greater(below, 0), below, np.nan)), dtype=float)
