"""Keeping on disk what would outweigh the answers, when a file is read in pieces."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Generic, TypeVar

from cogdiag.errors import DataError

_Held = TypeVar("_Held")
_ALIGNMENT = 64


class Spill(Generic[_Held]):
    """A list whose first member stays in memory, so that small data never touch the disk."""

    def __init__(self) -> None:
        self._first: list[_Held] = []
        self._spans: list[list[slice]] = []
        """For each later member, where its pickle and its arrays stand in the file."""

    def __len__(self) -> int:
        return len(self._first) + len(self._spans)

    def append(self, member: _Held) -> None:
        if not self._first:
            self._first.append(member)
            return
        arrays: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(member, 5, buffer_callback=arrays.append)
        try:
            self._spans.append([self._write(pickled), *(self._write(own.raw()) for own in arrays)])
            self._file.flush()
        except OSError as error:
            raise DataError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror or error}. "
                "Set TMPDIR to a folder with more room."
            ) from None

    def __iter__(self) -> Iterator[_Held]:
        """One at a time, each read into memory."""
        yield from self._first
        for pickled, *arrays in self._spans:
            yield pickle.loads(self._read(pickled), buffers=map(self._read, arrays))

    def mapped(self) -> list[_Held]:
        """All at once, with arrays that take memory only when they are looked at."""
        if not self._spans:
            return self._first
        whole = memoryview(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        return self._first + [
            pickle.loads(self._read(pickled), buffers=[whole[span] for span in arrays])
            for pickled, *arrays in self._spans
        ]

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spill.
        weakref.finalize(self, file.close)
        return file

    def _write(self, content: bytes | memoryview) -> slice:
        start = self._file.seek(0, 2)
        self._file.writelines([content, bytes(-len(content) % _ALIGNMENT)])
        return slice(start, start + len(content))

    def _read(self, span: slice) -> bytes:
        self._file.seek(span.start)
        return self._file.read(span.stop - span.start)
