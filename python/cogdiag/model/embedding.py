"""Scoring with arrays in and out, for programs that count microseconds."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogdiag import _core
from cogdiag.arrays import Floats, Profiles
from cogdiag.data.coding import Codes, as_list
from cogdiag.data.packed import Planes
from cogdiag.data.packing import CORE_TYPES
from cogdiag.data.qmatrix import QMatrix
from cogdiag.data.responses import read_responses
from cogdiag.errors import DataError
from cogdiag.resources import thread_count


class Scores(NamedTuple):
    """What `Model.score_array` returns: a row per examinee, and in the first three a column per skill."""

    probabilities: Floats
    """Of mastery; NaN for someone with no answers."""
    mastered: NDArray[np.bool_]
    """False where the skill is not decided."""
    decided: NDArray[np.bool_]
    """False where the skill is tied, or no answer bears on it."""
    profile_probability: Floats
    answered: NDArray[np.int32]
    total: NDArray[np.int32]


def score_array(
    scorer: _core.Scorer,
    q: QMatrix,
    responses: Any,
    rule: str,
    thresholds: list[float],
    missing: Codes,
    threads: int | None,
) -> Scores:
    threads = thread_count(threads)
    planes = _packed(responses, q, missing, threads)
    mastery, mastered, decided, chance, answered, total = scorer.score(planes, rule, thresholds, threads)
    if q.steps:
        answered = _core.count_answers(planes | q.later_bits, len(q.items))[0]
    n_skills = len(thresholds)
    return Scores(mastery.T, _bits(mastered, n_skills), _bits(decided, n_skills), chance, answered, total)


def _packed(responses: Any, q: QMatrix, missing: Codes, threads: int) -> Planes:
    """Plain numbers go straight to the core. The reader takes all else, and explains any fault."""
    if not isinstance(responses, np.ndarray | list | tuple):
        raise DataError(
            f"score_array takes an array or a list, not a {type(responses).__name__}. "
            "Use Model.score, which matches items by name."
        )
    with suppress(TypeError, ValueError, OverflowError):
        matrix = responses if isinstance(responses, np.ndarray) else np.array(responses, float)
        matrix = matrix[None] if matrix.ndim == 1 else matrix
        codes = _codes(tuple(as_list(missing)), q.tops) if missing is not None else ()
        if type(matrix) is np.ndarray and matrix.dtype in CORE_TYPES and matrix.shape[1:] == (len(q.tops),):
            planes, stray = _core.pack((matrix,), codes, threads, q.tops if q.steps else ())
            if not stray:
                return planes
    return read_responses(responses, q, missing=missing, threads=threads).planes


@lru_cache
def _codes(missing: tuple[Any, ...], tops: tuple[int, ...]) -> tuple[float, ...]:
    codes = tuple(map(float, missing))
    if set(codes).intersection(range(max(tops) + 1)):
        raise ValueError("A code is a score.")
    return codes


def _bits(profiles: Profiles, n_skills: int) -> NDArray[np.bool_]:
    octets = profiles.astype("<u4", copy=False).view(np.uint8).reshape(-1, 4)
    return np.unpackbits(octets, 1, n_skills, "little").view(bool)
