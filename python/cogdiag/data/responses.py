"""Reading responses, at once or in chunks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from cogdiag.data import reader
from cogdiag.data.coding import NOT_GIVEN, NOT_REACHED, Blank, Codes, Treatment
from cogdiag.data.joining import joined
from cogdiag.data.ledger import Ledger
from cogdiag.data.packed import Responses
from cogdiag.data.problems import Problems
from cogdiag.data.steps import PartialCredit

__all__ = ["NOT_GIVEN", "NOT_REACHED", "Codes", "Responses", "read_chunks", "read_responses"]


def read_responses(
    source: Any,
    q: Any,
    *,
    partial_credit: PartialCredit = None,
    missing: Codes = None,
    omitted: Codes = None,
    not_reached: Codes = None,
    blank: Blank | None = None,
    omitted_as: Treatment = "wrong",
    not_reached_as: Treatment = "not_given",
    key: Any = None,
    choices: Codes = None,
    form: str | None = None,
    long: bool | Sequence[str] = False,
    answers: str | None = None,
    positions: Mapping[str, Any] | None = None,
    allow_absent: bool = False,
    id: str | None = None,
    carry: str | Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
    problems: Problems | None = None,
) -> Responses:
    """Check responses against a Q-matrix, and pack them. `fit` and `Model.score` take the result.

    Parameters
    ----------
    source
        A path, a DataFrame (ids in the index), an Arrow table such as a polars frame, or a 2-D array.
        Items are matched by name; an array's, by position. A folder stands for all the tables in it.
        Large text and Parquet files are packed as they are read.
    q
        The Q-matrix, which says what the items are. For a `Model`, pass its `q`.
    partial_credit
        The top score of each partial-credit item, unless the Q-matrix has a row for each of its steps.
    missing, omitted, not_reached
        The codes for each kind of missing answer. Any other stray value is an error.
    blank
        What NaN, NA or an empty cell is: by default "not_given" among scores, "omitted" among raw choices.
    omitted_as, not_reached_as
        Whether each counts as "wrong" or as "not_given". Neither ever adds to a total.
    key
        The right answers, if the cells are raw choices: a path, a table, a mapping from item to answer, or
        the answers in the Q-matrix's order. "A|C" makes either right.
    choices
        All the answers that can be given, or "any". By default A to E or 1 to 4, or as far as the key goes.
    form
        The column that holds each examinee's form, if the key has several. By default, "form".
    long
        For a row per answer, the columns of the item and of the score. "item" and "score" need no mention.
    answers
        The column of answer strings, such as "BDA CB", which follow the key's order or else the Q-matrix's.
    positions
        For a file with no separators, where each field stands: ``{"id": "1-8", "answers": "10-49"}``.
    allow_absent
        Whether items may have no column, as when only some booklets were used. They are then not given.
    id
        The column of ids. In a file it is by default the one headed "id", or else the first; "" means none.
    carry
        Other columns, such as name and class, to pass on to the scores.
    encoding, sheet
        Of text files, and of a workbook.
    threads
        By default, all usable cores.
    progress
        Called between the steps with the share of the work done, from 0 to 1.
    problems
        Where `check` gathers the faults that would otherwise be raised.
    """
    chunks = reader.read(**locals(), ledger=(ledger := Ledger()))
    return joined(chunks, ledger)


def read_chunks(source: Any, q: Any, **options: Any) -> Iterator[Responses]:
    """Read a file or a folder of any size, a chunk of examinees at a time and in their order.

    It takes the keywords of `read_responses`. An id that stands in two chunks is refused after the last.
    """
    return reader.read(source, q, ledger=Ledger(), **(read_responses.__kwdefaults__ or {}) | options)
