"""The free parameters of a model, and how its probabilities and proportions move with them."""

from collections.abc import Iterator

import numpy as np

from cogdiag.arrays import Floats
from cogdiag.errors import Unavailable
from cogdiag.model.model import Model
from cogdiag.model.specification import Block

MAX_PARAMETERS = 4000
_MOST_FREE_PROFILES = 512


def block_columns(model: Model) -> Iterator[tuple[Block, slice]]:
    """Each block, and the place of its parameters among all."""
    start = 0
    for block in model.specification.blocks:
        yield block, slice(start, start := start + block.cells.n_parameters)


def cell_success(model: Model, block: Block) -> Floats:
    success = np.empty(block.cells.count)
    for j, cells in zip(block.items, block.cells.of_pattern, strict=True):
        success[cells] = model.success[model.specification.spans[j]]
    return success.clip(1e-12, 1 - 1e-12)


def success_jacobian(model: Model) -> Floats:
    """All items' patterns by the item parameters."""
    specification = model.specification
    if (count := specification.n_item_parameters) > MAX_PARAMETERS or count * len(model.success) > 1e8:
        raise Unavailable(
            f"The model has {count:,} item parameters; the limit for this is {MAX_PARAMETERS:,}."
        )
    jacobian = np.zeros((len(model.success), count))
    for block, columns in block_columns(model):
        own = block.cells.jacobian(cell_success(model, block))
        for j, cells in zip(block.items, block.cells.of_pattern, strict=True):
            jacobian[specification.spans[j], columns] = own[cells]
    return jacobian


def proportion_scores(model: Model, n_examinees: int) -> Floats:
    """Profiles by the distribution's parameters: the derivatives of the log proportions of one group."""
    shares, core = model.proportions, model.specification.distribution.core(model.specification.profiles)
    if core is not None:
        if len(shares) * (model.specification.n_parameters - model.specification.n_item_parameters) > 5e7:
            raise Unavailable(f"There are too many profiles ({len(shares):,}) for this. Use the bootstrap.")
        scores = core.scores(core.maximise(shares)[1].tolist())
        return np.asarray(scores - shares @ scores)
    # Among many profiles most are empty, on the bound, and are held there.
    free = np.flatnonzero(shares > (0 if len(shares) <= _MOST_FREE_PROFILES else 1e-3 / n_examinees))
    if len(free) > MAX_PARAMETERS or len(free) * len(shares) > 5e7:
        raise Unavailable(
            f"There are too many free profiles ({len(free):,}) for this. Restrict them, or use the bootstrap."
        )
    scores = np.zeros((len(shares), len(free) - 1))
    scores[free[0]] = -1 / shares[free[0]]
    scores[free[1:], np.arange(len(free) - 1)] = 1 / shares[free[1:]]
    return scores
