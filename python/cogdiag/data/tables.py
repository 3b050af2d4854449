"""Tables from files."""

import io
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import webencodings
from pyarrow import csv

from cogdiag.errors import DataError

FilePath: TypeAlias = str | PathLike[str]


def read_table(path: FilePath, *, encoding: str = "utf-8") -> pd.DataFrame:
    """Read a CSV file with every cell as text; an empty cell is missing."""
    try:
        data = webencodings.decode(Path(path).read_bytes(), encoding, errors="strict")[0].encode()
        names = csv.open_csv(io.BytesIO(data)).schema.names
        as_text = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        )
        frame: pd.DataFrame = csv.read_csv(io.BytesIO(data), convert_options=as_text).to_pandas()
    except (OSError, LookupError, ValueError) as error:
        raise DataError(f"Cannot read {path}: {error}") from None
    return frame
