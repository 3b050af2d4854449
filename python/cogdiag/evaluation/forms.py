"""The forms that many examinees completed, and their answers by total score."""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import NamedTuple, TypeVar

import numpy as np

from cogdiag import _core
from cogdiag.arrays import Floats, Indices
from cogdiag.evaluation.cohort import Part
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.gaps import distinct_gaps

LEAST_FORM_SIZE = 50
MOST_FORMS = 10_000
"""In a group. Scattered gaps would make ever more as the examinees grow."""

_T = TypeVar("_T")
_Form = tuple[int, bytes]
"""A group, and a truth value for each item."""


class FormCounts(NamedTuple):
    group: int
    steps: Indices
    sizes: Floats
    """By total."""
    right: Floats
    """Steps by totals."""


def common_forms(evidence: Evidence) -> Iterator[FormCounts]:
    cohort, heads = evidence.cohort, evidence.model.specification.heads
    rows = cohort.sizes(0)
    least = np.maximum(LEAST_FORM_SIZE, rows / MOST_FORMS)

    def frequent(part: Part) -> dict[_Form, int]:
        """A form that has its share of a group has it in one part at least."""
        given, _, counts = distinct_gaps(part.planes, heads, None)
        enough = np.flatnonzero(counts * rows[part.group] >= least[part.group] * part.size(0))
        return {(part.group, given[:, form].tobytes()): int(counts[form]) for form in enough}

    def over(forms: Set[_Form], each: Callable[[Part, Indices, Indices], _T]) -> Mapping[_Form, _T]:
        return cohort.total_in_pieces(lambda part: _by_form(part, heads, forms, each)) if forms else {}

    counts = cohort.total_in_pieces(frequent)
    doubtful = {form for form, count in counts.items() if count < least[form[0]]}
    counts |= over(doubtful, lambda part, rows, steps: len(rows))
    common = {form for form, count in counts.items() if count >= least[form[0]]}
    for (group, given), sums in over(
        common, lambda part, rows, steps: _by_total(part, rows, steps, len(heads))
    ).items():
        yield FormCounts(group, np.flatnonzero(np.frombuffer(given, bool)), *sums)


def _by_form(
    part: Part, heads: Indices, forms: Set[_Form], each: Callable[[Part, Indices, Indices], _T]
) -> dict[_Form, _T]:
    """`each` is given the part, and the rows and the steps of each of these forms that it has."""
    given, codes, counts = distinct_gaps(part.planes, heads, None)
    keys = np.ascontiguousarray(given.T).view(f"V{len(heads)}").ravel()
    wanted = np.array([key for group, key in forms if group == part.group], keys.dtype)
    order, ends = codes.argsort(kind="stable"), np.r_[0, counts.cumsum()].astype(np.intp)
    return {
        (part.group, keys[form].tobytes()): each(
            part, order[ends[form] : ends[form + 1]], np.flatnonzero(given[:, form])
        )
        for form in np.flatnonzero(np.isin(keys, wanted))
    }


def _by_total(part: Part, rows: Indices, steps: Indices, n_items: int) -> tuple[Floats, Floats]:
    planes, weights, _ = part.take(rows)
    n_totals = len(steps) + 1
    totals = _core.count_answers(planes, n_items)[1].astype(np.intp)
    used, places = np.unique(steps // 4, return_inverse=True)
    by_byte = np.array(
        [np.bincount(totals * 256 + planes[p], weights, 256 * n_totals).reshape(-1, 256) for p in used]
    )
    is_right = (np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3 == 1).astype(float)
    return np.bincount(totals, weights, n_totals).astype(float), (by_byte @ is_right)[places, :, steps % 4]
