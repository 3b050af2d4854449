"""Text for people to read."""

import textwrap
from collections.abc import Iterable

import pandas as pd


class Text(str):
    """A string that shows as it is at a prompt and in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 item" or "2,922 examinees"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _table(table: pd.DataFrame, most_rows: int) -> str:
    """The last word of a column's name says whether it holds p-values or degrees of freedom."""
    formats = {"p": p_value, "df": "{:.0f}".format}
    kinds = {name: name.rpartition("_")[2] for name in map(str, table.select_dtypes("number"))}
    table = table.rename_axis(index=None, columns=None) if table.index.nlevels == 1 else table
    return table.to_string(
        formatters={column: formats[kind] for column, kind in kinds.items() if kind in formats},
        float_format="{:.3f}".format,
        na_rep="-",
        max_rows=most_rows,
    )


def section(title: str, body: pd.DataFrame | Iterable[str], most_rows: int = 60) -> str:
    """A title above an indented table or sentences; nothing if there are none."""
    if isinstance(body, pd.DataFrame):
        lines = _table(body, most_rows).splitlines() if len(body) else []
    else:
        lines = [part for line in body for part in textwrap.wrap(line, 98, subsequent_indent="  ")]
    return "\n  ".join([title, *map(str.rstrip, lines)]) if lines else ""


def page(*sections: str) -> Text:
    return Text("\n\n".join(filter(None, sections)))
