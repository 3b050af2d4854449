"""The key: the right answers to each item, on each form."""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cogdiag.data.cells import spell, token
from cogdiag.data.coding import Codes, as_list
from cogdiag.data.key_entries import Entry, form_name, read_entries
from cogdiag.data.names import fold, option, places_of
from cogdiag.data.problems import Problem, Problems
from cogdiag.errors import DataError, suggestion

_ANY_SEPARATOR = re.compile(r"\s+or\s+|\s*[|;,/]\s*|\s+", re.IGNORECASE)


@dataclass(frozen=True)
class Key:
    forms: Mapping[str, Mapping[str, frozenset[str]]]
    """By form and then by item, in the order of the test, the right answers. A lone form may be named ""."""
    choices: frozenset[str]
    """The answers that can be given to a multiple-choice item. Any answer can be given to the others."""
    source: str

    def positions(self, items: Sequence[str]) -> list[list[int]]:
        """By form, each item's place in the test; -1 if it is not on that form."""
        return [
            [found[0] if found else -1 for found in places_of(items, form)] for form in self.forms.values()
        ]

    def right_answers(self, items: Sequence[str], problems: Problems) -> list[list[frozenset[str] | None]]:
        """By item and then by form; None where the item is not on the form."""
        by_item: list[list[frozenset[str] | None]] = [[] for _ in items]
        for form, places in zip(self.forms.values(), self.positions(items), strict=True):
            in_order = list(form.values())
            for answers, place in zip(by_item, places, strict=True):
                answers.append(in_order[place] if place >= 0 else None)
        spare = {item for form in self.forms.values() for item in form} - set(items)
        for item, answers in zip(items, by_item, strict=True):
            if all(right is None for right in answers):
                advice = f"Add it; if its column is already scored, its answer is 1.{suggestion(item, spare)}"
                problems.add(
                    Problem(self.source, None, None, f"The key has no answer for item {item!r}", advice)
                )
                answers[:] = [frozenset()] * len(answers)
        return by_item


def read_key(
    source: Any, items: Sequence[str], *, choices: Codes = None, encoding: str = "utf-8", problems: Problems
) -> Key:
    """Check a key in any of the shapes that docs/files.md lists."""
    name, entries = read_entries(source, items, encoding, problems)
    entries = [entry for entry in entries if any(map(token, as_list(entry.answer)))]
    if not entries:
        raise DataError(f"There are no answers in {name}. It needs columns 'item' and 'key'.")

    declared = _declared_choices(choices)
    parts = [
        [token(part) for answer in as_list(entry.answer) for part in _split(spell(answer), declared)]
        for entry in entries
    ]
    right = [answer for answers in parts for answer in answers]
    singles = [answer for answer in right if len(answer) == 1]
    usual = _usual_choices(set(singles))
    # Among multiple-choice items, "AC" may mean either choice or both.
    doubtful = usual if declared is None and 2 * len(singles) >= len(right) else frozenset()
    forms: dict[str, dict[str, frozenset[str]]] = {}
    spelling: dict[str, str] = {}
    for entry, answers in zip(entries, parts, strict=True):
        form = forms.setdefault(spelling.setdefault(form_name(entry.form), entry.form), {})
        if fault := _fault(entry, answers, entry.item in form, doubtful):
            problems.add(Problem(name, entry.row, None, *fault))
        form[entry.item] = frozenset(answers)
    return Key(forms, usual if declared is None else declared and declared.union(singles), name)


def _declared_choices(choices: Codes) -> frozenset[str] | None:
    """From a list, "A,B,AB" or "ABCD". For "any" there is no list, and the set is empty."""
    if choices is None:
        return None
    given = [part for choice in as_list(choices) for part in re.split("[|,]", spell(choice))]
    if len(given) == 1:
        given = [] if fold(given[0]) == "any" else list(given[0].replace(" ", ""))
    return frozenset(map(token, given))


def _split(text: str, declared: frozenset[str] | None) -> list[str]:
    """Several answers are parted by "|"; single characters also by a comma, a slash, a space or "or"."""
    parts = _ANY_SEPARATOR.split(text.strip())
    is_literal = declared is not None and (not declared or token(text) in declared)
    if is_literal or re.fullmatch(r"\d,0|0,\d", text.strip()) or any(len(part) != 1 for part in parts):
        parts = text.split("|")
    return [part for part in parts if part.strip()]


def _fault(
    entry: Entry, answers: list[str], repeated: bool, doubtful: frozenset[str]
) -> tuple[str, str] | None:
    gives = f"The key gives {spell(entry.answer)!r} for item {entry.item!r}"
    if not entry.item:
        return f"The key has an answer, {spell(entry.answer)!r}, with no item", "Name it, or delete the row."
    if repeated:
        advice = "Put several right answers in one cell, as in A|C, and tell forms apart in a column 'form'."
        return f"The key has item {entry.item!r} twice", advice
    if (
        not answers
        or any(answer.startswith("#") for answer in answers)
        or spell(entry.answer) in ("NA", "NaN")
    ):
        return gives, "Give its right answer, or leave the cell empty if the item is not on this form."
    if any(len(set(answer) & doubtful) == len(answer) > 1 for answer in answers):
        return gives, (
            "If any one of these is right, part them, as in A|C. If it is one answer, list all that can be "
            f"given, as in {option('choices', 'A,B,C,AB,AC,BC')}, or pass 'any'."
        )
    return None


def _usual_choices(right: set[str]) -> frozenset[str]:
    """A to E, or 1 to 4, and further if the key goes further. Anything else is more likely a code."""
    choices = set(right)
    for pair in ({"t", "f"}, {"y", "n"}):
        if choices & (pair - {"f"}):
            choices |= pair
    if letters := choices & set("abcdefghij") - ({"f"} if "t" in choices else set()):
        choices |= set(string.ascii_lowercase[: string.ascii_lowercase.index(max({*letters, "e"})) + 1])
    if digits := choices & set(string.digits):
        highest = int(max(digits))
        choices |= set(string.digits[:2] if highest <= 1 else string.digits[1 : max(highest, 4) + 1])
    return frozenset(choices)
