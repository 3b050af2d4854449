"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from cogdiag.errors import DataError

# Each extra's module, and the package that brings it.
EXTRAS = {
    "dask": ("dask.distributed", '"dask[dataframe,distributed]"'),
    "pdf": ("typst", "typst"),
    "stats": ("pyreadstat", "pyreadstat"),
}


def require_extra(extra: str, job: str) -> ModuleType:
    """The module that an extra brings. `job` is the subject of the error's first sentence."""
    module, package = EXTRAS[extra]
    try:
        return import_module(module)
    except ImportError as error:
        # cogdiag is not on PyPI, so a command with its name could fetch someone else's package.
        raise DataError(
            f'{job} needs the extra "{extra}" ({error}). Install it with: pip install {package} '
            f'(or, in a clone of cogdiag, pip install ".[{extra}]")'
        ) from None
