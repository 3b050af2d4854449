"""The record of a run: what went in, with which options and versions, and what came out."""

import hashlib
import os
import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from cogdiag._core import __version__
from cogdiag.data.tables import files_in, split_sheet
from cogdiag.errors import DataError, suggestion
from cogdiag.report.folders import MANIFEST
from cogdiag.study.settings import FORMAT, Settings

_LIBRARIES = ("numpy", "pandas", "pyarrow", "scipy", "matplotlib", "jinja2", "typst")


class Input(msgspec.Struct, frozen=True):
    path: str
    """From the folder of results."""
    sha256: str


class Manifest(msgspec.Struct, frozen=True):
    format: int
    created: str
    versions: dict[str, str]
    seed: int
    inputs: dict[str, Input]
    options: dict[str, Any]
    """The study file with its defaults filled in."""
    model: str
    outputs: list[str]


def input_files(settings: Settings, study: Path | None = None) -> dict[str, Path]:
    """Every file that a run reads, by the key that names it."""
    files = {"study": study} if study else {}
    for section, key, given in settings.paths():
        path = split_sheet(given)[0]
        if not path.exists():
            beside = [other.name for other in path.parent.glob("*")]
            named = f", which is named as {key} under [{section}]" if study else ""
            raise DataError(
                f"There is no {path}{named}.{suggestion(path.name, beside) or ' Correct the path.'}"
            )
        if path.is_file():
            files[f"{section}.{key}"] = path
        elif path.is_dir() and key in ("responses", "templates"):
            inside = files_in(path)[0] if key == "responses" else sorted(filter(Path.is_file, path.iterdir()))
            files |= {f"{section}.{key}.{file.relative_to(path).as_posix()}": file for file in inside}
    return files


def hash_inputs(files: dict[str, Path], out: Path) -> dict[str, Input]:
    return {key: Input(_seen_from(out, path), _sha256(path)) for key, path in files.items()}


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


def _seen_from(folder: Path, path: str | Path) -> str:
    """Relative, so that a study and its results can move together."""
    with suppress(ValueError):  # Windows has no relative path to another drive.
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    return str(path)


def write_manifest(folder: Path, out: Path, settings: Settings, inputs: dict[str, Input], model: str) -> None:
    """Describe what `folder` holds, which is about to become `out`."""
    versions = {"cogdiag": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    manifest = Manifest(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=versions,
        seed=settings.seed,
        inputs=inputs,
        options=msgspec.to_builtins(settings.with_paths(lambda path: _seen_from(out, path))),
        model=model,
        outputs=sorted([MANIFEST, *(entry.name for entry in folder.iterdir())]),
    )
    write_json(manifest, folder / MANIFEST)


def write_json(value: object, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder holds no results of ours."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError):
        return None
    plain_names = all(Path(name).name == name and name.strip(".") for name in manifest.outputs)
    return manifest if plain_names else None
