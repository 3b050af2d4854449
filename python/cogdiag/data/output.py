"""Output files, which appear whole or not at all."""

import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cogdiag.data.formats.frames import as_tables
from cogdiag.data.formats.text_writer import write_delimited
from cogdiag.data.tables import FilePath, as_path, split_sheet
from cogdiag.errors import DataError
from cogdiag.resources import thread_count

_SEPARATORS = {"": ",", ".csv": ",", ".txt": "\t", ".tsv": "\t"}


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a scratch path to write to, which takes the place of `path` if all goes well."""
    given = as_path(path)
    try:
        if given.is_char_device() or given.is_fifo():  # Such as /dev/stdout, which must not be replaced.
            yield given
            return
        target = given.resolve()
        scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
        scratch.touch(exist_ok=False)
        try:
            if target.is_file():  # A file that was private stays so.
                shutil.copymode(target, scratch)
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_output(path: FilePath, inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    target = as_path(path)
    if target.is_dir():
        raise DataError(f"Cannot write {path}: it is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise DataError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
    for source in (split_sheet(given)[0] for given in inputs if given):
        if source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise DataError(
                f"{path} is in the folder {source}, and would be read as input. Write it elsewhere."
            )
        if target.is_file() and source.exists() and target.samefile(source):
            raise DataError(
                f"{path} is one of the input files, and would be overwritten. Choose another name."
            )


def table_format(path: FilePath) -> str:
    """The extension that says how to write a table, apart from any ".gz"."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SEPARATORS and not name.endswith((".xlsx", ".parquet")):
        raise DataError(
            f"Cannot write a table to {path}. End its name with .csv, .tsv, .csv.gz, .xlsx or .parquet."
        )
    return suffix


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: FilePath,
    *,
    rounded: bool = False,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """Write a table as CSV, TSV, Excel or Parquet, by the path's extension, with its index first.

    No text becomes a formula in a spreadsheet, and an index named "id" is kept letter for letter.
    With `rounded`, text files give probabilities to ten decimals, which is quicker than all their digits.
    The table may come as chunks with the same columns, which are written as they come.
    """
    suffix = table_format(path)
    chunks = as_tables([table] if isinstance(table, pd.DataFrame) else table)
    if (first := next(chunks, None)) is None:
        raise DataError(f"There is no table to write to {path}.")
    tables = chain([first], chunks)
    report = progress or (lambda share: None)
    with replacing(path) as scratch:
        if suffix == ".parquet":
            from pyarrow import parquet

            with pa.OSFile(str(scratch), "wb") as file, parquet.ParquetWriter(file, first.schema) as writer:
                for part in tables:
                    writer.write_table(part)
        elif suffix == ".xlsx":
            from cogdiag.data.formats.excel_writer import write_workbook

            write_workbook(tables, scratch, report)
        else:
            zipped = Path(path).suffix.lower() == ".gz"
            write_delimited(
                tables,
                scratch,
                _SEPARATORS[suffix],
                zipped=zipped,
                rounded=rounded,
                threads=thread_count(threads),
                progress=report,
            )
