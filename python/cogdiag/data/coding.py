"""The kinds of missing answer, their codes, and the rule for each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, TypeAlias, get_args

from cogdiag.data.cells import BLANKS, number, shown, token
from cogdiag.errors import DataError, require_choice

Codes: TypeAlias = float | str | Iterable[float | str] | None
Blank: TypeAlias = Literal["not_given", "omitted", "not_reached"]
Treatment: TypeAlias = Literal["wrong", "not_given"]

# What the two bits of an answer hold.
WRONG, RIGHT, NOT_GIVEN, NOT_REACHED = range(4)


class Kind(IntEnum):
    """What a cell turned out to hold."""

    ANSWER = 0
    BLANK = 1
    MISSING = 2
    OMITTED = 3
    NOT_REACHED = 4
    OFF_FORM = 5
    """The item is not on the examinee's form."""
    NO_ROW = 6
    """Long data have no row for this examinee and item."""
    UNTAKEN = 7
    """A blank of someone who answered nothing."""
    STRAY = 8
    MISPLACED = 9
    """An answer to an item that is not on the examinee's form."""


_KIND_OF_BLANK = {"not_given": Kind.MISSING, "omitted": Kind.OMITTED, "not_reached": Kind.NOT_REACHED}


@dataclass(frozen=True)
class Coding:
    codes: Mapping[str, Kind] = field(default_factory=dict)
    blank: Blank = "not_given"
    blank_declared: bool = False
    """False if `blank` is only the default. Levels rest on totals, so they need to be told."""
    omitted_as: Treatment = "wrong"
    not_reached_as: Treatment = "not_given"

    @classmethod
    def of(
        cls,
        *,
        missing: Codes,
        omitted: Codes,
        not_reached: Codes,
        blank: Blank | None,
        omitted_as: Treatment,
        not_reached_as: Treatment,
        raw: bool,
    ) -> "Coding":
        """Check the user's options. `raw` tells that the cells are choices, to be scored by a key."""
        require_choice("omitted_as", omitted_as, get_args(Treatment))
        require_choice("not_reached_as", not_reached_as, get_args(Treatment))
        codes: dict[str, Kind] = {}
        if blank is not None:
            require_choice("blank", blank, get_args(Blank))
            codes[""] = _KIND_OF_BLANK[blank]
        for name, given in (("missing", missing), ("omitted", omitted), ("not_reached", not_reached)):
            kind = Kind[name.upper()]
            for code in map(token, as_list(given)):
                if code in ("0", "1") and not raw:
                    raise DataError(
                        f"{name}={given!r} includes 0 or 1, which are scores. List only the other codes."
                    )
                if codes.setdefault(code, kind) != kind:
                    raise DataError(
                        f"The code {shown(code)!r} is declared as two kinds of missing. Choose one."
                    )
        declared = codes.pop("", None)
        blank = next((name for name in get_args(Blank) if _KIND_OF_BLANK[name] == declared), None)
        return cls(
            codes, blank or ("omitted" if raw else "not_given"), blank is not None, omitted_as, not_reached_as
        )

    def refuse_scores(self, partial_credit: Mapping[str, int]) -> None:
        """A code that is also a score would turn that score into a gap."""
        for item, top in partial_credit.items():
            if both := self.codes.keys() & map(str, range(top + 1)):
                raise DataError(
                    f"{min(both)} is declared as a missing code, but it is a score on item {item!r}, which "
                    f"runs from 0 to {top}. Use another code."
                )

    def kind_of(self, mark: str) -> Kind:
        return self.codes.get(mark, Kind.BLANK if mark in BLANKS else Kind.ANSWER)

    def meaning(self, kind: Kind) -> Kind:
        return _KIND_OF_BLANK[self.blank] if kind == Kind.BLANK else kind

    def stored(self, kind: Kind) -> int:
        """The two bits for a cell that holds no answer."""
        match self.meaning(kind):
            case Kind.OMITTED:
                return WRONG if self.omitted_as == "wrong" else NOT_GIVEN
            case Kind.NOT_REACHED:
                return WRONG if self.not_reached_as == "wrong" else NOT_REACHED
        return NOT_GIVEN

    def codes_of(self, kind: Kind) -> list[str]:
        return [code for code, its_kind in self.codes.items() if its_kind == kind]

    @property
    def is_plain(self) -> bool:
        """Whether every blank and every code simply means not given."""
        return self.blank == "not_given" and set(self.codes.values()) <= {Kind.MISSING}

    @property
    def missing_numbers(self) -> list[float]:
        return [value for code in self.codes_of(Kind.MISSING) if (value := number(code)) is not None]


def as_list(given: Any) -> list[Any]:
    """An option that takes one value or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
