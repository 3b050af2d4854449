"""What was read, in words."""

from dataclasses import dataclass, field

import numpy as np

from cogdiag.data.coding import NOT_GIVEN, NOT_REACHED, WRONG, Coding, Kind
from cogdiag.data.ids import label_of
from cogdiag.data.packed import Tally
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
    """What there is to say of responses. Those of chunks add up."""

    n_examinees: int = 0
    n_items: int = 0
    coding: Coding = field(default_factory=Coding)
    tally: Tally = field(default_factory=Tally)
    n_absent: int = 0
    absent: tuple[object, ...] = ()
    """The first few examinees with no answers."""
    unused_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, responses: Responses) -> "Description":
        answered, n_items = responses.counts[0], len(responses.chains)
        tally, coding = responses.tally, responses.coding
        if tally is None:
            n_gaps = len(responses) * n_items - int(answered.sum(dtype=np.int64))
            tally, coding = Tally({Kind.BLANK: n_gaps}), Coding()
        rows = np.flatnonzero(answered == 0)
        absent = tuple(label_of(responses.ids, row) for row in rows[:_MOST_NAMED])
        return cls(
            len(responses),
            n_items,
            coding,
            tally,
            len(rows),
            absent,
            responses.unused_columns,
            responses.notes,
        )

    def __add__(self, other: "Description") -> "Description":
        either = self if self.n_items else other
        return Description(
            self.n_examinees + other.n_examinees,
            either.n_items,
            either.coding,
            self.tally + other.tally,
            self.n_absent + other.n_absent,
            (self.absent + other.absent)[:_MOST_NAMED],
            tuple(dict.fromkeys(self.unused_columns + other.unused_columns)),
            tuple(dict.fromkeys(self.notes + other.notes)),
        )

    def lines(self) -> list[str]:
        tally, cells = self.tally, self.n_examinees * self.n_items
        kinds = [kind for kind in Kind if tally[kind] and kind < Kind.STRAY]
        lines = [_on_gaps(kind, tally[kind], cells, self.coding) for kind in kinds]
        if not any(tally[kind] for kind in (Kind.BLANK, Kind.OFF_FORM, Kind.UNTAKEN)):
            lines.insert(0, "There were no blanks.")
        if self.absent:
            more = f" and {n:,} more" if (n := self.n_absent - len(self.absent)) else ""
            lines.append(
                f"Examinees with no answers keep their rows, unscored: {listing(self.absent)}{more}."
            )
        if self.unused_columns:
            lines.append(f"Columns not in the Q-matrix were left unused: {listing(self.unused_columns, 30)}.")
        return [*lines, *self.notes]


def describe(responses: Responses) -> list[str]:
    """Sentences on the blanks and codes, the examinees with no answers, and whatever was left unused."""
    return Description.of(responses).lines()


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
