"""Text with fields at fixed positions."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cogdiag.data.formats.decoding import lookup, read_utf8
from cogdiag.data.grid import MAX_COLUMNS, Grid
from cogdiag.errors import DataError


def read_fixed(path: Path, encoding: str, positions: Mapping[str, tuple[int, int]]) -> Grid:
    """The named fields of each line. Positions count characters from 1, and include both ends."""
    content = read_utf8(path, encoding)
    whole = pa.LargeStringArray.from_buffers(1, pa.array([0, content.size]).buffers()[1], content)
    lines = pc.split_pattern(whole, "\n" if pc.match_substring(whole, "\n")[0].as_py() else "\r").flatten()
    lines = pc.utf8_rtrim(lines, "\r")
    reach = pc.max(pc.utf8_length(lines)).as_py()
    if _is_padded_by_bytes(lines[:1000].to_pylist(), encoding, max(last for _, last in positions.values())):
        raise DataError(
            f"The lines of {path.name} are padded to a number of bytes, but positions count characters, so a "
            "name with wide letters would shift the answers. Save it as CSV, or without the names."
        )
    fields = {}
    for name, (first, last) in positions.items():
        if first > reach or last > reach + MAX_COLUMNS:
            raise DataError(
                f"The field {name!r} is at {first} to {last}, but the longest line of {path.name} has "
                f"{reach} "
                "characters. Check the positions."
            )
        # Editors drop the spaces that end a line, and those are blanks.
        fields[name] = pc.utf8_rpad(pc.utf8_slice_codeunits(lines, first - 1, last), last - first + 1)
    return Grid.of_text(pa.table(fields), path.name, list(fields), pd.RangeIndex(1, len(lines) + 1))


def _is_padded_by_bytes(lines: list[str], encoding: str, end: int) -> bool:
    """Whether the lines are more even in bytes than in characters, or reach their end only in bytes."""
    codec = lookup(encoding).codec_info
    sizes = [(len(line), len(codec.encode(line, "replace")[0])) for line in lines if line.strip()]
    wide = [(characters, size) for characters, size in sizes if size > characters]
    evener = len({size for _, size in sizes}) < len({characters for characters, _ in sizes})
    return evener or (bool(wide) and all(characters < end == size for characters, size in wide))
