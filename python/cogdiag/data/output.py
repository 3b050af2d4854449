"""Output files, which appear whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a scratch path to write to, which takes the place of `path` if all goes well."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    """Write a table, with its index as the first column."""
    with replacing(path) as scratch:
        table.to_csv(scratch)
