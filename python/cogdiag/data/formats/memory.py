"""Tables in memory: pandas, NumPy, lists, mappings, and whatever offers Arrow."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cogdiag.data.formats.arrow import from_arrow
from cogdiag.data.grid import Grid
from cogdiag.errors import DataError


def is_array(source: Any) -> bool:
    """Whether a source has no names for its columns."""
    return (isinstance(source, np.ndarray) and not source.dtype.names) or (
        isinstance(source, list | tuple) and not (source and isinstance(source[0], Mapping))
    )


def as_matrix(source: Any, what: str) -> NDArray[Any]:
    """An array or nested lists as a matrix; a flat one is a single row."""
    try:
        if np.ma.isMaskedArray(source):
            source = np.ma.filled(source.astype(float if source.dtype.kind in "biuf" else object), np.nan)
        matrix = np.atleast_2d(np.asarray(source))
    except ValueError:
        raise DataError(f"The rows of {what} differ in length. Use NaN for an empty cell.") from None
    if matrix.ndim != 2:
        raise DataError(f"The shape of {what} is {matrix.shape}, but a table has two dimensions.")
    return matrix.astype(matrix.dtype.newbyteorder("="), copy=False)


def grid_of(source: Any, what: str) -> Grid:
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    elif is_array(source):
        matrix = as_matrix(source, what)
        kind = object if matrix.dtype == object else None  # pandas would try other types, and may overflow.
        cells = pd.DataFrame(matrix, columns=[""] * matrix.shape[1], dtype=kind, copy=False)
        return Grid(cells, what, indexed=True, headed=False)
    elif isinstance(source, Mapping | list | tuple | np.ndarray):
        one_row = isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values()))
        try:
            source = pd.DataFrame([source] if one_row else source)
        except ValueError as error:
            raise DataError(f"Cannot make a table of {what}: {error}.") from None
    if isinstance(source, pd.DataFrame):
        numbered = isinstance(source.columns, pd.RangeIndex) or source.columns.dtype.kind == "i"
        headed = not (numbered and source.columns.equals(pd.RangeIndex(source.shape[1])))
        return Grid(source, what, indexed=True, headed=headed)
    if hasattr(source, "__dask_graph__") and hasattr(source, "columns"):
        raise DataError(
            f"Cannot read {what} from a Dask frame here. fit, evaluate, compare and Model.score take one, "
            "and read_partitions takes the options of read_responses for it; for anything else, call "
            ".compute() first."
        )
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        try:
            return from_arrow(pa.table(source), what)
        except (pa.ArrowException, TypeError) as error:
            raise DataError(f"Cannot make a table of {what}: {error}.") from None
    if hasattr(source, "__array__"):
        return grid_of(np.asarray(source), what)
    raise DataError(
        f"Give {what} as a path, a DataFrame, an Arrow table or a 2-D array, not as {type(source).__name__}."
    )
