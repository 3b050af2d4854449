from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, final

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
    blocks: Sequence[NDArray[Any]], missing: Sequence[float], threads: int, tops: Sequence[int] = ...
) -> tuple[_Planes, tuple[int, int] | None]: ...
def count_answers(planes: _Planes, n_items: int) -> tuple[_Counts, _Counts]: ...
def overlaps(
    given: NDArray[np.bool_], weights: _Floats, first: Sequence[int], second: Sequence[int], threads: int
) -> _Floats: ...
def sort_by_group(
    planes: _Planes,
    n_items: int,
    weights: _Floats | None,
    groups: NDArray[np.int16] | None,
    n_groups: int,
    threads: int,
) -> tuple[_Planes, _Floats | None, list[int]]: ...

@final
class Block:
    @staticmethod
    def create(
        n_cells: int, order: Sequence[tuple[int, int]], link: str, design: _Floats, start: _Floats
    ) -> Block: ...
    @staticmethod
    def fixed(success: Sequence[float]) -> Block: ...
    def maximise(self, counts: _Floats) -> _Floats: ...

@final
class Distribution:
    @staticmethod
    def fixed(profiles: _Profiles, shares: Sequence[float]) -> Distribution: ...
    @staticmethod
    def log_linear(profiles: _Profiles, terms: Sequence[int]) -> Distribution: ...
    @staticmethod
    def higher_order(
        profiles: _Profiles,
        n_slopes: int,
        nodes: Sequence[float],
        node_weights: Sequence[float],
        intercepts: tuple[float, float],
        slopes: tuple[float, float],
    ) -> Distribution: ...
    def maximise(self, counts: _Floats) -> tuple[_Floats, _Floats]: ...
    def scores(self, coefficients: Sequence[float]) -> _Floats: ...

@final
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

@final
class Structure:
    @staticmethod
    def create(
        items: Sequence[tuple[int, int, Sequence[int]]],
        blocks: Sequence[Block],
        profiles: _Profiles,
        n_groups: int,
        distribution: Distribution | None,
        prior: _Floats,
    ) -> Structure: ...
    @property
    def n_classes(self) -> int: ...

@final
class Sample:
    @staticmethod
    def create(
        structure: Structure, parts: Sequence[tuple[_Planes, _Floats | None, int]], threads: int
    ) -> Sample: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def cost(self) -> float: ...
    def expect(self, probabilities: _Floats, kind: int, threads: int) -> tuple[float, _Floats]: ...
    def subsample(self, n_rows: int, seed: int, threads: int) -> Sample: ...

class _Source(Protocol):
    @property
    def n_rows(self) -> int: ...
    @property
    def cost(self) -> float: ...
    def expect(self, probabilities: _Floats, kind: int, /) -> tuple[float, _Floats]: ...
    def subsample(self, n_rows: int, seed: int, /) -> _Source: ...

def calibrate(
    structure: Structure,
    source: Sample | _Source,
    *,
    starts: int | None,
    initial: Sequence[tuple[_Floats, _Floats]],
    axes: Sequence[tuple[_Floats, _Floats]] = (),
    tolerance: float,
    max_passes: int,
    seed: int,
    with_deviance: bool = True,
    threads: int,
    progress: Callable[[float], object] | None,
) -> Solution: ...

@final
class Features:
    @staticmethod
    def create(
        matrix: _Floats, items: Sequence[int], scales: _Floats, shifts: _Floats, n_squared: int = 0
    ) -> Features: ...

@final
class Scorer:
    @staticmethod
    def create(needs: _Profiles, profiles: _Profiles, success: _Floats, proportions: _Floats) -> Scorer: ...
    def expect(self, planes: _Planes, weights: _Floats | None, threads: int) -> tuple[float, _Floats]: ...
    def products(
        self, planes: _Planes, weights: _Floats | None, threads: int, features: Features
    ) -> _Floats: ...
    def by_profile(
        self, planes: _Planes, weights: _Floats | None, threads: int, features: Features
    ) -> _Floats: ...
    def expected_pairs(self, planes: _Planes, weights: _Floats | None, threads: int) -> _Floats: ...
    def classifications(
        self,
        planes: _Planes,
        weights: _Floats | None,
        threads: int,
        rule: str,
        thresholds: Sequence[float],
        confusion: bool,
        judge: Scorer,
    ) -> _Floats: ...
    def person_fit(self, planes: _Planes, threads: int) -> _Floats: ...
    def score(
        self, planes: _Planes, rule: str, thresholds: Sequence[float], threads: int
    ) -> tuple[_Floats, _Profiles, _Profiles, _Floats, _Counts, _Counts]: ...

def join_lines(
    columns: Sequence[tuple[bytes, _Counts, _Counts] | _Floats], separator: str
) -> NDArray[np.uint8]: ...
