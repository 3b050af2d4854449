"""How results print, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import pandas as pd

Block = str | pd.DataFrame

_DECIMALS = "{:.3f}".format
_MOST_ROWS = 60


class Printable(ABC):
    """A result that shows itself as a run of sentences and tables."""

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    def __repr__(self) -> str:
        return "\n\n".join(block if isinstance(block, str) else _text(block) for block in self._blocks())

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<p>{escape(block)}</p>"
            if isinstance(block, str)
            else block.to_html(float_format=_DECIMALS, na_rep="", max_rows=_MOST_ROWS)
            for block in self._blocks()
        )


def _text(table: pd.DataFrame) -> str:
    text = table.to_string(float_format=_DECIMALS, na_rep="-", max_rows=_MOST_ROWS)
    return "\n".join(line.rstrip() for line in text.splitlines())


def listing(labels: Iterable[object], most: int = 6) -> str:
    """The first few labels, for a message."""
    names = [str(label) for label in labels]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def ordered_index(labels: Sequence[Any], codes: Any) -> pd.MultiIndex:
    """An index that sorts as its labels are listed, so that pandas slices it without complaint."""
    return pd.MultiIndex(labels, codes, names=[axis.name for axis in labels])


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 item" or "2,922 examinees"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
