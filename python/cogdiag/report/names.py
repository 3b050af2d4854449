"""File names for ids and classes. None is a path, and no two are the same on any file system."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.data.cells import spell
from cogdiag.errors import DataError

_LONGEST = 50  # At up to four bytes a character, within the usual 255.
_SAFE = re.compile(rf"\w([\w.\- ]{{0,{_LONGEST - 2}}}\w)?")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.IGNORECASE)


def file_stems(labels: "pd.Index[Any]") -> Iterator[str]:
    """Each label itself where that is safe, and otherwise what is safe of it, "~" and a hash."""
    folded = np.fromiter((hash(_folded(text)) for text in _texts(labels)), np.int64, len(labels))
    alike = pd.Index(folded).duplicated(keep=False)
    suspects = pd.Index(list(_texts(labels[alike])))
    if suspects.has_duplicates:
        raise DataError(
            f"The id {suspects[suspects.duplicated()][0]!r} occurs twice, so two reports would have the same "
            "name. Give each examinee their own id."
        )
    return map(_stem, _texts(labels), map(bool, alike))


def _texts(labels: Iterable[Any]) -> Iterator[str]:
    return map(spell, labels)


def _folded(text: str) -> str:
    """What file systems that ignore case and the composition of accents would see."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.upper().casefold())


def _stem(text: str, has_lookalike: bool) -> str:
    if not has_lookalike and _SAFE.fullmatch(text) and not _DEVICE.fullmatch(text):
        return text
    readable = re.sub(r"\W+", "_", text).strip("_")[: _LONGEST - 10]
    return f"{readable or '_'}~{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:16]}"
