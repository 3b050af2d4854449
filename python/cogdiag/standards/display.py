"""How results print, in a terminal and in a notebook."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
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
        return "\n\n".join(map(_text, self._blocks()))

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<p>{escape(block)}</p>"
            if isinstance(block, str)
            else block.to_html(float_format=_DECIMALS, na_rep="", max_rows=_MOST_ROWS)
            for block in self._blocks()
        )


def _text(block: Block) -> str:
    if isinstance(block, str):
        return "\n".join(textwrap.fill(line, 100) for line in block.splitlines())
    text = block.to_string(float_format=_DECIMALS, na_rep="-", max_rows=_MOST_ROWS)
    return "\n".join(f"  {line}".rstrip() for line in text.splitlines())


def ordered_index(labels: Sequence[Any], codes: Any) -> pd.MultiIndex:
    """An index that sorts as its labels are listed, so that pandas slices it without complaint."""
    return pd.MultiIndex(labels, codes, names=[axis.name for axis in labels])


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 item" or "2,922 examinees"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
