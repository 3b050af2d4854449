"""The check that a design is connected, so that every measure can be compared with every other."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr

from cogdiag.arrays import Floats, Indices
from cogdiag.errors import DataError
from cogdiag.standards.rasch.design import Design
from cogdiag.standards.rasch.likelihood import incidence
from cogdiag.standards.sheet import Mask, combine


def check_connected(design: Design, rows: Mask, fixed: Mask) -> None:
    """Refuse ratings that would fit equally well after some free measures had moved."""
    groups = _comparable_groups(design, rows, fixed)
    slack = _slack(groups[design.elements[rows]], groups[fixed], design.size)[groups]
    if not slack.any():
        return
    present = design.total(rows) > 0
    # The shortest of the facets that come apart is the easiest to mend.
    for facet, span in sorted(design.spans.items(), key=lambda entry: len(design.labels[entry[0]])):
        members = span.start + np.flatnonzero(present[span])
        subsets = pd.factorize(slack[members])[0]
        if subsets.any():
            first, second = design.name(members[0]), design.name(members[(subsets > 0).argmax()])
            lost = "" if rows.all() else " once the extreme scores are set aside"
            raise DataError(
                f"The design is not connected{lost}: no chain of ratings compares {first} with {second}, and "
                f"facet {facet!r} falls into {subsets.max() + 1:,} such subsets. Add ratings that link them, "
                "anchor an element in each, or leave out a facet that is nested in another."
            )


def _comparable_groups(design: Design, rows: Mask, fixed: Mask) -> Indices:
    """A group number for each element. Two ratings that differ in one facet alone join its two groups."""
    elements, groups = design.elements[rows], np.arange(design.size)
    for span in design.spans.values():
        groups[span][fixed[span]] = span.start + fixed[span].argmax()
    facets, count = range(elements.shape[1]), 2 * design.size
    # Once joining slows down, the exact test is the quicker way to finish.
    while len(facets) > 1 and len(facets) < (remaining := _count(groups[elements])) < 0.8 * count:
        count = remaining
        for facet in facets:
            own = groups[elements[:, facet]]
            context = combine([groups[elements[:, other]] for other in facets if other != facet])
            delegate = np.empty(context.max() + 1, np.intp)
            delegate[context] = own
            links = sparse.coo_array(
                (np.ones(len(own), bool), (own, delegate[context])), shape=(design.size,) * 2
            )
            groups = connected_components(links, directed=False)[1][groups].astype(np.intp)
            elements = elements[~pd.Index(combine([context, groups[elements[:, facet]]])).duplicated()]
    return groups


def _count(groups: Indices) -> int:
    return int(np.count_nonzero(np.bincount(groups.ravel())))


def _slack(groups: Indices, fixed: Indices, size: int) -> Floats:
    """A random shift of the free groups that changes no rating's logit; all 0 if there is none.

    Joining groups settles most designs, but some are connected only through longer cycles of ratings.
    """
    slack, free = np.zeros(size), np.setdiff1d(np.flatnonzero(np.bincount(groups.ravel())), fixed)
    if len(free) <= 1:  # a single free group is pinned by its own ratings
        return slack
    groups = groups[~pd.Index(combine(list(groups.T))).duplicated()]
    scaling = np.bincount(groups.ravel(), minlength=size)[free] ** -0.5
    design = incidence(groups, size)[:, free] @ sparse.diags_array(scaling)
    shift = np.random.default_rng(0).normal(size=len(free))
    slack[free] = (
        shift - lsqr(design, design @ shift, atol=1e-14, btol=1e-14, conlim=0, iter_lim=10 * size)[0]
    )
    slack[free] *= scaling
    return slack.round(8)
