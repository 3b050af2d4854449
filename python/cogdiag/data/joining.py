"""Chunks of responses, joined into one. All but the packed answers stay on disk until they are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogdiag.arrays import frozen
from cogdiag.data.cells import Marks
from cogdiag.data.ledger import Ledger
from cogdiag.data.packed import Choices, Planes, Responses, Tally
from cogdiag.data.spill import Spill


def joined(chunks: Iterator[Responses], ledger: Ledger) -> Responses:
    first = next(chunks)
    answers, others = Spill[Planes](), Spill[Responses]()
    for chunk in chain([first], chunks):
        answers.append(chunk.planes)
        carried = None if chunk.carried is None else chunk.carried.reset_index(drop=True)
        others.append(replace(chunk, ids=pd.RangeIndex(0), planes=chunk.planes[:, :0], carried=carried))
    if len(answers) == 1:
        return first
    planes, end = np.empty((len(first.planes), ledger.count), np.uint8), 0
    for own in answers:
        planes[:, end : (end := end + own.shape[1])] = own
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()  # What the parser left with the allocators, which a fit would not reuse.
    parts, ids = others.mapped(), ledger.ids
    tables = [part.carried for part in parts if part.carried is not None]
    return replace(
        first,
        ids=ids,
        planes=frozen(planes),
        unused_columns=tuple(dict.fromkeys(name for part in parts for name in part.unused_columns)),
        carried=pd.concat(tables, ignore_index=True).set_axis(ids) if tables else None,
        choices=first.choices and _choices([part.choices for part in parts if part.choices]),
        tally=sum((part.tally or Tally() for part in parts), Tally()),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _choices(parts: list[Choices]) -> Choices:
    forms = [part.forms for part in parts if part.forms is not None]
    marks = _JoinedOnDemand([part.marks for part in parts])
    return replace(parts[0], marks=marks, forms=np.concatenate(forms) if len(forms) == len(parts) else None)


@dataclass(frozen=True)
class _JoinedOnDemand(Sequence[Marks]):
    by_chunk: list[Sequence[Marks]]

    def __len__(self) -> int:
        return len(self.by_chunk[0])

    def __getitem__(self, item: Any) -> Any:
        return Marks.joined([marks[item] for marks in self.by_chunk])
