from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Planes: TypeAlias = NDArray[np.uint8]
_Profiles: TypeAlias = NDArray[np.uint32]
_Counts: TypeAlias = NDArray[np.int32]

__version__: str
MAX_SKILLS: int
MAX_ITEM_SKILLS: int
BOUND: float
INSTRUCTION_SET: str
INSTRUCTION_SETS: list[str]

def default_threads() -> int: ...
def pack(
    blocks: Sequence[NDArray[Any]], missing: Sequence[float], threads: int
) -> tuple[_Planes, tuple[int, int] | None]: ...
def count_answers(planes: _Planes, n_items: int) -> tuple[_Counts, _Counts]: ...

class Item:
    def __init__(self, skills: int, design: _Floats | None, link: str, monotone: bool) -> None: ...
    def maximise(self, right: _Floats, wrong: _Floats) -> _Floats: ...

class Solution:
    @property
    def success(self) -> _Floats: ...
    @property
    def proportions(self) -> _Floats: ...
    @property
    def deviance(self) -> float: ...
    @property
    def remaining(self) -> float: ...
    @property
    def converged(self) -> bool: ...
    @property
    def passes(self) -> int: ...
    @property
    def starts(self) -> int: ...
    @property
    def agreed(self) -> int: ...

class Structure:
    def __init__(self, items: Sequence[Item], profiles: _Profiles) -> None: ...
    @property
    def n_classes(self) -> int: ...
    def calibrate(
        self,
        planes: _Planes,
        *,
        starts: int | None,
        initial: Sequence[tuple[_Floats, _Floats]],
        tolerance: float,
        max_passes: int,
        seed: int,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> Solution: ...

class Scorer:
    def __init__(
        self, needs: _Profiles, profiles: _Profiles, success: _Floats, proportions: _Floats
    ) -> None: ...
    def expect(self, planes: _Planes, threads: int) -> tuple[float, _Floats]: ...
    def score(
        self, planes: _Planes, rule: str, thresholds: Sequence[float], threads: int
    ) -> tuple[_Floats, _Profiles, _Profiles, _Floats, _Counts, _Counts]: ...
