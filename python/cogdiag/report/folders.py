"""Folders and archives of results, which appear whole or not at all."""

import os
import pickle
import secrets
import shutil
import socket
import stat
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeAlias

from cogdiag.data.output import replacing
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing

Put: TypeAlias = Callable[[str, bytes], object]

EARLIER = "earlier"
MANIFEST = "manifest.json"
_UNFINISHED = f".cogdiag-unfinished-{zlib.crc32(socket.gethostname().encode()):08x}-"


def refuse_clashes(folder: Path, names: Iterable[str], superseded: Collection[str] = ()) -> None:
    """Refuse a folder in which any of these names is taken, other than by an earlier run."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise DataError(f"Cannot write into {folder}: it is not a folder. Choose another name.")
    if taken := sorted(name for name in names if name not in superseded and os.path.lexists(folder / name)):
        raise DataError(
            f"{folder} already holds {listing(taken)}, which would be overwritten. Choose another folder."
        )


@contextmanager
def publishing(out: FilePath, superseded: Collection[str] = ()) -> Iterator[Path]:
    """Give a hidden folder to write in, whose content moves to `out` if all goes well.

    Nothing is deleted: the `superseded` entries of `out` first move to a numbered folder in `out`/earlier.
    """
    target = Path(out).expanduser().absolute()
    try:
        home = next(folder for folder in (target, *target.parents) if folder.exists())
        refuse_clashes(home, ())
        _clear_abandoned(home)
        scratch = home / f"{_UNFINISHED}{os.getpid()}-{secrets.token_hex(4)}"
        scratch.mkdir()
        try:
            yield scratch
            if target.exists():
                _merge(scratch, target, superseded)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                scratch.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {out}: {error.strerror or error}.") from None


def _clear_abandoned(folder: Path) -> None:
    """Remove what killed runs on this machine have left."""
    import psutil

    for scratch in folder.glob(f"{_UNFINISHED}*-*"):
        owner = scratch.name.removeprefix(_UNFINISHED).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(scratch, ignore_errors=True)


def _merge(scratch: Path, target: Path, superseded: Collection[str]) -> None:
    # The manifest leaves last and arrives first, so that it accounts for whatever is there at any moment.
    old = sorted((name for name in superseded if os.path.lexists(target / name)), key=MANIFEST.__eq__)
    new = sorted((entry.name for entry in scratch.iterdir()), key=MANIFEST.__ne__)
    refuse_clashes(target, new, old)
    moves = [(scratch / name, target / name) for name in new]
    if old:
        shelf = next(place for n in count(1) if not (place := target / EARLIER / str(n)).exists())
        shelf.mkdir(parents=True)
        moves = [(target / name, shelf / name) for name in old] + moves
    done = []
    try:
        for source, destination in moves:
            done.append((source.rename(destination), source))
    except BaseException:
        for moved, source in reversed(done):
            moved.rename(source)
        raise


@contextmanager
def collection(out: FilePath) -> Iterator[Put]:
    """Give a function that adds a file to a new folder, or to a new archive if the name ends with .zip."""
    target = Path(out).expanduser()
    if target.suffix.lower() == ".zip":
        refuse_clashes(target.parent, [target.name])
        with replacing(target) as scratch, _archive(scratch) as put:
            yield put
        return
    if target.is_dir() and any(not entry.name.startswith(".") for entry in target.iterdir()):
        raise DataError(f"{target} is not empty, and reports of two runs must not mix. Choose a new folder.")
    with publishing(target) as folder:

        def add(name: str, content: bytes) -> None:
            with open(f"{folder}/{name}", "xb") as file:  # noqa: PTH123 (pathlib is slower)
                file.write(content)

        yield add


class _Directory:
    """Stands in for a ZipFile's list of members, and keeps them on disk, so that memory stays flat."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.spool, self.size = spool, 0

    def __len__(self) -> int:
        return self.size

    def append(self, member: zipfile.ZipInfo) -> None:
        pickle.dump(member, self.spool)
        self.size += 1

    def __iter__(self) -> Iterator[zipfile.ZipInfo]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.size))


@contextmanager
def _archive(path: Path) -> Iterator[Put]:
    now = time.localtime()[:6]
    with tempfile.TemporaryFile(dir=path.parent) as spool, zipfile.ZipFile(path, "w") as archive:
        directory: Any = _Directory(spool)
        archive.filelist = directory

        def add(name: str, content: bytes) -> None:
            member = zipfile.ZipInfo(name, now)
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content)  # Not compressed, which takes as long as making a page.
            archive.NameToInfo.clear()

        yield add
