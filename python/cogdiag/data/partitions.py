"""Responses that Dask's workers read, each its own partitions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from cogdiag.data.coding import as_list
from cogdiag.data.description import Description
from cogdiag.data.held import in_order
from cogdiag.data.ledger import Ledger
from cogdiag.data.problems import Problems
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.reader import NoExaminees
from cogdiag.data.responses import Responses, read_responses
from cogdiag.data.tables import as_path, files_in
from cogdiag.errors import DataError, listing, require_choice
from cogdiag.extras import require_extra
from cogdiag.resources import thread_count

_T = TypeVar("_T")
_Tabulate = Callable[[Responses], pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False)
class Partitions:
    """What `read_partitions` returns. Nothing has been read yet."""

    frame: Any
    """A Dask DataFrame; or None, if the partitions are files."""
    files: Mapping[str, Path]
    """By their names within the folder."""
    q: QMatrix
    options: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    path: Path | None = None
    """Of the folder, or of the one file."""

    def __repr__(self) -> str:
        return f"Partitions({len(self.names):,} of them, {len(self.q.chains):,} items)"

    @property
    def names(self) -> list[str]:
        return list(self.files or map(_numbered, range(self.frame.npartitions)))

    @property
    def threads(self) -> int:
        return int(self.options["threads"])

    def carrying(self, *columns: str) -> "Partitions":
        carry = dict.fromkeys([*as_list(self.options.get("carry", ())), *columns])
        return replace(self, options={**self.options, "carry": list(carry)})

    def tasks(self, each: Callable[[Responses], _T], no_rows: _T) -> list[Any]:
        """A `Delayed` for each partition, which hands it to `each`. A file without rows gives `no_rows`."""
        from dask.delayed import delayed

        if not self.files:
            self._columns()
        read = delayed(partial(_read_partition, self.q, self.options, each, no_rows))
        return list(map(read, self.files.values() or self.frame.to_delayed(), self.names))

    def to_frame(self, each: _Tabulate) -> Any:
        """A lazy Dask DataFrame of the tables that `each` gives."""
        from dask.dataframe import from_delayed

        if not self.files:
            read = partial(_read_partition, self.q, self.options, each, None)
            return self.frame.map_partitions(
                lambda piece, partition_info: read(piece, _numbered(partition_info["number"])),
                meta=each(self._columns()),
            )
        each = partial(_with_ids, each) if len(self.files) > 1 else each
        for task in self.tasks(lambda responses: each(responses).iloc[:0], None):
            if (meta := task.compute()) is not None:
                return from_delayed(self.tasks(each, meta), meta)
        raise self.no_examinees()

    def tables(
        self, each: _Tabulate, progress: Callable[[float], object] | None
    ) -> Iterator[tuple[pd.DataFrame, Description]]:
        """The same tables, brought here one by one. Files' ids are checked as they are in a folder."""
        tasks = self.tasks(
            lambda responses: (each(responses), Description.of(responses), responses.items), None
        )
        ledger, any_rows = Ledger(), False
        for done, (name, result) in enumerate(zip(self.names, in_order(tasks), strict=True), 1):
            if progress:
                progress(done / len(tasks))
            if result:
                (table, description, items), any_rows = result, True
                if self.files:
                    table.index = ledger.record(name, table.index, items, not has_ids(table.index))
                yield table, description + Description(notes=self.notes)
        if not any_rows:
            raise self.no_examinees()
        ledger.refuse_repeats(Problems())

    def no_examinees(self) -> DataError:
        return DataError(
            f"There are no examinees in {listing(self.names, 3)}: no rows stand below the header."
        )

    def _columns(self) -> Responses:
        """A frame with no rows. A fault in its columns shows before any work is sent out."""
        return read_responses(self.frame._meta, self.q, **self.options)


def _numbered(partition: int) -> str:
    return f"partition {partition}"


def _read_partition(
    q: QMatrix,
    options: Mapping[str, Any],
    each: Callable[[Responses], _T],
    no_rows: _T,
    source: Any,
    name: str,
) -> _T:
    try:
        return each(read_responses(source, q, **options))
    except NoExaminees:
        return no_rows
    except DataError as error:
        raise type(error)(f"In {name}: {error}") from None


def has_ids(ids: "pd.Index[Any]") -> bool:
    """Whether a file's examinees came with ids, and were not just numbered."""
    return not isinstance(ids, pd.RangeIndex)


def _with_ids(each: _Tabulate, responses: Responses) -> pd.DataFrame:
    if not has_ids(responses.ids):
        raise DataError(
            "There are no ids, and every file would be numbered from 1. Add ids, or use score_file."
        )
    return each(responses)


def is_partitioned(source: Any) -> bool:
    return isinstance(source, Partitions) or _is_dask_frame(source)


def _is_dask_frame(source: Any) -> bool:
    return hasattr(type(source), "__dask_graph__") and hasattr(type(source), "select_dtypes")


def read_partitions(source: Any, q: Any, **options: Any) -> Partitions:
    """Have Dask's workers read responses, for `fit`, `evaluate`, `compare`, `Model.score` and `score_file`.

    Parameters
    ----------
    source
        A Dask DataFrame; or a folder, which every worker must see under the same path. Each of its
        tables is a partition.
    q, options
        As for `read_responses`, which each partition goes through. `threads` is for each, and by default 1.
    """
    require_extra("dask", "Work on a cluster")
    for name in options:
        require_choice(
            "option", name, sorted({*(read_responses.__kwdefaults__ or ())} - {"progress", "problems"})
        )
    q = read_qmatrix(
        q, partial_credit=options.pop("partial_credit", None), encoding=options.get("encoding", "utf-8")
    )
    options["threads"] = 1 if options.get("threads") is None else thread_count(options["threads"])
    if isinstance(key := options.get("key"), PathLike):  # Workers may have started in another folder.
        options["key"] = as_path(key).absolute()
    if _is_dask_frame(source):
        return Partitions(source, {}, q, options)
    if not isinstance(source, str | PathLike):
        raise DataError(
            f"Give the partitions as a Dask DataFrame or a folder, not as {type(source).__name__}."
        )
    if not (path := as_path(source).absolute()).is_dir():
        return Partitions(None, {path.name: path}, q, options, path=path)
    tables, others = files_in(path)
    notes = (f"Files that are not tables were left unused: {listing(others)}.",) if others else ()
    return Partitions(None, {str(file.relative_to(path)): file for file in tables}, q, options, notes, path)


def as_partitions(source: Any, q: QMatrix, threads: int | None, **options: Any) -> Partitions:
    """From a Dask DataFrame, or from partitions that must be for the same items."""
    if not isinstance(source, Partitions):
        return read_partitions(source, q, threads=threads, **options)
    if given := [name for name, value in options.items() if value is not None]:
        raise DataError(f"These partitions have their options already. Give {given[0]} to read_partitions.")
    if source.q.tops != q.tops or (source.q.items != q.items and q.named and source.q.named):
        raise DataError("These partitions are for other items or top scores. Read them with this Q-matrix.")
    return replace(source, q=q) if q.named else source
