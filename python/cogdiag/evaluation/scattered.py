"""Examinees on Dask's workers. Each partition is packed once and stays there."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from cogdiag import _core
from cogdiag.arrays import Floats
from cogdiag.data.description import Description
from cogdiag.data.digests import digests
from cogdiag.data.held import Held
from cogdiag.data.partitions import Partitions, has_ids
from cogdiag.data.responses import Responses
from cogdiag.data.screening import pull_of_the_rest
from cogdiag.errors import DataError, listing
from cogdiag.evaluation.cohort import Cohort, Part
from cogdiag.evaluation.examinees import Examinees, coded_groups, read_groups, read_weights
from cogdiag.model.specification import Specification
from cogdiag.resources import thread_count
from cogdiag.sums import added

_STARTS_AT_ONCE = 12
"""The search's threads only wait for the cluster, so each start can have one."""

_T = TypeVar("_T")


class _Census(NamedTuple):
    """What is gathered while partitions are packed. It adds up."""

    description: Description
    pull: Floats
    n_counted: int
    weight: float
    items: dict[tuple[str, ...], None]
    groups: "list[pd.Index[Any]]"
    id_sums: list[int | None]
    """For each partition, a checksum of its ids."""


_NOBODY = _Census(Description(), np.zeros(()), 0, 0, {}, [], [None])


class _Shard:
    """A partition's examinees."""

    def __init__(self, parts: Iterable[Part], census: _Census) -> None:
        # What Dask has sent between workers may be misaligned.
        self.parts = [
            part if part.weights is None else part._replace(weights=np.require(part.weights, None, "A"))
            for part in parts
        ]
        self.census = census

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shard, (self.parts, self.census)

    def __sizeof__(self) -> int:
        """Dask weighs this before it moves or spills a value."""
        return sum(planes.nbytes + getattr(weights, "nbytes", 0) for planes, weights, _ in self.parts)


def _pack(
    weights: str | None, groups: str | None, share: float, is_file: bool, responses: Responses
) -> _Shard:
    """With its own group codes, and its weights as given."""
    codes, names = (None, pd.Index([])) if groups is None else read_groups(groups, responses)
    examinees = Examinees(
        responses,
        None if weights is None else read_weights(weights, responses),
        codes,
        tuple(map(str, names)),
    )
    parts = [part for part in examinees.unscaled_parts() if part.size(0)]
    census = _Census(
        examinees.description,
        pull_of_the_rest(responses, share),
        sum(part.planes.shape[1] for part in parts),
        sum(part.size() for part in parts),
        {responses.items: None},
        [names] if len(names) else [],
        [
            int(pd.util.hash_array(digests(responses.ids)).sum())
            if is_file and has_ids(responses.ids)
            else None
        ],
    )
    return _Shard(parts, census)


def _aligned(names: "pd.Index[Any]", scale: float, shard: _Shard) -> _Shard:
    """With the group codes and the scale of the weights that all partitions share."""
    codes = names.get_indexer(shard.census.groups[0]).tolist() if shard.census.groups else [0]
    return _Shard(
        (
            Part(planes, None if weights is None else weights * scale, codes[group])
            for planes, weights, group in shard.parts
        ),
        shard.census,
    )


def _refuse_copies(names: list[str], id_sums: list[int | None]) -> None:
    """Ids stay on their workers, so one that stands in two files goes unseen. A copy of a file does not."""
    first: dict[int, str] = {}
    for name, checksum in zip(names, id_sums, strict=True):
        if checksum is not None and first.setdefault(checksum, name) != name:
            raise DataError(f"{name} holds the same ids as {first[checksum]}. Keep one of them.")


class Scattered(Cohort):
    def __init__(self, partitions: Partitions, weights: Any, groups: Any) -> None:
        for option, value in {"weights": weights, "groups": groups}.items():
            if not isinstance(value, str | None):
                raise DataError(
                    f"With Dask, {option} must be the name of a column of the responses. "
                    f"Add one, as in responses.assign({option}=...), and pass {option}={option!r}."
                )
        partitions = partitions.carrying(*(name for name in (weights, groups) if name is not None))
        pack = partial(_pack, weights, groups, 1 / len(partitions.names), bool(partitions.files))
        packed: Held[_Shard] = Held.of(partitions.tasks(pack, _Shard([], _NOBODY)))
        census = _Census(*packed.total(lambda shard: shard.census))
        if not census.items:
            raise partitions.no_examinees()
        _refuse_copies(partitions.names, census.id_sums)
        self.items, *others = census.items
        if others:
            raise DataError(
                f"Some partitions have the items {listing(self.items, 3)}, and others "
                f"{listing(others[0], 3)}. "
                "Name the items in the Q-matrix."
            )
        first, *rest = census.groups or [pd.Index([])]
        names = coded_groups(first.append(rest))[1]
        self.groups, self._is_weighted = tuple(map(str, names)), weights is not None
        self._description, self._pull = census.description + Description(notes=partitions.notes), census.pull
        self._shards = packed.map(partial(_aligned, names, census.n_counted / (census.weight or 1)))
        self.refuse_empty()

    def total(self, each: Callable[[Part], _T]) -> _T:
        return self._shards.total(lambda shard: added(map(each, shard.parts)))

    def source(self, specification: Specification, threads: int | None) -> "tuple[_Source, int]":
        encoded = self._shards.map(partial(_Encoded, specification, self.threads_per_part(threads)))
        return _Source.of(encoded, ()), _STARTS_AT_ONCE if encoded.client else 1

    def threads_per_part(self, threads: int | None) -> int:
        return 1 if threads is None else thread_count(threads)

    @property
    def is_weighted(self) -> bool:
        return self._is_weighted

    @property
    def description(self) -> Description:
        return self._description

    @property
    def pull(self) -> Floats:
        return self._pull


_Draws = tuple[tuple[float, int], ...]
"""A subsample, as the share and the seed of each draw that led to it."""


class _Encoded:
    """A shard as the core sweeps it for one model, and its subsamples. They are kept between passes."""

    def __init__(self, specification: Specification, threads: int, shard: _Shard) -> None:
        self._specification, self._threads, self._shard = specification, threads, shard
        self._samples: dict[_Draws, _core.Sample] = {
            (): _core.Sample.create(specification.core_structure, shard.parts, threads)
        }
        self._lock = RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Encoded, (self._specification, self._threads, self._shard)

    def __sizeof__(self) -> int:
        return self._shard.__sizeof__()

    def _sample(self, draws: _Draws) -> _core.Sample:
        with self._lock:
            if draws not in self._samples:
                whole, (share, seed) = self._sample(draws[:-1]), draws[-1]
                n_rows = math.ceil(share * whole.n_rows)
                self._samples[draws] = whole.subsample(n_rows, seed, self._threads) if n_rows else whole
            return self._samples[draws]

    def measure(self, draws: _Draws) -> tuple[int, float]:
        return self._sample(draws).n_rows, self._sample(draws).cost

    def expect(self, draws: _Draws, probabilities: Floats, kind: int) -> tuple[float, Floats]:
        return self._sample(draws).expect(probabilities, kind, self._threads)


@dataclass(frozen=True, eq=False)
class _Source:
    """What the core's search calls, from any of its threads."""

    encoded: Held[_Encoded]
    draws: _Draws
    n_rows: int
    cost: float

    @classmethod
    def of(cls, encoded: Held[_Encoded], draws: _Draws) -> "_Source":
        return cls(encoded, draws, *encoded.total(partial(_Encoded.measure, draws=draws)))

    def expect(self, probabilities: Floats, kind: int) -> tuple[float, Floats]:
        return self.encoded.total(
            partial(_Encoded.expect, draws=self.draws, probabilities=probabilities, kind=kind)
        )

    def subsample(self, n_rows: int, seed: int) -> "_Source":
        return _Source.of(self.encoded, (*self.draws, (min(n_rows / self.n_rows, 1), seed)))
