"""Finding repeated ids by sorting digests, which is many times quicker than a hash table of strings."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogdiag.data.cells import arrow_text, spell, text_bytes

Digests: TypeAlias = NDArray[np.uint64]

_MOST_BYTES = 64
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def digests(ids: "pd.Index[Any]") -> Digests:
    """A number for each id, whatever the others are. Different ids nearly always get different ones."""
    if ids.dtype.kind in "iu":
        return ids.to_numpy(np.int64, copy=True).view(np.uint64)
    text = arrow_text(ids)
    return _of_text(
        pa.array(map(spell, ids.tolist()), pa.large_string()) if text is None else text.fill_null("")
    )


def _of_text(text: "pa.Array | pa.ChunkedArray") -> Digests:
    lengths = np.asarray(pc.binary_length(text))
    if (is_long := lengths > _MOST_BYTES).any():
        found = _of_text(pc.if_else(is_long, "", text))
        found[is_long] = pd.util.hash_array(np.asarray(text.filter(is_long), object))
        return found
    n_words = (int(lengths.max(initial=1)) + 7) // 8
    words = np.frombuffer(text_bytes(pc.ascii_rpad(text, 8 * n_words, "\0")).tobytes(), np.uint64)
    found = np.zeros(len(text), np.uint64)
    for word in words.reshape(len(text), n_words).T[::-1]:  # From the end, where padding leaves 0 as it is.
        found = (found ^ found >> np.uint64(29)) * _SCRAMBLE + word
    return found


def repeated(values: Digests) -> Digests:
    """Those that occur more than once. It sorts `values` in place."""
    values.sort()
    return np.unique(values[1:][values[1:] == values[:-1]])
