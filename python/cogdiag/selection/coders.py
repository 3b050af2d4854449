"""A Q-matrix from the judgements of several coders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, ratio
from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.data.tables import read_table
from cogdiag.display import page, section
from cogdiag.errors import DataError, listing, require_choice


@dataclass(frozen=True, eq=False, repr=False)
class CodedQ:
    """What `combine_coders` returns."""

    q: pd.DataFrame
    """The cells that enough coders marked."""
    support: pd.DataFrame
    """Items by skills: the share of coders who marked the cell."""
    kappa: float
    """Fleiss' kappa over all cells."""
    skills: pd.DataFrame
    """By skill: its items, the share of pairs of coders who agree, and Fleiss' kappa."""
    disputed: pd.DataFrame
    """The cells on which coders differ: item, skill, support, and whether it is kept."""

    def __repr__(self) -> str:
        empty = self.q.index[self.q.sum(axis=1) == 0]
        attention = [f"No skill reached agreement for item {listing(empty)}."] if len(empty) else []
        return page(
            section("Needs attention", attention),
            section(f"Skills (Fleiss' kappa over all cells {self.kappa:.3f})", self.skills),
            section("Disputed cells", self.disputed.set_index(["item", "skill"])),
        )


def _marks(source: Any, encoding: str) -> pd.DataFrame:
    """A coder may leave an item with no skill, which a Q-matrix may not; so a spare skill stands by."""
    if isinstance(source, str | PathLike):
        source = read_table(source, encoding=encoding)
    spare = (
        source.assign(**{"(none)": 1})
        if isinstance(source, pd.DataFrame)
        else np.column_stack([source, np.ones(len(source), dtype=int)])
    )
    return read_qmatrix(spare).to_frame().iloc[:, :-1]


def _agreement(support: Floats, n_coders: int) -> tuple[Floats, Floats]:
    """By column: the share of agreeing pairs, and Fleiss' kappa."""
    observed = 1 - 2 * (support * (1 - support)).mean(axis=0) * n_coders / (n_coders - 1)
    by_chance = 1 - 2 * support.mean(axis=0) * (1 - support.mean(axis=0))
    return observed, ratio(observed - by_chance, 1 - by_chance)


def combine_coders(
    matrices: Iterable[Any] | Mapping[str, Any], *, agreement: float = 0.6, encoding: str = "utf-8"
) -> CodedQ:
    """Keep each cell that enough coders marked, as Min & He (2022) did.

    Parameters
    ----------
    matrices
        A Q-matrix per coder, as a list or by the coders' names. Items and skills are matched by name.
    agreement
        The least share of the coders.
    """
    sources = dict(matrices) if isinstance(matrices, Mapping) else dict(enumerate(matrices, 1))
    if len(sources) < 2 or not 0 < agreement <= 1:
        raise DataError("Give the matrices of two or more coders, and an agreement above 0 and at most 1.")
    frames = {coder: _marks(source, encoding) for coder, source in sources.items()}
    leader, first = next(iter(frames.items()))
    for coder, frame in frames.items():
        if odd := [
            *first.index.symmetric_difference(frame.index),
            *first.columns.symmetric_difference(frame.columns),
        ]:
            raise DataError(
                f"Only one of the coders {leader!r} and {coder!r} has {listing(odd)}. "
                "All need the same items and skills."
            )
    shares = np.mean([frame.reindex_like(first) for frame in frames.values()], axis=0)
    support = pd.DataFrame(shares, index=first.index, columns=first.columns)
    q = (support >= agreement - 1e-9).astype(int)
    pairs, kappas = _agreement(shares, len(frames))
    skills = pd.DataFrame({"items": q.sum(), "agreement": pairs, "kappa": kappas}).rename_axis("skill")
    rows, columns = np.nonzero((shares > 0) & (shares < 1))
    disputed = pd.DataFrame(
        {
            "item": q.index[rows],
            "skill": q.columns[columns],
            "support": shares[rows, columns],
            "kept": q.to_numpy()[rows, columns] == 1,
        }
    )
    return CodedQ(q, support, float(_agreement(shares.reshape(-1, 1), len(frames))[1][0]), skills, disputed)


def merge_skills(q: Any, merged: Mapping[str, Iterable[str]], *, encoding: str = "utf-8") -> pd.DataFrame:
    """Join skills, as in ``{"inference": ["explicit", "implicit"]}``, for the items that needed any."""
    frame, names = _marks(q, encoding), {}
    for name, skills in merged.items():
        for skill in [skills] if isinstance(skills, str) else skills:
            require_choice("skill", skill, [own for own in frame.columns if own not in names])
            names[skill] = name
    return frame.rename(columns=names).T.groupby(level=0, sort=False).max().T
