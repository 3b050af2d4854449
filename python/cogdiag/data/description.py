"""What was read, in words."""

import numpy as np

from cogdiag.data.coding import NOT_GIVEN, NOT_REACHED, WRONG, Coding, Kind
from cogdiag.data.packing import Tally
from cogdiag.data.responses import Responses
from cogdiag.errors import listing

_MEANINGS = {Kind.OMITTED: "omitted, and so as ", Kind.NOT_REACHED: "not reached, and so as "}
_TREATMENTS = {
    WRONG: "wrong",
    NOT_GIVEN: "not given",
    NOT_REACHED: "not given, though they add nothing to totals",
}
_CELLS = {
    Kind.OFF_FORM: " for items not on the examinee's form",
    Kind.NO_ROW: " with no entry in the data",
    Kind.UNTAKEN: " of examinees who answered nothing",
}


def describe(responses: Responses) -> list[str]:
    """Sentences on the blanks and codes, the examinees with no answers, and whatever was left unused."""
    answered = responses.counts[0]
    cells = len(responses) * len(responses.chains)
    tally = responses.tally
    if tally is None:
        tally = Tally({Kind.BLANK: cells - int(answered.sum(dtype=np.int64))})
    coding = Coding() if responses.tally is None else responses.coding
    lines = [_on_gaps(kind, tally[kind], cells, coding) for kind in Kind if tally[kind] and kind < Kind.STRAY]
    if not any(tally[kind] for kind in (Kind.BLANK, Kind.OFF_FORM, Kind.UNTAKEN)):
        lines.insert(0, "There were no blanks.")
    if len(absent := responses.ids[answered == 0]):
        lines.append(f"Examinees with no answers keep their rows, unscored: {listing(absent)}.")
    if responses.unused_columns:
        lines.append(
            f"Columns not in the Q-matrix were left unused: {listing(responses.unused_columns, 30)}."
        )
    return [*lines, *responses.notes]


def _on_gaps(kind: Kind, count: int, cells: int, coding: Coding) -> str:
    noun = ("blank" if kind in (Kind.BLANK, Kind.UNTAKEN) else "cell") + "s" * (count > 1)
    which = (
        f" coded {' or '.join(map(str.upper, codes))}"
        if (codes := coding.codes_of(kind))
        else _CELLS.get(kind, "")
    )
    treatment = _MEANINGS.get(coding.meaning(kind), "") + _TREATMENTS[coding.stored(kind)]
    verb = "were" if count > 1 else "was"
    return f"{count:,} {noun}{which} ({count / cells:.1%} of cells) {verb} treated as {treatment}."
