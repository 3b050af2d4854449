"""Profiles and patterns as numbers and as text. The first skill is the lowest bit and the first character."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cogdiag.arrays import Floats, Profiles, frozen
from cogdiag.errors import DataError


def bits(profiles: ArrayLike, n_skills: int) -> NDArray[np.uint8]:
    """A row per profile and a 0/1 column per skill."""
    as_bytes = np.ascontiguousarray(profiles, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(as_bytes, axis=1, count=n_skills, bitorder="little")


def spell(profiles: ArrayLike, n_skills: int, decided: ArrayLike | None = None) -> list[str]:
    """Write profiles as text, with "?" for the skills that are not among the decided ones."""
    characters = bits(profiles, n_skills) + ord("0")
    if decided is not None:
        characters[bits(decided, n_skills) == 0] = ord("?")
    spelt: list[str] = characters.view(f"S{n_skills}").ravel().astype(str).tolist()
    return spelt


def parse(texts: Iterable[object], n_skills: int, where: str) -> Profiles:
    numbers = []
    for text in texts:
        if not isinstance(text, str) or len(text) != n_skills or text.strip("01"):
            raise DataError(
                f"{where}: {text!r} must be text of {n_skills} characters, each 0 or 1, such as "
                f"{'1'.ljust(n_skills, '0')!r}."
            )
        numbers.append(int(text[::-1], 2))
    if len(set(numbers)) < len(numbers):
        raise DataError(f"{where}: a pattern is listed twice. List each once.")
    return np.array(numbers, dtype=np.uint32)


def everything(n_skills: int) -> Profiles:
    return np.arange(1 << n_skills, dtype=np.uint32)


@cache
def pattern_names(n_skills: int) -> tuple[str, ...]:
    return tuple(spell(everything(n_skills), n_skills))


@cache
def pattern_bits(n_skills: int) -> NDArray[np.uint8]:
    return frozen(bits(everything(n_skills), n_skills))


def reduce(profiles: Profiles, positions: Sequence[int]) -> Profiles:
    """Keep only the skills at these positions."""
    patterns = np.zeros_like(profiles)
    for place, position in enumerate(positions):
        patterns |= (profiles >> position & 1) << place
    return patterns


def flipped(n_skills: int) -> Profiles:
    """Row k has every pattern with skill k reversed."""
    return np.array([everything(n_skills) ^ (1 << k) for k in range(n_skills)])


def rises(success: Floats) -> Floats:
    """Row k has what gaining skill k adds to an item's success, for each pattern of its other skills."""
    n_skills = len(success).bit_length() - 1
    gains = success[flipped(n_skills)] - success
    return np.reshape(gains[pattern_bits(n_skills).T == 0], (n_skills, -1))
