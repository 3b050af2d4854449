"""From responses to a fit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from cogdiag.calibration.options import prior_shapes, with_anchors, with_distribution
from cogdiag.calibration.result import Fit
from cogdiag.calibration.search import MAX_PASSES, Convergence, Search
from cogdiag.data.partitions import Partitions, as_partitions, is_partitioned
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.responses import Codes, Responses, read_responses
from cogdiag.data.steps import PartialCredit
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing
from cogdiag.evaluation.cohort import Cohort
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.examinees import Examinees
from cogdiag.evaluation.scattered import Scattered
from cogdiag.model.model import Model
from cogdiag.model.skill_space import permitted_profiles
from cogdiag.model.specification import Specification


def fit(
    responses: Any,
    q: Any,
    model: Any = "gdina",
    *,
    link: str | None = None,
    monotone: bool = True,
    partial_credit: PartialCredit = None,
    missing: Codes = None,
    weights: Any = None,
    groups: Any = None,
    hierarchy: Iterable[Sequence[str]] | None = None,
    profiles: Iterable[str] | None = None,
    distribution: Any = "saturated",
    anchors: Model | FilePath | None = None,
    interchangeable: Iterable[Iterable[str]] = (),
    prior: bool | tuple[float, float] = False,
    start: Model | None = None,
    starts: int | None = None,
    tolerance: float | None = None,
    max_passes: int = MAX_PASSES,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Fit:
    """Calibrate a cognitive diagnosis model by marginal maximum likelihood.

    Parameters
    ----------
    responses
        A DataFrame (ids in the index, items matched to `q` by name), a 2-D array (items by position),
        a path, a Dask DataFrame, or the result of `read_responses` or `read_partitions`.
        NaN, NA or an empty cell means not given.
    q
        A DataFrame (items in the index, a column per skill), an array or a path.
    model
        "gdina", "lcdm", "dina", "dino", "acdm", "llm" (or "crum"), "rrum", "nida" or "nido". Or a mapping
        from item to one of those or to ``(design, link)``; items that it leaves out are "gdina".
    link
        "identity", "logit" or "log". By default, the model's own.
    monotone
        Whether gaining a skill may never lower the chance of success.
    partial_credit
        The top score of each partial-credit item, as in ``{"P1": 3}``, for the sequential model. For other
        skills at each step, give `q` a column "step" and a row per step instead.
    missing
        Codes that mean not given, such as ``[9, -1]``. Any other stray value is an error.
    weights, groups
        One value per examinee, or a column's name (with Dask, only that).
        Each group has its own profile proportions.
    hierarchy
        Pairs ``(prerequisite, skill)``.
    profiles
        The permitted profiles, such as ``["00", "10", "11"]``.
    distribution
        "saturated", "independent", "loglinear", "higher_order", a `LogLinear` or `HigherOrder` with
        options, or a mapping from profile to a fixed proportion.
    anchors
        A model on the same skills, or its file. Those of its items that are in `q` keep their parameters.
    interchangeable
        Lists of items that share one set of parameters.
    prior
        True, or the shapes of a beta prior on success with all of an item's skills. For small samples.
    start
        A model with the same Q-matrix to start from, beside the random starts.
    starts
        The number of random starts. By default, more are tried when the first ones disagree.
    tolerance
        The fit stops when the deviance is estimated to have less than this still to fall. By default,
        from 0.00001 for 1,000 examinees to 0.001 for 100,000 or more.
    max_passes
        The most passes over the examinees that one start may take.
    seed, threads
        The same input and seed give the same result on any number of threads. With Dask, these are the
        threads of each task, and by default 1.
    progress
        Called now and then with the share of the work done, from 0 to 1.
    """
    search = Search(starts, tolerance, max_passes, seed, threads, progress)
    q = read_qmatrix(q, partial_credit=partial_credit)
    cohort, q = read_inputs(responses, q, missing, weights, groups, threads)
    specification = Specification.of(
        q, model, link, monotone, permitted_profiles(q.skills, hierarchy, profiles)
    )
    specification = replace(specification, groups=cohort.groups, prior=prior_shapes(prior))
    specification = with_anchors(with_distribution(specification, distribution), anchors).sharing(
        interchangeable
    )
    if start is not None and not (isinstance(start, Model) and start.specification.q.needs == q.needs):
        raise DataError("start must be a Model with the same Q-matrix, such as an earlier fit.model.")
    return calibrate(specification, cohort, search, [start] if start else [])


def calibrate(
    specification: Specification, cohort: Cohort, search: Search, initial: Sequence[Model] = ()
) -> Fit:
    model, deviance, convergence = search.run(specification, cohort, initial)
    return Fit(Evidence(model, cohort, search.threads), deviance, convergence, search)


def evaluate(
    model: Model,
    responses: Any,
    *,
    missing: Codes = None,
    weights: Any = None,
    groups: Any = None,
    threads: int | None = None,
) -> Fit:
    """A fit at a model's own parameters, with nothing estimated. Without `groups`, they are pooled."""
    cohort, q = read_inputs(responses, model.specification.q, missing, weights, groups, threads)
    if q.steps != model.specification.q.steps:
        raise DataError(
            "These responses were read with other top scores than the model's. Read them with model.q."
        )
    if groups is not None and cohort.groups != model.specification.groups:
        raise DataError(
            f"The groups are {listing(cohort.groups)}, but the model's are "
            f"{listing(model.specification.groups) or 'none'}. Leave out groups to pool them."
        )
    if groups is None and model.specification.groups:
        model = replace(model, specification=replace(model.specification, groups=()), by_group=None)
    evidence = Evidence(model, cohort, threads)
    return Fit(evidence, evidence.deviance(), Convergence(True, 0.0, 0, 0, 0), Search(threads=threads))


def read_inputs(
    responses: Any, q: Any, missing: Codes, weights: Any, groups: Any, threads: int | None
) -> tuple[Cohort, QMatrix]:
    """Checked examinees, and a Q-matrix that has taken its item names from them if it had none."""
    q = read_qmatrix(q)
    if isinstance(responses, Cohort):
        return responses, q
    read = responses.q if isinstance(responses, Partitions) else responses
    if isinstance(read, Responses | QMatrix) and read.chains.keys() == q.chains.keys():
        q = q.declaring(read.partial_credit)
    cohort: Cohort
    if is_partitioned(responses):
        cohort = Scattered(as_partitions(responses, q, threads, missing=missing), weights, groups)
        items = cohort.items
    else:
        columns = [name for name in (weights, groups) if isinstance(name, str)]
        carry = [] if isinstance(responses, Responses) else columns
        checked = read_responses(responses, q, missing=missing, carry=carry, threads=threads)
        cohort, items = Examinees.of(checked, weights, groups, threads), checked.items
    return cohort, q if items == q.items else replace(q, items=items, named=True)
