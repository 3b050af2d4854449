"""DataFrames as Arrow tables of numbers, truth values and text, which every writer takes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.cells import spell
from cogdiag.errors import DataError


def as_tables(chunks: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """All with the types of the first."""
    schema = None
    for table in map(_as_arrow, chunks):
        schema = table.schema if schema is None else schema
        try:
            yield table if table.schema == schema else table.cast(schema)
        except (ValueError, pa.ArrowException) as error:
            raise DataError(f"The chunks of a table must have the same columns and types: {error}") from None


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    levels = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    names = [*table.index.names, *table.columns]
    columns = [*levels, *(column for _, column in table.items())]
    headings = [
        " ".join(map(spell, name)).strip() if isinstance(name, tuple) else spell(name) for name in names
    ]
    return pa.table([_column(column) for column in columns], names=headings)


def _column(values: Any) -> Any:
    """Numbers, truth values or text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.array.codes.astype(np.int32)
        labels = _column(values.dtype.categories)
        if labels.type not in (pa.string(), pa.large_string()):
            return labels.take(pa.array(codes, mask=codes < 0))
        return pa.DictionaryArray.from_arrays(
            codes, pa.array(labels.to_pylist(), pa.string()), mask=codes < 0
        )
    typed = values.dtype.kind in "biuf" or isinstance(values.dtype, pd.StringDtype)
    if typed or pd.api.types.infer_dtype(values) in ("string", "boolean", "floating", "mixed-integer-float"):
        # Given a Series, Arrow looks for attributes among its labels, and pandas hashes them all.
        return pa.array(
            values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array, from_pandas=True
        )
    return pa.array([spell(value) or None for value in values.tolist()], pa.string())
