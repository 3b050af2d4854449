"""A text file as UTF-8, from the encoding that is declared or marked."""

import codecs
import gzip
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import webencodings

from cogdiag.data.names import option
from cogdiag.errors import DataError
from cogdiag.resources import require_memory

_BLOCK = 1 << 16
# What a byte of text comes to once its cells are columns: a score and its comma take five.
_GROWTH = 4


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
    codec = lookup(encoding)
    job = f"Reading {path.name}", "Split it into parts."
    require_memory(_GROWTH * (permitted := path.stat().st_size), *job)
    out = pa.BufferOutputStream()
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        try:
            for text in webencodings.iter_decode(
                iter(lambda: file.read(_BLOCK), b""), codec, errors="strict"
            )[0]:
                out.write(text.encode())
                if out.tell() > permitted:  # A compressed file's size says little.
                    require_memory(_GROWTH * (permitted := 2 * out.tell()), *job)
        except UnicodeDecodeError as error:
            line = 1 + out.getvalue().to_pybytes().count(b"\n") + error.object[: error.start].count(b"\n")
            raise DataError(
                f"Line {line} of {path.name} is not {encoding} text. "
                "Say which encoding the file has, such as "
                f"{option('encoding', 'cp1252')} for Western Europe or 'gbk' for China, or save it as UTF-8."
            ) from None
    return out.getvalue()
