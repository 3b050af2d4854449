"""Writes reference.md from the docstrings: python docs/make_reference.py"""

import ast
import inspect
import re
import textwrap
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import cogdiag as cd

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Every public name of `import cogdiag as cd`. `python docs/make_reference.py` makes this page from the
docstrings, which `help()` shows too. For a command's options, use `cogdiag COMMAND --help`."""
CHAPTERS = {
    "Reading and writing": ["data"],
    "Fitting": ["calibration", "evaluation", "cluster"],
    "Models and scoring": ["model", "examples"],
    "Selection": ["selection"],
    "Standard setting": ["standards"],
    "Feedback and reports": ["feedback", "report"],
    "Studies": ["study"],
    "Errors": ["errors"],
}
BUILT_BY_USERS = {"Bootstrap", "HigherOrder", "Levels", "LogLinear", "Replicates"}
FOR_THE_PACKAGE = {"check_form", "check_tops", "evidence", "scorer", "search", "specification"}


def is_public(member):
    return not member.startswith("_") and member not in FOR_THE_PACKAGE


def public_objects():
    return {name: getattr(cd, name) for name in cd.__all__ if name != "__version__"}


def one_line(text):
    return " ".join(text.split()).replace("``", "`")


def call(name, function):
    """The signature without its annotations, which print differently on each version of Python."""
    parameters = inspect.signature(function).parameters.values()
    plain = inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"])
    text = textwrap.fill(f"{name}{plain}", 100, subsequent_indent="    ", break_on_hyphens=False)
    return f"```\n{text}\n```"


def prose(documented):
    """The paragraphs of a docstring in NumPy's style, as Markdown."""
    opening, *sections = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(documented), flags=re.MULTILINE)
    yield from map(one_line, opening.strip().split("\n\n"))
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S.*)\n((?: +.*\n?)+)", body, flags=re.MULTILINE)
        if heading in ("Parameters", "Attributes"):
            yield "\n".join(f"- `{names}`: {one_line(text)}" for names, text in entries)
        else:
            yield f"*{heading}:* {one_line(body)}"


def attributes(owner):
    """The fields and documented properties of one class. A field's docstring is only in the source."""
    (definition,) = ast.parse(inspect.getsource(owner)).body
    for field, after in pairwise([*definition.body, None]):
        match field, after:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(text)):
                yield name, text
            case ast.AnnAssign(ast.Name(name)), _:
                yield name, ""
    for name, member in vars(owner).items():
        if isinstance(member, property | cached_property) and member.__doc__:
            yield name, member.__doc__


def members(name, kind):
    owners = [owner for owner in kind.__mro__[::-1] if owner.__module__.startswith("cogdiag.")]
    texts = {key: text for owner in owners for key, text in attributes(owner) if is_public(key)}
    plain = ", ".join(f"`.{key}`" for key, text in texts.items() if not text and name not in BUILT_BY_USERS)
    lines = [plain, *(f"`.{key}`: {one_line(text)}" for key, text in texts.items() if text)]
    yield "\n".join(f"- {line}" for line in lines if line)
    for key in dict.fromkeys(key for owner in owners for key in vars(owner) if is_public(key)):
        method = getattr(kind, key)
        if (inspect.isfunction(method) or inspect.ismethod(method)) and method.__doc__:
            yield from (f"#### {name}.{key}", call(key, method), *prose(method))


def entry(name, thing):
    yield f"### {name}"
    if not inspect.isclass(thing) or name in BUILT_BY_USERS:
        yield call(f"cd.{name}", thing)
    yield from prose(thing)
    if inspect.isclass(thing):
        yield from members(name, thing)


def reference():
    titles = {package: title for title, packages in CHAPTERS.items() for package in packages}
    chapters, objects = {title: [] for title in CHAPTERS}, public_objects()
    for name in sorted(objects, key=lambda name: (name[0].isupper(), name)):
        chapters[titles[objects[name].__module__.split(".")[1]]].append(name)
    blocks = [INTRODUCTION]
    for title, names in chapters.items():
        blocks += [f"## {title}", ", ".join(f"`{name}`" for name in names)]
        blocks += [block for name in names for block in entry(name, objects[name])]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
