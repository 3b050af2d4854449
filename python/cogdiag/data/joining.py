"""Chunks of responses, joined into one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cogdiag.arrays import frozen
from cogdiag.data.cells import Marks
from cogdiag.data.ledger import Ledger
from cogdiag.data.packed import Responses
from cogdiag.data.packing import Choices, Tally


def joined(chunks: Iterator[Responses], ledger: Ledger) -> Responses:
    first = next(chunks)
    # The ledger has the ids, so they are let go of here.
    rest = [replace(chunk, ids=first.ids, carried=_unlabelled(chunk.carried)) for chunk in chunks]
    if not rest:
        return first
    parts, ids = [first, *rest], ledger.ids
    carried = [part.carried for part in parts if part.carried is not None]
    return replace(
        first,
        ids=ids,
        planes=frozen(np.concatenate([part.planes for part in parts], axis=1)),
        unused_columns=tuple(dict.fromkeys(name for part in parts for name in part.unused_columns)),
        carried=pd.concat(carried, ignore_index=True).set_axis(ids) if carried else None,
        choices=first.choices and _choices([part.choices for part in parts if part.choices]),
        tally=sum((part.tally or Tally() for part in parts), Tally()),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _unlabelled(table: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if table is None else table.reset_index(drop=True)


def _choices(parts: list[Choices]) -> Choices:
    forms = [part.forms for part in parts if part.forms is not None]
    marks = [_marks(own) for own in zip(*(part.marks for part in parts), strict=True)]
    return replace(parts[0], marks=marks, forms=np.concatenate(forms) if len(forms) == len(parts) else None)


def _marks(parts: Sequence[Marks]) -> Marks:
    places: dict[object, int] = {}
    tables = [[places.setdefault(value, len(places)) for value in part.values] for part in parts]
    kind = np.min_scalar_type(len(places))
    codes = [np.array(table, kind).take(part.codes) for table, part in zip(tables, parts, strict=True)]
    return Marks(np.concatenate(codes), list(places))
