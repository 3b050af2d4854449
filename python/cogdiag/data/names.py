"""Matching the names of items and columns as people type them."""

import unicodedata
from collections.abc import Iterable, Sequence

# The usual headings of a column, the surest first.
ID_HEADINGS = (
    "id",
    *(
        f"{who}{space}id"
        for who in ("examinee", "student", "candidate", "person", "pupil")
        for space in ("_", " ", "")
    ),
    "idstud",
    *(f"{who}{space}number" for who in ("student", "candidate") for space in ("_", " ")),
    "学号",
    "考号",
    "准考证号",
    "examinee",
    "student",
    "candidate",
    "person",
    "pupil",
)
ITEM_HEADINGS = ("item", "item_id", "item id", "itemid", "item_name", "item name", "items", "question")
SCORE_HEADINGS = ("score", "correct", "response", "resp")
CHOICE_HEADINGS = ("response", "answer", "choice", "resp")
STEP_HEADINGS = ("step", "cat")
FORM_HEADINGS = ("form", "booklet", "version")


def fold(name: object) -> str:
    """One spelling for names that differ only in case, stray spaces or the width of their characters."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def places_of(wanted: Iterable[object], names: Iterable[object]) -> list[list[int]]:
    """Where each wanted name stands among `names`: spelt exactly, or failing that, folded."""
    texts = [str(name) for name in wanted]
    spelt = set(texts)
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for place, name in enumerate(map(str, names)):
        if name in spelt:
            exact.setdefault(name, []).append(place)
        else:
            folded.setdefault(fold(name), []).append(place)
    return [exact.get(text) or folded.get(fold(text), []) for text in texts]


def place_of_heading(headings: Sequence[str], names: Iterable[object]) -> int | None:
    """The place of the surest heading that is among `names`."""
    folded = [fold(name) for name in names]
    return next((folded.index(heading) for heading in headings if heading in folded), None)


def option(name: str, value: object) -> str:
    """An option as it is written in Python, and on the command line."""
    typed = str(value) if str(value).lstrip("-.").replace("_", "").isalnum() else repr(str(value))
    return f"{name}={value!r} (--{name.replace('_', '-')} {typed})"
