"""From responses to a fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cogdiag.calibration.result import Fit
from cogdiag.calibration.search import MAX_PASSES, Search
from cogdiag.data.qmatrix import QMatrix, read_qmatrix
from cogdiag.data.responses import Codes, Responses, read_responses
from cogdiag.errors import DataError
from cogdiag.model.model import Model
from cogdiag.model.specification import Specification
from cogdiag.resources import thread_count


def fit(
    responses: Any,
    q: Any,
    model: Any = "gdina",
    *,
    link: str | None = None,
    monotone: bool = True,
    missing: Codes = None,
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
        a path, or the result of `read_responses`. NaN, NA or an empty cell means not given.
    q
        A DataFrame (items in the index, a column per skill), an array or a path.
    model
        "gdina", "lcdm", "dina", "dino", "acdm", "llm" (or "crum") or "rrum". Or a mapping from item to
        one of those or to ``(design, link)``; items that it leaves out are "gdina".
    link
        "identity", "logit" or "log". By default, the model's own.
    monotone
        Whether gaining a skill may never lower the chance of success.
    missing
        Codes that mean not given, such as ``[9, -1]``. Any other stray value is an error.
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
        The same input and seed give the same result on any number of threads.
    progress
        Called now and then with the share of the work done, from 0 to 1.
    """
    search = Search(starts, tolerance, max_passes, seed, threads, progress)
    checked, q = read_inputs(responses, q, missing, threads)
    if start is not None and not (
        isinstance(start, Model)
        and (start.specification.q.needs, len(start.proportions)) == (q.needs, 1 << len(q.skills))
    ):
        raise DataError(
            "start must be a Model with the same Q-matrix and profiles, such as an earlier fit.model."
        )
    specification = Specification.of(q, model, link, monotone)
    return Fit(checked, *search.run(specification, checked, [start] if start else []), threads=threads)


def evaluate(model: Model, responses: Any, *, missing: Codes = None, threads: int | None = None) -> Fit:
    """A fit at a model's own parameters, with nothing estimated."""
    checked, _ = read_inputs(responses, model.specification.q, missing, threads)
    log_likelihood, _ = model.scorer.expect(checked.planes, thread_count(threads))
    return Fit(checked, model, -2 * log_likelihood, None, threads=threads)


def read_inputs(responses: Any, q: Any, missing: Codes, threads: int | None) -> tuple[Responses, QMatrix]:
    """Checked responses, and a Q-matrix that has taken its item names from them if it had none."""
    q = read_qmatrix(q)
    checked = read_responses(responses, q, missing=missing, threads=threads)
    if not (checked.take(slice(64)).counts[0].any() or checked.counts[0].any()):
        raise DataError("The responses hold no answers, so there is nothing to fit.")
    return checked, q if checked.items == q.items else replace(q, items=checked.items, named=True)
