"""Text for people to read."""

import textwrap
from collections.abc import Iterable

import pandas as pd


class Text(str):
    """A string that shows as it is at a prompt and in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def section(title: str, body: pd.DataFrame | Iterable[str], most_rows: int = 60) -> str:
    """A title above an indented table or sentences; nothing if there are none."""
    if isinstance(body, pd.DataFrame):
        table = body.rename_axis(index=None, columns=None) if body.index.nlevels == 1 else body
        text = (
            table.to_string(float_format="{:.3f}".format, na_rep="-", max_rows=most_rows) if len(body) else ""
        )
    else:
        text = "\n".join(textwrap.fill(line, 98, subsequent_indent="  ") for line in body)
    return f"{title}\n{textwrap.indent(text, '  ')}" if text else ""


def page(*sections: str) -> Text:
    return Text("\n\n".join(filter(None, sections)))
