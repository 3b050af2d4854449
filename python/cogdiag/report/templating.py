"""The templates: a user's own where they have one, and otherwise the built-in one."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2.runtime import Macro

from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing

BUILT_IN = Path(__file__).with_name("templates")


def template_folders(templates: FilePath | None) -> list[Path]:
    if templates is None:
        return [BUILT_IN]
    folder, names = Path(templates).expanduser(), sorted(file.name for file in BUILT_IN.iterdir())
    if not any((folder / name).is_file() for name in names):
        raise DataError(
            f"There are no templates in {folder}. Give a folder that holds any of {listing(names)}; "
            "`cogdiag init --templates` writes copies to start from."
        )
    return [folder, BUILT_IN]


def html_template(name: str, templates: FilePath | None, **common: Any) -> Callable[..., bytes]:
    """A function from a page's values to its HTML, in which every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template_folders(templates), encoding="utf-8-sig"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # Jinja tries attributes before keys, and failing costs it more than the rest of a page.
    environment.globals |= {
        key: SimpleNamespace(**value) if isinstance(value, dict) else value for key, value in common.items()
    }
    module = vars(_load(environment, "parts.html").module)
    parts = {key: lru_cache(4096)(macro) for key, macro in module.items() if isinstance(macro, Macro)}
    environment.filters |= parts
    template = _load(environment, name)
    # They are copied for every page, and Jinja's own ChainMap is slow to copy.
    template.globals = {**template.globals, "parts": SimpleNamespace(**parts)}

    def render(**values: Any) -> bytes:
        try:
            return template.render(values).encode(errors="replace")
        except (jinja2.TemplateError, UnicodeDecodeError, TypeError) as error:
            raise _fault(name, error) from None

    return render


def _load(environment: jinja2.Environment, name: str) -> jinja2.Template:
    try:
        return environment.get_template(name)
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        raise _fault(name, error) from None


def _fault(name: str, error: Exception) -> DataError:
    place = f" at line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
    problem = "it is not saved as UTF-8" if isinstance(error, UnicodeDecodeError) else str(error).rstrip(".")
    if isinstance(error, jinja2.TemplateNotFound):
        problem = f"there is no file {error.name}"
    return DataError(f"The template {name} has a fault{place}: {problem}. Correct it, or remove it.")
