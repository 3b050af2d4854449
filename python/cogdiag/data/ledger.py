"""The ids of responses that are read in chunks, and the checks that span the chunks."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogdiag.data.digests import digests, repeated
from cogdiag.data.problems import MOST_LISTED, Problem, Problems
from cogdiag.data.spill import Spill
from cogdiag.errors import DataError

_NUMBERED = "absent"
_KINDS = {"i": "whole numbers", "u": "whole numbers", "f": "floating-point numbers"}
_OWN_ID = "Give each examinee an id of their own, and keep all their answers in one file."


class _Chunk(NamedTuple):
    source: str
    start: int
    kind: str
    """Of the ids."""
    items: tuple[str, ...]


@dataclass
class Ledger:
    count: int = 0
    _chunks: list[_Chunk] = field(default_factory=list)
    _ids: "Spill[pd.Index[Any]]" = field(default_factory=Spill)
    _rows: "Spill[pd.Index[int] | None]" = field(default_factory=Spill)
    """Each examinee's row in the source, if they have just one."""

    def record(
        self,
        source: str,
        ids: "pd.Index[Any]",
        items: tuple[str, ...],
        numbered: bool,
        rows: "pd.Index[int] | None" = None,
    ) -> "pd.Index[Any]":
        """A chunk's ids. Examinees who came without any are numbered on from the chunks before."""
        kind = _NUMBERED if numbered else _KINDS.get(ids.dtype.kind, "text")
        self._chunks.append(chunk := _Chunk(source, self.count, kind, items))
        first = self._chunks[0]
        if len(ids) and kind != first.kind:
            raise DataError(
                f"The ids are {first.kind} at the start of {first.source}, but {kind} in {chunk.source}. "
                "Give every file the same kind of id, or pass id='' (--id '') to number the examinees."
            )
        if chunk.items != first.items:
            raise DataError(
                f"{chunk.source} has other items than {first.source}. Name the items in the Q-matrix."
            )
        self.count += len(ids)
        if numbered:
            return ids + chunk.start
        self._ids.append(ids)
        self._rows.append(rows)
        return ids

    @property
    def ids(self) -> "pd.Index[Any]":
        if not self._ids:
            return pd.RangeIndex(1, self.count + 1, name="id")
        first, *rest = self._ids.mapped()
        return first.append(rest)

    def refuse_repeats(self, problems: Problems) -> None:
        """Between chunks: each has been checked within itself."""
        if len(self._ids) < 2:
            return
        found = np.empty(self.count, np.uint64)
        for chunk, ids in zip(self._chunks, self._ids, strict=True):
            found[chunk.start : chunk.start + len(ids)] = digests(ids)
        if not len(suspects := repeated(found)[:MOST_LISTED]):
            return
        seen: dict[object, tuple[_Chunk, int | None]] = {}
        for chunk, ids, rows in zip(self._chunks, self._ids, self._rows, strict=True):
            places = np.flatnonzero(np.isin(digests(ids), suspects) & ids.notna())
            for place, who in zip(places.tolist(), ids[places].tolist(), strict=True):
                row = None if rows is None else int(rows[place])
                earlier, its_row = seen.setdefault(who, (chunk, row))
                if earlier is not chunk:
                    where = f"on row {its_row} of" if its_row else "in"
                    fault = f"The id {who!r} stands {where} {earlier.source}, and again"
                    fault += "" if row else f" in {chunk.source}"
                    problems.add(Problem(chunk.source, row, "id", fault, _OWN_ID))
