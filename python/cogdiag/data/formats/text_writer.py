"""CSV that a spreadsheet opens with its names intact, and with no formulas."""

import codecs
import gzip
import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.data.cells import text_bytes
from cogdiag.data.parallel import each
from cogdiag.errors import DataError

_ROWS_AT_ONCE = 1 << 15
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
    """The lines are joined here, since Arrow's writer quotes all text or none, and writes every digit."""

    def compressed(content: Any) -> Any:
        return gzip.compress(content, 4, mtime=0) if zipped else content

    def encode(part: pa.Table) -> Any:
        id_place = 0 if part.column_names[0] == "id" else None
        cells = [
            _cells(column.combine_chunks(), place == id_place, rounded)
            for place, column in enumerate(part.columns)
        ]
        return compressed(_lines(cells, separator))

    # Excel takes a file for UTF-8 only by its mark. Plain ASCII needs none, and other programs prefer none.
    marked = plain = True
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            header = _lines([_text_cells(pa.array([name]), False) for name in table.column_names], separator)
            texts = [header, *map(text_bytes, filter(_is_text, table.columns))]
            plain = plain and all(text.max(initial=0) < 128 for text in texts)
            if number == 0:
                marked = not plain
                file.write(compressed(codecs.BOM_UTF8 * marked + header.tobytes()))
            parts = [table.slice(first, _ROWS_AT_ONCE) for first in range(0, len(table), _ROWS_AT_ONCE)]
            for done, lines in enumerate(each(encode, parts, len(table), threads), 1):
                file.write(lines)
                progress(done / len(parts))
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


def _is_text(column: Any) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _lines(cells: list[pa.Array], separator: str) -> NDArray[np.uint8]:
    last = pc.binary_join_element_wise(cells[-1], "\n", "", null_handling="replace")
    return text_bytes(pc.binary_join_element_wise(*cells[:-1], last, separator, null_handling="replace"))


def _cells(column: pa.Array, are_ids: bool, rounded: bool) -> pa.Array:
    if _is_text(column):
        return _text_cells(column.cast(pa.string()), are_ids)
    if rounded and column.type == pa.float64() and not are_ids:
        values = (
            np.nan_to_num(column.to_numpy(zero_copy_only=False), nan=0)
            if column.null_count
            else column.to_numpy()
        )
        if values.min() >= 0 and values.max() <= 1:
            text = _ten_decimals(values)
            return pc.if_else(column.is_valid(), text, None) if column.null_count else text
    return column.cast(pa.string())


@cache
def _digits() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Four characters a word: "0.00" to "1.00", and "0000" to "9999"."""
    leading = "".join(f"{hundredths / 100:.2f}" for hundredths in range(101))
    following = "".join(f"{number:04}" for number in range(10_000))
    return np.frombuffer(leading.encode(), np.uint32), np.frombuffer(following.encode(), np.uint32)


def _ten_decimals(probabilities: NDArray[np.float64]) -> pa.Array:
    """By look-up, which takes a fraction of the time of finding a float's shortest digits."""
    leading, following = _digits()
    words = np.empty((len(probabilities), 3), np.uint32)
    rest = np.rint(probabilities * 1e10).astype(np.int64)
    for place in (2, 1):
        whole, rest = rest, rest // 10_000
        words[:, place] = following.take(whole - rest * 10_000)
    words[:, 0] = leading.take(rest)
    offsets = np.arange(0, words.nbytes + 1, 12, dtype=np.int32)
    return pa.StringArray.from_buffers(len(words), pa.py_buffer(offsets), pa.py_buffer(words))


def _text_cells(text: pa.Array, are_ids: bool) -> pa.Array:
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
