"""Adding up what has been gathered over several sets of examinees."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, TypeVar

_T = TypeVar("_T")


def added(values: Iterable[_T]) -> _T:
    """In their order. Tuples add place by place and dicts key by key, and None is nothing."""
    total: _T = reduce(_add, values, None)
    return total


def _add(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict):
        return first | {key: _add(first.get(key), value) for key, value in second.items()}
    if isinstance(first, tuple):
        return tuple(map(_add, first, second))
    return first + second
