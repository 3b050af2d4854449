"""Text with fields at fixed positions."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cogdiag.data.cells import spell
from cogdiag.data.formats.decoding import lookup, read_pieces
from cogdiag.data.grid import MAX_COLUMNS, Grid
from cogdiag.errors import DataError

Fields: TypeAlias = Mapping[str, tuple[int, int]]
"""The first and last position of each, counting from 1."""
_Width: TypeAlias = Callable[[str], int]

_CHARACTERS = "characters"
_FILLER = "\ufdd0"  # Unicode sets it aside for a program's own use.
_LINES_SURVEYED = 1000


def field_positions(positions: Mapping[str, Any]) -> Fields:
    """Check fields given as (first, last), as "first-last" or as one position."""
    fields = {}
    for name, span in positions.items():
        text = "-".join(map(spell, span)) if isinstance(span, list | tuple) else spell(span)
        found = re.fullmatch(r"\s*([1-9]\d{0,6})\s*(?:-\s*(\d{1,7})\s*)?", text)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise DataError(
                f"The position of {name!r} is {span!r}. Give its first and last characters, counting from 1, "
                "as in '9-48'."
            )
        fields[name] = int(found[1]), int(found[2] or found[1])
    return fields


def read_fixed(path: Path, encoding: str, fields: Fields, size: int | None) -> Iterator[Grid]:
    """The named fields of each line, whole or in pieces of about `size` bytes."""
    units, unit, reach, first_line = _units(encoding), None, 0, 1
    for text, share in read_pieces(path, encoding, size):
        if not text:
            raise DataError(f"{path.name} is empty.")
        lines = _lines(text)
        unit = unit or _unit_of(lines, units, fields, path.name)
        if spread := unit not in (None, _CHARACTERS):
            lines = _spread(lines, units[str(unit)])
        reach, cells = max(reach, pc.max(pc.utf8_length(lines)).as_py() or 0), {}
        for name, (first, last) in fields.items():
            if (share == 1 and first > reach) or last > reach + MAX_COLUMNS:
                raise DataError(
                    f"The field {name!r} is at {first} to {last}, but the longest line of {path.name} has "
                    f"{reach} {unit or _CHARACTERS}. Check the positions."
                )
            # Editors drop the spaces that end a line, and those are blanks.
            field = pc.utf8_rpad(pc.utf8_slice_codeunits(lines, first - 1, last), last - first + 1)
            cells[name] = pc.replace_substring(field, _FILLER, "") if spread else field
        numbers = pd.RangeIndex(first_line, first_line := first_line + len(lines))
        grid = replace(Grid.of_text(pa.table(cells), path.name, list(cells), numbers), share=share)
        yield (
            grid.noting(f"The lines of {path.name} are even in {unit}, so positions count those.")
            if spread
            else grid
        )


def _lines(text: memoryview) -> pa.Array:
    # Scanners from the days of DOS end a file with Ctrl-Z.
    whole = pa.array([bytes(text).removesuffix(b"\x1a")], pa.large_binary()).view(pa.large_string())
    lines = pc.split_pattern(whole, "\n" if pc.match_substring(whole, "\n")[0].as_py() else "\r").flatten()
    return pc.utf8_rtrim(lines if lines[-1].as_py() else lines[:-1], "\r")


def _units(encoding: str) -> dict[str, _Width]:
    """What a program may have counted as it padded the fields, each with the room that a character takes."""
    encode = lookup(encoding).codec_info.encode
    return {
        _CHARACTERS: lambda character: 1,
        "bytes": lambda character: max(len(encode(character, "replace")[0]) // len(encode(" ")[0]), 1),
        "columns on screen": lambda character: 1 + (unicodedata.east_asian_width(character) in "WF"),
    }


def _spread(lines: pa.Array, width: _Width) -> pa.Array:
    """With fillers after each wide character, so that every position holds one."""
    text = "\n".join(lines.to_pylist())
    table = {ord(character): character.ljust(width(character), _FILLER) for character in set(text)}
    return pa.array(text.translate(table).split("\n"), pa.large_string())


def _unit_of(lines: pa.Array, units: dict[str, _Width], fields: Fields, source: str) -> str | None:
    """The unit in which the lines are of even length; None if they are ASCII, so that all units agree."""
    is_ascii = pc.string_is_ascii(lines)
    if pc.all(is_ascii, min_count=0).as_py():
        return None
    wide = lines.filter(pc.invert(is_ascii))[:_LINES_SURVEYED]
    sample = pa.concat_arrays([wide, lines.filter(is_ascii)[:_LINES_SURVEYED]])
    lengths: dict[str, Any] = {}
    for unit, width in units.items():
        own = np.asarray(pc.utf8_length(_spread(sample, width)))
        if not any(np.array_equal(own, other) for other in lengths.values()):
            lengths[unit] = own
    for unit, own in lengths.items():
        if all(_is_evener(own, other) for other in lengths.values() if other is not own):
            return unit
    last_start, end = max(fields.values())
    if pc.all(pc.string_is_ascii(pc.utf8_slice_codeunits(wide, 0, last_start - 1))).as_py():
        return _CHARACTERS  # No field is shifted.
    if len(ending := [unit for unit, own in lengths.items() if own[: len(wide)].max() == end]) == 1:
        return ending[0]
    raise DataError(
        f"{source} has wide or accented letters, and its lines do not show whether positions count "
        f"{' or '.join(lengths)}. Name the last field of the lines too, or save the file as CSV."
    )


def _is_evener(own: Any, other: Any) -> bool:
    """Whether clearly more pairs of lines are equally long by this measure alone than by the other alone."""

    def n_pairs(*lengths: Any) -> int:
        return int(np.square(np.unique(np.column_stack(lengths), axis=0, return_counts=True)[1]).sum())

    return n_pairs(own) - n_pairs(own, other) > 2 * (n_pairs(other) - n_pairs(own, other))
