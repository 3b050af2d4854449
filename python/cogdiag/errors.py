"""The errors and warnings that cogdiag raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class DataError(ValueError):
    """Bad input. The message names the place, the value and the way out."""


class Unavailable(DataError):
    """A statistic cannot be had for this model and these data. The message says why."""


class ConvergenceWarning(UserWarning):
    """An estimation ran out of iterations before it reached its optimum."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Name a few things, and count the rest."""
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence, with a space before it, that offers the nearest known name; or nothing."""
    spelling = {str(other).casefold(): str(other) for other in known}
    nearest = get_close_matches(str(name).casefold(), spelling, n=1)
    return f" Did you mean {spelling[nearest[0]]!r}?" if nearest else ""


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if value not in (choices := tuple(choices)):
        raise DataError(
            f"{option}={value!r} is not one of {listing(choices, 20)}.{suggestion(value, choices)}"
        )
