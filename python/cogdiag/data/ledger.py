"""The ids of responses that are read in chunks. They would outweigh the answers, so they wait on disk."""

import mmap
import tempfile
import weakref
from bisect import bisect
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.data.digests import digests, repeated
from cogdiag.data.layout import Arranged
from cogdiag.data.problems import MOST_LISTED, Problem, Problems
from cogdiag.errors import DataError


class _Chunk(NamedTuple):
    source: str
    start: int
    rows: "pd.Index[int] | None"
    """Each examinee's row in the source, if they have just one."""


@dataclass
class Ledger:
    count: int = 0
    chunks: list[_Chunk] = field(default_factory=list)
    _first: "pd.Index[Any] | None" = None
    _first_kind: str = ""
    _items: tuple[str, ...] = ()

    def enter(self, arranged: Arranged) -> Arranged:
        """Record a chunk. Examinees without ids are numbered on from the chunks before."""
        grid, ids = arranged.grid, arranged.ids
        if self._first is None:
            self._first, self._first_kind, self._items = ids, _kind(arranged), arranged.items
        else:
            self._refuse_unlike(arranged)
            if arranged.is_numbered:
                arranged = replace(arranged, ids=ids + self.count)
            else:
                self._spool(self._first, ids)
        self.chunks.append(
            _Chunk(grid.source, self.count, grid.cells.index if len(grid) == len(ids) else None)
        )
        self.count += len(ids)
        return arranged

    def _refuse_unlike(self, arranged: Arranged) -> None:
        source, first = arranged.grid.source, self.chunks[0].source
        if len(arranged.ids) and (kind := _kind(arranged)) != self._first_kind:
            raise DataError(
                f"The ids are {self._first_kind} at the start of {first}, but {kind} in {source}. "
                "Give every file the same kind of id, or pass id='' (--id '') to number the examinees."
            )
        if arranged.items != self._items:
            raise DataError(f"{source} has other items than {first}. Name the items in the Q-matrix.")

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lives as long as the ledger.
        weakref.finalize(self, file.close)
        return file

    def _spool(self, first: "pd.Index[Any]", ids: "pd.Index[Any]") -> None:
        kind = pa.int64() if first.dtype.kind == "i" else pa.large_string()
        try:
            if len(self.chunks) == 1:
                self._writer = pa.ipc.new_stream(self._file, pa.schema({"id": kind}))
            for own in (first, ids) if len(self.chunks) == 1 else (ids,):
                self._writer.write(pa.table({"id": pa.array(own, from_pandas=True).cast(kind)}))
        except OSError as error:
            raise DataError(
                f"Cannot keep the ids in {tempfile.gettempdir()}: {error.strerror or error}. "
                "Set TMPDIR to a folder with more room."
            ) from None

    def _spooled(self) -> pa.ChunkedArray:
        """Mapped from the file, so that they take memory only when they are looked at."""
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()["id"]

    def _batches(self) -> Any:
        self._file.seek(0)
        return (batch["id"] for batch in pa.ipc.open_stream(self._file))

    @property
    def ids(self) -> "pd.Index[Any]":
        """Of two chunks or more."""
        if self._first_kind == _NUMBERED:
            return pd.RangeIndex(1, self.count + 1, name="id")
        ids: pd.Index[Any] = pd.Index(self._spooled().to_pandas(), name="id", copy=False)
        return ids

    def refuse_repeats(self, problems: Problems) -> None:
        """Between chunks: each has been checked within itself."""
        if len(self.chunks) < 2 or self._first_kind == _NUMBERED:
            return
        self._writer.close()
        found, end = np.empty(self.count, np.uint64), 0
        for ids in self._batches():
            found[end : (end := end + len(ids))] = digests(ids)
        if not len(suspects := repeated(found)[:MOST_LISTED]):
            return
        seen: dict[object, int] = {}
        end = 0
        for ids in self._batches():
            start, end = end, end + len(ids)
            rows = np.flatnonzero(np.isin(digests(ids), suspects))
            for place, who in zip((start + rows).tolist(), ids.take(rows).to_pylist(), strict=True):
                if who is not None and (earlier := seen.setdefault(who, place)) < start:
                    source, row = self._place(earlier)
                    fault = f"The id {who!r} stands {f'on row {row} of' if row else 'in'} {source}, and again"
                    problems.add(Problem(*self._place(place), "id", fault, _OWN_ID))

    def _place(self, examinee: int) -> tuple[str, int | None]:
        chunk = self.chunks[bisect(self.chunks, examinee, key=lambda chunk: chunk.start) - 1]
        return chunk.source, None if chunk.rows is None else int(chunk.rows[examinee - chunk.start])


_NUMBERED = "absent"
_OWN_ID = "Give each examinee an id of their own, and keep all their answers in one file."


def _kind(arranged: Arranged) -> str:
    return (
        _NUMBERED if arranged.is_numbered else "whole numbers" if arranged.ids.dtype.kind == "i" else "text"
    )
