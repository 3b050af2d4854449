"""What was read, in words."""

from dataclasses import dataclass, field

import numpy as np

from cogdiag.data.coding import NOT_GIVEN, NOT_REACHED, WRONG, Coding, Kind
from cogdiag.data.layout import label_of
from cogdiag.data.packing import Tally
from cogdiag.data.responses import Responses
from cogdiag.errors import listing

_MOST_NAMED = 8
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


@dataclass
class Description:
    """Gathers what there is to say of responses, chunk by chunk."""

    n_examinees: int = 0
    n_items: int = 0
    coding: Coding = field(default_factory=Coding)
    tally: Tally = field(default_factory=Tally)
    absent: list[object] = field(default_factory=list)
    unused_columns: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, responses: Responses) -> "Description":
        answered, self.n_items = responses.counts[0], len(responses.chains)
        if responses.tally is None:
            self.tally[Kind.BLANK] += len(responses) * self.n_items - int(answered.sum(dtype=np.int64))
        else:
            self.tally, self.coding = self.tally + responses.tally, responses.coding
        self.n_examinees += len(responses)
        rows = np.flatnonzero(answered == 0)
        # Only the ids that will be named are fetched; the others are just counted.
        self.absent += [label_of(responses.ids, row) for row in rows[:_MOST_NAMED]] + [None] * len(
            rows[_MOST_NAMED:]
        )
        self.unused_columns |= dict.fromkeys(responses.unused_columns)
        self.notes |= dict.fromkeys(responses.notes)
        return self

    def lines(self) -> list[str]:
        tally, cells = self.tally, self.n_examinees * self.n_items
        kinds = [kind for kind in Kind if tally[kind] and kind < Kind.STRAY]
        lines = [_on_gaps(kind, tally[kind], cells, self.coding) for kind in kinds]
        if not any(tally[kind] for kind in (Kind.BLANK, Kind.OFF_FORM, Kind.UNTAKEN)):
            lines.insert(0, "There were no blanks.")
        if self.absent:
            lines.append(
                f"Examinees with no answers keep their rows, unscored: {listing(self.absent, _MOST_NAMED)}."
            )
        if self.unused_columns:
            lines.append(f"Columns not in the Q-matrix were left unused: {listing(self.unused_columns, 30)}.")
        return [*lines, *self.notes]


def describe(responses: Responses) -> list[str]:
    """Sentences on the blanks and codes, the examinees with no answers, and whatever was left unused."""
    return Description().add(responses).lines()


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
