"""Values that stay on Dask's workers, and sums over them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar
from uuid import uuid4

from cogdiag.errors import Unavailable
from cogdiag.sums import added

_FAN_IN = 8

_T = TypeVar("_T")
_U = TypeVar("_U")


@dataclass(frozen=True, eq=False)
class Held(Generic[_T]):
    """A value for each partition. If a worker dies, Dask makes its values again from their source."""

    values: Sequence[Any]
    """Persisted `Delayed` objects."""
    get: Any
    """The scheduler that holds them."""

    @classmethod
    def of(cls, tasks: Sequence[Any], get: Any = None) -> "Held[Any]":
        get = get or _dask().get_scheduler(collections=tasks)
        return cls(_dask().persist(*tasks, scheduler=get), get)

    @property
    def client(self) -> Any:
        return _client_of(self.get)

    def map(self, each: Callable[[_T], _U]) -> "Held[_U]":
        from dask.delayed import delayed

        self._require_open()
        return Held.of([delayed(each)(value) for value in self.values], self.get)

    def total(self, each: Callable[[_T], _U]) -> _U:
        """The results are `added` up a tree that depends on the number of partitions alone."""
        self._require_open()
        graph = {value.key: value.dask[value.key] for value in self.values}
        keys = _layer(graph, "cogdiag-sum", [(each, key) for key in graph])
        while len(keys) > _FAN_IN:
            keys = _layer(
                graph, "cogdiag-add", [(added, keys[i : i + _FAN_IN]) for i in range(0, len(keys), _FAN_IN)]
            )
        total: _U = added(self.get(graph, keys))
        return total

    def _require_open(self) -> None:
        if self.client and self.client.status == "closed":
            raise Unavailable(
                "The Dask client that held the examinees has been closed. Ask for statistics while it is "
                "open, or open another and call cd.evaluate(fit.model, responses)."
            )


def in_order(tasks: Sequence[Any]) -> Iterator[Any]:
    """The results of `Delayed` tasks. A cluster works ahead, by as many as it has threads."""
    client = _client_of(_dask().get_scheduler(collections=tasks))
    ahead, started = sum(client.nthreads().values()) if client else 0, deque[Any]()
    for task in tasks:
        started.append(task.persist())
        if len(started) > ahead:
            yield started.popleft().compute()
    yield from (task.compute() for task in started)


def _dask() -> Any:
    return import_module("dask.base")


def _client_of(get: Any) -> Any:
    """None under Dask's schedulers for one machine."""
    return getattr(get, "__self__", None)


def _layer(graph: dict[Any, Any], name: str, tasks: list[tuple[Any, ...]]) -> list[Any]:
    """Add tasks to a graph, and give their keys. `delayed` would take longer to build than they to run."""
    name = f"{name}-{uuid4().hex}"
    layer = {(name, place): task for place, task in enumerate(tasks)}
    graph |= layer
    return list(layer)
