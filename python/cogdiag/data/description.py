"""What was read, in words."""

import numpy as np

from cogdiag.data.responses import Responses
from cogdiag.errors import listing


def describe(responses: Responses) -> list[str]:
    """Sentences on the blanks, the examinees with no answers and the columns left unused."""
    answered = responses.counts[0]
    cells = len(responses) * len(responses.items)
    blanks = cells - int(answered.sum(dtype=np.int64))
    lines = [
        f"{blanks:,} blanks ({blanks / cells:.1%} of cells) were treated as not given."
        if blanks
        else "There were no blanks."
    ]
    if len(absent := responses.ids[answered == 0]):
        lines.append(f"Examinees with no answers keep their rows, unscored: {listing(absent)}.")
    if responses.unused_columns:
        lines.append(f"Columns not in the Q-matrix were left unused: {listing(responses.unused_columns)}.")
    return lines
