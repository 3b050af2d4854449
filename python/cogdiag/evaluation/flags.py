"""Items, skills and forms that need a second look."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogdiag.data.screening import item_problems
from cogdiag.errors import listing
from cogdiag.evaluation.estimates import end_points
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.gaps import distinct_gaps

WEAK_DISCRIMINATION = 0.1


def flags(evidence: Evidence) -> pd.DataFrame:
    """A table of kind (item, skill or form), name and problem. Each item has its most basic problem only."""
    model, (wrong, right) = evidence.model, evidence.answer_counts.T
    none, every = end_points(model)
    weak = f"does not discriminate: mastery adds less than {WEAK_DISCRIMINATION}"
    problems = item_problems(model.specification.q.steps, wrong, right, evidence.cohort.pull)
    problems[weak] = every - none < WEAK_DISCRIMINATION
    first = np.select(list(problems.values()), list(problems), "")
    first[[j for j in model.specification.anchored if not wrong[j] + right[j]]] = ""
    rows = [("item", item, str(problem)) for item, problem in zip(model.items, first, strict=True) if problem]
    measured = int(np.bitwise_or.reduce(model.specification.q.masks[wrong + right > 0]))
    rows += [
        ("skill", skill, "no answered item needs it, so it is never decided")
        for k, skill in enumerate(model.skills)
        if not measured >> k & 1
    ]
    return pd.DataFrame([*rows, *_unlinked(evidence)], columns=["kind", "name", "problem"])


def _islands(given: NDArray[np.bool_], tied: NDArray[np.bool_] | None = None) -> list[NDArray[np.bool_]]:
    """The sets of items that the columns join. The first grows from the `tied` items, if there are any."""
    left, islands = given.any(axis=1), list[NDArray[np.bool_]]()
    while left.any():
        island = tied if tied is not None and not islands else np.arange(len(given)) == left.argmax()
        while (grown := island | given[:, given[island].any(axis=0)].any(axis=1)).sum() > island.sum():
            island = grown
        islands.append(island)
        left &= ~island
    return islands


def _unlinked(evidence: Evidence) -> Iterator[tuple[str, str, str]]:
    """The sets of items that no examinee, and no anchor, ties to the others."""
    if not evidence.has_gaps:
        return
    model, heads = evidence.model, evidence.model.specification.heads
    within_parts = evidence.cohort.total_in_pieces(
        lambda part: _islands(distinct_gaps(part.planes, heads, None)[0])
    )
    anchored = np.isin(np.arange(len(heads)), list(model.specification.anchored))
    islands = _islands(np.column_stack(within_parts), anchored if anchored.any() else None)
    others = "the anchors" if anchored.any() else "the other forms"
    for island in islands[1:]:
        yield (
            "form",
            f"with {listing(np.compress(island, model.items), 4)}",
            f"shares no item with {others}, so mastery may mean something else on it",
        )
