"""The TOML files that people write: descriptors and studies."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from cogdiag.data.formats import decoding
from cogdiag.data.tables import FilePath
from cogdiag.errors import DataError, listing, suggestion

_Schema = TypeVar("_Schema")

_PLAIN_TYPES = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list in [brackets]",
    "object": "a table of keys",
    "null": "",
}
_HINTS = {
    "^[^\"']*[\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}]": "The line has a special space: type a plain one.",
    "^```": "Take out the lines of backticks.",
    "[\N{LEFT DOUBLE QUOTATION MARK}\N{LEFT SINGLE QUOTATION MARK}]": 'Put text in straight quotes: "so".',
    r"\\": "Write a path with / between folders, or put it in 'single quotes'.",
    r"^\s*\[": 'Each section is named once, and a name with spaces or accents is quoted: [skills."so on"].',
    "": 'Write each key once, as key = "text", key = 1.5, key = true or key = ["a", "b"].',
}


def read_text(path: FilePath, encoding: str) -> str:
    file = Path(path).expanduser()
    try:
        return decoding.read_text(file, encoding)
    except FileNotFoundError:
        beside = [other.name for other in file.parent.glob("*")]
        raise DataError(f"There is no file {file}.{suggestion(file.name, beside)}") from None
    except OSError as error:
        raise DataError(f"Cannot read {file}: {error.strerror or error}.") from None


def read_toml(path: FilePath, encoding: str) -> dict[str, Any]:
    lines = re.split("\r\n?|\n", read_text(path, encoding))
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = lines[int(number[1]) - 1] if number else ""
        hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, line))
        shown = f": {line.strip()[:80]}" if line else ""
        raise DataError(f"{Path(path).name} is not valid TOML. {error}{shown}\n{hint}") from None


def convert(content: Mapping[str, Any], schema: type[_Schema], source: str) -> _Schema:
    """The content as a `schema`, after refusing any key or value that has no place in it."""
    root = inspect.type_info(schema)
    _check(content, root, (), root, source)
    return msgspec.convert(content, schema)


def _options(kind: inspect.Type) -> tuple[inspect.Type, ...]:
    return kind.types if isinstance(kind, inspect.UnionType) else (kind,)


def _place(path: tuple[str, ...]) -> str:
    return f"under [{'.'.join(path)}]" if path else "at the top"


def _homes(key: str, kind: inspect.Type, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The sections that have such a key."""
    for option in _options(kind):
        for field in option.fields if isinstance(option, inspect.StructType) else ():
            yield from [path] if field.name == key else _homes(key, field.type, (*path, field.name))


def _check(table: Any, kind: inspect.Type, path: tuple[str, ...], root: inspect.Type, source: str) -> None:
    assert isinstance(kind, inspect.StructType)
    fields = {field.name: field for field in msgspec.structs.fields(kind.cls)}
    for key in table:
        if key not in fields:
            homes = " or ".join(map(_place, _homes(key, root)))
            advice = f" It belongs {homes}." if homes else suggestion(key, fields)
            raise DataError(
                f"{source} has an unknown key {key!r} {_place(path)}."
                f"{advice or f' The keys there are {listing(fields, 20)}.'}"
            )
    for field in kind.fields:
        if field.name not in table:
            if field.required:
                wanted = f"the key {field.name!r} {_place(path)}" if path else f"a section [{field.name}]"
                raise DataError(f"{source} needs {wanted}. Add it.")
            continue
        value = table[field.name]
        for inner, inner_kind, inner_path in _sections(value, field.type, (*path, field.name)):
            _check(inner, inner_kind, inner_path, root, source)
        try:
            msgspec.convert(value, fields[field.name].type)
        except msgspec.ValidationError as error:
            raise DataError(
                f"{source} has {field.name} = {repr(value)[:80]} {_place(path)}. "
                f"{_advice(error, value, field.type)}"
            ) from None


def _sections(
    value: Any, kind: inspect.Type, path: tuple[str, ...]
) -> Iterator[tuple[Any, inspect.Type, tuple[str, ...]]]:
    """The tables with fixed keys that a value holds."""
    for option in _options(kind) if isinstance(value, Mapping) else ():
        if isinstance(option, inspect.StructType):
            yield value, option, path
        elif isinstance(option, inspect.DictType):
            for name, inner in value.items():
                yield from _sections(inner, option.value_type, (*path, str(name)))


def _advice(error: msgspec.ValidationError, value: Any, kind: inspect.Type) -> str:
    wanted = re.match(r"Expected `([^`]*)`([^,]*)", str(error))
    if wanted:
        names = filter(None, (_PLAIN_TYPES.get(name, name) for name in wanted[1].split(" | ")))
        within = "Each entry" if " - at " in str(error) else "It"
        return f"{within} must be {' or '.join(names)}{wanted[2].partition(' - at ')[0]}."
    inner = [getattr(option, "item_type", option) for option in _options(kind)]
    choices = [choice for option in inner for choice in getattr(option, "values", ())]
    return f"The choices are {listing(choices, 20)}.{suggestion(value, choices)}" if choices else f"{error}."
