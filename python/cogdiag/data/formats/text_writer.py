"""CSV that a spreadsheet opens with its names intact, and with no formulas."""

import codecs
import gzip
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.data.cells import text_buffers, text_bytes
from cogdiag.data.parallel import each
from cogdiag.errors import DataError

_ROWS_AT_ONCE = 1 << 15
_SMALL = 256
_FORMULA = r"^\s*[=+\-@]."
_NUMBER = r"^[+\-]\d+([.,]\d+)?$"
# With no brackets, quotes or bars, a sign can start no function and no link: -Nx3_k, +1-555-0100.
_INERT = r"^[+\-@][\pL\pN_.@\- ]*$"
_NEEDS_QUOTES = ',;"\t\r\n'


def write_delimited(
    tables: Iterable[pa.Table],
    path: Path,
    separator: str,
    *,
    zipped: bool,
    rounded: bool,
    threads: int,
    progress: Callable[[float], object],
) -> None:
    """The core joins the lines, since Arrow's writer quotes all text or none, and writes every digit."""

    def compressed(content: Any) -> Any:
        return gzip.compress(content, 4, mtime=0) if zipped else content

    def encode(columns: list[Any]) -> tuple[Any, bool]:
        """The lines, and whether they are ASCII."""
        lines = _core.join_lines(columns, separator)
        return compressed(lines), lines.max(initial=0) < 128

    def encode_rows(part: pa.Table) -> tuple[Any, bool]:
        id_place = 0 if part.column_names[0] == "id" else None
        return encode(
            [
                _cells(column.combine_chunks(), place == id_place, rounded)
                for place, column in enumerate(part.columns)
            ]
        )

    def parts() -> Iterator[tuple[Any, bool]]:
        for number, table in enumerate(tables):
            if number == 0:
                yield encode([_cells(pa.array([name]), False, False) for name in table.column_names])
            slices = [table.slice(first, _ROWS_AT_ONCE) for first in range(0, len(table), _ROWS_AT_ONCE)]
            for done, part in enumerate(each(encode_rows, slices, len(table), threads), 1):
                yield part
                progress(done / len(slices))

    # Excel takes a file for UTF-8 only by its mark. Plain ASCII needs none, and other programs prefer none.
    head = list(islice(rest := parts(), 2))
    plain = not (marked := not all(is_ascii for _, is_ascii in head))
    with path.open("wb") as file:
        if marked:
            file.write(compressed(codecs.BOM_UTF8))
        for content, is_ascii in chain(head, rest):
            file.write(content)
            plain &= is_ascii
    if not (plain or marked) and path.is_file():
        _prepend(compressed(codecs.BOM_UTF8), path)


def _prepend(start: bytes, path: Path) -> None:
    with path.open("r+b") as file:
        while block := file.read(1 << 24):
            file.seek(-len(block), os.SEEK_CUR)
            shifted = start + block
            file.write(shifted[: len(block)])
            start = shifted[len(block) :]
        file.write(start)


def _cells(column: pa.Array, are_ids: bool, rounded: bool) -> Any:
    """A column as the core takes it: probabilities, or else some texts and a code for each cell."""
    if rounded and column.type == pa.float64() and not are_ids:
        values = column.to_numpy(zero_copy_only=False)
        if not ((values < 0) | (values > 1)).any():
            return values
    texts, codes = _coded(column)
    is_text = texts.type in (pa.string(), pa.large_string())
    texts = texts.cast(pa.string()).fill_null("")
    data, offsets = text_buffers(_escaped(texts, are_ids) if is_text else texts)
    return data[offsets[0] : offsets[-1]].tobytes(), offsets - offsets[0], codes


def _coded(column: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """Few values where that comes cheap, so that each is spelt once. An empty cell may have the code -1."""
    if pa.types.is_dictionary(column.type) and 0 < len(column.dictionary) <= len(column):
        values, codes = column.dictionary, column.indices
    elif column.type == pa.bool_():
        values, codes = pa.array([False, True]), column
    elif pa.types.is_integer(column.type) and _are_small(column):
        values, codes = pa.array(np.arange(_SMALL)), column
    else:
        values = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        return values, np.arange(len(column), dtype=np.int32)
    codes = codes.cast(pa.int32())
    return values, (codes.fill_null(-1) if codes.null_count else codes).to_numpy()


def _are_small(numbers: pa.Array) -> bool:
    return all(end in range(_SMALL) for end in pc.min_max(numbers).as_py().values())


def _escaped(text: pa.Array, are_ids: bool) -> pa.Array:
    characters = text_bytes(text)
    if _holds_any(characters, "=+-@"):
        harmless = pc.match_substring_regex(text, _INERT if are_ids else _NUMBER)
        formulas = pc.and_not(pc.match_substring_regex(text, _FORMULA), harmless)
        if are_ids and pc.any(formulas).as_py():
            raise DataError(
                f"A spreadsheet would run the id {text.filter(formulas)[0].as_py()!r} as a formula, and CSV "
                "cannot prevent that without changing it. Write .xlsx or .parquet, which keep it as text."
            )
        text = pc.if_else(formulas, pc.utf8_replace_slice(text, 0, 0, "'"), text)
    if _holds_any(characters, _NEEDS_QUOTES):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f"[{_NEEDS_QUOTES}]"), quoted, text)
    return text


def _holds_any(characters: NDArray[np.uint8], wanted: str) -> bool:
    return any((characters == byte).any() for byte in wanted.encode())
