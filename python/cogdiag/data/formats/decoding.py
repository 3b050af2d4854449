"""A text file as UTF-8, from the encoding that is declared or marked."""

import codecs
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import webencodings

from cogdiag.data.names import option
from cogdiag.errors import DataError
from cogdiag.resources import require_memory

_BLOCK = 1 << 18
# What a byte of text comes to once its cells are columns: a score and its comma take five.
_GROWTH = 4
_LINE_END = re.compile(rb"(?:\r\n|\n|\r)(?=[^\r\n])")
# No cell is this long: the odd quote is then an inch mark or the like, which the parser takes as it is.
_MOST_QUOTED_LINES = 1000


class Piece(NamedTuple):
    """A run of whole rows."""

    text: memoryview
    share: float
    """How much of the file has been read. Only the last piece has 1."""


def lookup(encoding: str) -> Any:
    """By the names that browsers use, or by Python's."""
    try:
        codec = webencodings.lookup(encoding) or webencodings.Encoding(encoding, codecs.lookup(encoding))
        "".encode(codec.codec_info.name)  # Python also lists codecs that are not for text.
    except LookupError:
        raise DataError(
            f"There is no encoding {encoding!r}. Try utf-8, cp1252, gbk, big5 or shift_jis."
        ) from None
    return codec


def read_text(path: Path, encoding: str) -> str:
    [whole] = read_pieces(path, encoding, None)
    return str(whole.text, "utf-8")


def read_pieces(path: Path, encoding: str, size: int | None) -> Iterator[Piece]:
    """Pieces of about `size` bytes, or else the whole."""
    blocks, n_held, permitted = list[bytes](), 0, size or 0
    for block, share in _decoded(path, encoding):
        blocks.append(block)
        if (n_held := n_held + len(block)) <= 1.25 * permitted:
            continue
        text, start = b"".join(blocks), 0
        # The last piece is never short, since it may end in a row of totals.
        while size and len(text) - start > 1.25 * size and (end := _row_end(text, start, start + size)):
            yield Piece(memoryview(text)[start:end], share)
            start = end
        blocks, n_held = [text[start:]], len(text) - start
        permitted = size if size and start else 2 * n_held
        require_memory(_GROWTH * permitted, f"Reading {path.name}", "Split it into parts.")
    yield Piece(memoryview(b"".join(blocks)), 1.0)


def _decoded(path: Path, encoding: str) -> Iterator[tuple[bytes, float]]:
    codec, length, line = lookup(encoding), path.stat().st_size, 1
    with path.open("rb") as raw, gzip.open(raw) if path.suffix.lower() == ".gz" else raw as file:
        try:
            for text in webencodings.iter_decode(iter(lambda: file.read(_BLOCK), b""), codec, "strict")[0]:
                yield (block := text.encode()), raw.tell() / (length + 1) if length else 0
                line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        except UnicodeDecodeError as error:
            if error.object.startswith(b"PK\3\4"):
                raise DataError(
                    f"{path.name} is a zip archive. Unpack it, or if it is a workbook, name it .xlsx."
                ) from None
            line += error.object[: error.start].count(b"\n")
            raise DataError(
                f"Line {line} of {path.name} is not {encoding} text. Say which encoding the file has, such "
                f"as {option('encoding', 'cp1252')} for Western Europe or 'gbk' for China, or save it as "
                "UTF-8."
            ) from None


def _row_end(text: bytes, start: int, least: int) -> int:
    """The first end of a line from `least` on that no quote since `start` spans; 0 if there is none yet."""
    quotes, start = 0, least if (quote := text.find(b'"', start, least)) < 0 else quote
    for nth, found in enumerate(_LINE_END.finditer(text, least)):
        quotes, start = quotes + text.count(b'"', start, found.end()), found.end()
        if quotes % 2 == 0 or nth == _MOST_QUOTED_LINES:
            return start
    return 0
