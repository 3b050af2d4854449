"""The options on how to read responses, for every command that takes them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from cogdiag.errors import DataError

_GROUP = Group("Reading the responses", sort_key=9)
_Several = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
_Codes = Annotated[_Several, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=_GROUP)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the responses.

    Parameters
    ----------
    partial_credit
        Items with partial credit and their top scores, such as P1=3,P2=2.
    missing
        Codes that mean not given, such as 9 or 8,9.
    omitted
        Codes that mean omitted.
    not_reached
        Codes that mean not reached.
    blank
        What an empty cell is. By default, not_given among scores and omitted among raw choices.
    omitted_as
        How an omitted answer counts.
    not_reached_as
        How an answer that was not reached counts. It never adds to a total.
    key
        A file of right answers, if the cells are raw choices: columns item, key and perhaps form.
    choices
        All the answers that can be given, such as A,B,C,D,E,F; or any.
    form
        The column of each examinee's form. By default, "form".
    long
        For a row per answer, the columns of the item and of the score, unless they are "item" and "score".
    answers
        The column of answer strings.
    positions
        For a file with no separators, where the fields stand, such as id=1-8,answers=10-49.
    allow_absent
        Let items have no column, as when only some booklets were used. They are then not given.
    id
        The column of ids. By default, the one headed "id", or else the first; '' if there is none.
    carry
        Other columns to pass on to the scores, such as name,class.
    encoding
        Of the text files, such as cp1252 or gbk.
    sheet
        The sheet of a workbook. Any file can also be given as book.xlsx#sheet.
    """

    partial_credit: _Several = ()
    missing: _Codes = ()
    omitted: _Codes = ()
    not_reached: _Codes = ()
    blank: Literal["not_given", "omitted", "not_reached"] | None = None
    omitted_as: Literal["wrong", "not_given"] = "wrong"
    not_reached_as: Literal["wrong", "not_given"] = "not_given"
    key: Path | None = None
    choices: _Several = ()
    form: str | None = None
    long: tuple[str, str] | None = None
    answers: str | None = None
    positions: _Several = ()
    allow_absent: Annotated[bool, Parameter(negative="")] = False
    id: str | None = None
    carry: _Several = ()
    encoding: str = "utf-8"
    sheet: str | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        """The same options for `read_responses`."""
        given = {
            field.name: value
            for field in fields(self)
            if (value := getattr(self, field.name)) not in (None, ())
        }
        for name in ("missing", "omitted", "not_reached", "choices", "positions", "carry", "partial_credit"):
            if name in given:
                given[name] = [part for text in given[name] for part in text.split(",")]
        if "positions" in given:
            if not all("=" in field for field in given["positions"]):
                raise DataError("Give --positions as name=first-last, such as id=1-8,answers=10-49.")
            given["positions"] = dict(field.rsplit("=", 1) for field in given["positions"])
        if "partial_credit" in given:
            given["partial_credit"] = dict(map(_top_score, given["partial_credit"]))
        return given


def _top_score(text: str) -> tuple[str, int]:
    item, _, top = (part.strip() for part in text.rpartition("="))
    if not item or not top.isdecimal():
        raise DataError(f"Give --partial-credit as an item and its top score, such as P1=3, not as {text!r}.")
    return item, int(top)


DEFAULT_READING = Reading()
