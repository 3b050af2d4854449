"""What the cells of a column hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.arrays import Floats
from cogdiag.data.names import fold

Column: TypeAlias = "pd.Series[Any]"
Rows: TypeAlias = NDArray[np.intp]
Places: TypeAlias = NDArray[np.unsignedinteger[Any]]
"""In a short list, and so in a narrow type."""

BLANKS = frozenset({"", "na", "nan", "<na>"})
_TRUTHS = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def number(value: object) -> float | None:
    """The number in a cell, with a decimal point or comma. 1,250 could be either of two, so it is none."""
    text = fold(value).replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(text) and not _THOUSANDS.fullmatch(text):
        return float(text.replace(",", "."))
    return None


def numbers(column: Column) -> Floats:
    """The number in each cell, or NaN. Commas are decimal if any cell shows that they are."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float)
    if (text := arrow_text(column)) is None:
        text = pa.chunked_array([list(map(spell, column.tolist()))], pa.string())
    commas = pc.unique(text.filter(pc.match_substring(text, ","))).to_pylist()
    decimal_commas = any(number(cell) is not None for cell in commas)
    found, end = np.empty(len(text)), 0
    for chunk in text.chunks:
        cells = pc.utf8_trim_whitespace(pc.replace_substring(chunk, ",", ".") if decimal_commas else chunk)
        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            values = list(map(number, map(spell, cells.to_pylist())))
        found[end : (end := end + len(chunk))] = np.asarray(values, float)
    return found


def spell(value: Any) -> str:
    """A cell as text: nothing for a missing value, and no point after a whole number."""
    if isinstance(value, str):
        return value
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def token(value: object) -> str:
    """One spelling for the cells that mean the same, such as 1, "1.0", " 1,0" and True, or "b" and "B"."""
    return _token(spell(value))


@lru_cache(maxsize=4096)
def _token(text: str) -> str:
    folded, value = fold(text), number(text)
    return _TRUTHS.get(folded, folded) if value is None else spell(value)


def shown(value: object) -> object:
    """A cell for a message: a number if it is plainly one, and otherwise its text."""
    text = spell(value).strip()
    if (found := number(text)) is not None and spell(found) == text:
        return int(found) if text.lstrip("-").isdigit() else found
    return text if len(text) <= 60 else f"{text[:57]}..."


@dataclass(frozen=True)
class Marks:
    """A column as its few values, and the place of each cell's among them. Some values may not occur."""

    codes: Places
    values: list[object]

    @classmethod
    def of(cls, column: Column) -> "Marks":
        if (text := arrow_text(column)) is not None and (marks := _single_characters(text)):
            return marks
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu" and len(column):
            whole = column.to_numpy()
            if (high := int(whole.max())) - (low := int(whole.min())) < 128:
                return cls((whole - low).astype(np.uint8), list(range(low, high + 1)))
        try:
            codes, values = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError, OverflowError):  # Lists, say, which no code matches.
            codes, values = pd.factorize(column.astype(object).map(spell))
        return cls(codes.astype(np.min_scalar_type(len(values))), values.tolist())

    @classmethod
    def of_characters(cls, points: NDArray[np.unsignedinteger[Any]]) -> "Marks":
        """From the code points of cells that each hold one character."""
        low, high = int(points.min(initial=127)), int(points.max(initial=0))
        if high > 127:
            distinct, codes = np.unique(points, return_inverse=True)
            return cls(codes.astype(np.uint32), [chr(point) for point in distinct])
        return cls((points - low).astype(np.uint8, copy=False), [*map(chr, range(low, high + 1))])

    @classmethod
    def joined(cls, parts: Sequence["Marks"]) -> "Marks":
        places: dict[object, int] = {}
        tables = [[places.setdefault(value, len(places)) for value in part.values] for part in parts]
        kind = np.min_scalar_type(len(places))
        codes = [np.array(table, kind).take(part.codes) for table, part in zip(tables, parts, strict=True)]
        return cls(np.concatenate(codes), list(places))


def arrow_text(column: "Column | pd.Index[Any]") -> "pa.ChunkedArray | None":
    """The text behind a column, if Arrow holds it."""
    if isinstance(column.array, pd.arrays.ArrowExtensionArray):
        held = pa.array(column.array)
        if held.type in (pa.string(), pa.large_string()):
            return held if isinstance(held, pa.ChunkedArray) else pa.chunked_array([held])
    return None


def text_buffers(text: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.signedinteger[Any]]]:
    """Arrow's own bytes, and the offsets at which the cells start and the last one ends."""
    _, offsets, data = text.buffers()
    ends: NDArray[Any] = np.frombuffer(offsets, np.int32 if text.type == pa.string() else np.int64)
    return np.frombuffer(data or b"", np.uint8), ends[text.offset : text.offset + len(text) + 1]


def text_bytes(text: "pa.Array | pa.ChunkedArray") -> NDArray[np.uint8]:
    """The bytes of all the cells, end to end."""
    chunks = text.chunks if isinstance(text, pa.ChunkedArray) else [text]
    pieces = [data[ends[0] : ends[-1]] for data, ends in map(text_buffers, filter(len, chunks))]
    return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, np.uint8), *pieces])


def _single_characters(text: pa.ChunkedArray) -> Marks | None:
    """Most answers are one character, and then the bytes can serve as codes with no hashing."""
    pieces = [np.empty(0, np.uint8)]
    for data, ends in map(
        text_buffers, filter(len, (text.fill_null("") if text.null_count else text).chunks)
    ):
        if (lengths := ends[1:] - ends[:-1]).max() > 1:
            return None
        points = data[ends[0] : ends[-1]]
        if len(points) < len(lengths):
            points, filled = np.full(len(lengths), ord(" "), np.uint8), points
            points[lengths.astype(bool)] = filled
        pieces.append(points)
    return Marks.of_characters(np.concatenate(pieces))


def is_blank(text: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Which cells hold nothing but spaces, in text that has no nulls."""
    blank: NDArray[np.bool_] = np.asarray(pc.binary_length(text)) == 0
    # As signed bytes, all that could be part of a space come at or below the space itself.
    if any(text_bytes(chunk).view(np.int8).min(initial=127) <= ord(" ") for chunk in text.chunks):
        blank |= np.asarray(pc.utf8_is_space(text))
    return blank


def tidy(column: Column) -> Column:
    """A column in pandas' usual types. Text loses its stray spaces, and is missing if that is all."""
    tidied: Column
    if (text := arrow_text(column)) is not None:
        text = pc.utf8_trim_whitespace(text)
        if pc.any(empty := pc.equal(pc.binary_length(text), 0)).as_py():
            text = pc.if_else(empty, None, text)
        tidied = text.to_pandas()
    elif isinstance(column.dtype, pd.ArrowDtype):
        tidied = pa.array(column.array).to_pandas(integer_object_nulls=True)
    elif column.dtype.kind == "O":
        tidied = column.astype(object).map(
            lambda cell: cell.strip() or None if isinstance(cell, str) else cell
        )
    else:
        return column
    tidied.index, tidied.name = column.index, column.name
    return tidied
