"""A text file as UTF-8, from the encoding that is declared or marked."""

import codecs
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import webencodings

from cogdiag.data.names import option
from cogdiag.errors import DataError
from cogdiag.resources import require_memory

_BLOCK = 1 << 16
# What a byte of text comes to once its cells are columns: a score and its comma take five.
_GROWTH = 4
_LINE_END = re.compile(rb"(?:\r\n|\n|\r)(?=[^\r\n])")
# No cell is this long: the odd quote is then an inch mark or the like, which the parser takes as it is.
_MOST_QUOTED_LINES = 1000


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


def read_utf8(path: Path, encoding: str) -> pa.Buffer:
    [(content, _)] = read_pieces(path, encoding, None)
    return content


def read_pieces(path: Path, encoding: str, size: int | None) -> Iterator[tuple[pa.Buffer, float]]:
    """Runs of whole rows of about `size` bytes, each with the share of the file read, which is 1 at last."""
    codec, length = lookup(encoding), path.stat().st_size
    job = f"Reading {path.name}", "Split it into parts."
    require_memory(_GROWTH * (permitted := size or length), *job)
    held, lines = bytearray(), 1
    with path.open("rb") as raw, gzip.open(raw) if path.suffix.lower() == ".gz" else raw as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        try:
            for text in webencodings.iter_decode(blocks, codec, errors="strict")[0]:
                held += text.encode()
                if len(held) > permitted:  # A compressed file's size says little.
                    require_memory(_GROWTH * (permitted := 2 * len(held)), *job)
                # The last piece is never short, since it may end in a row of totals.
                while size and len(held) > 1.25 * size and (end := _row_end(held, size)):
                    piece, held = pa.py_buffer(held).slice(0, end), held[end:]
                    lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
                    yield piece, raw.tell() / (length + 1)
        except UnicodeDecodeError as error:
            line = lines + held.count(b"\n") + error.object[: error.start].count(b"\n")
            raise DataError(
                f"Line {line} of {path.name} is not {encoding} text. "
                "Say which encoding the file has, such as "
                f"{option('encoding', 'cp1252')} for Western Europe or 'gbk' for China, or save it as UTF-8."
            ) from None
    yield pa.py_buffer(held), 1.0


def _row_end(text: bytearray, start: int) -> int:
    """The end of the first line from `start` that is outside quotes; 0 if there is none yet."""
    quotes = text.count(b'"', 0, start) if b'"' in text else 0
    for nth, found in enumerate(_LINE_END.finditer(text, start)):
        quotes, start = quotes + text.count(b'"', start, found.end()), found.end()
        if quotes % 2 == 0 or nth == _MOST_QUOTED_LINES:
            return start
    return 0
