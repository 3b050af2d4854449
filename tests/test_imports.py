"""Imports run one way. Those inside functions and those for type checkers count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import cogdiag as cd

SOURCE = Path(cd.__file__).parent
# From the bottom. The modules beside the packages are below them all, but for those named here.
LAYERS = [
    *("data", "model", "evaluation", "calibration", "selection", "standards", "feedback", "report"),
    *("examples", "study", "cli", "__main__"),
]
FILES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                yield name if name in FILES or alias.name == "_core" else node.module


IMPORTS = {module: FILES.keys() & set(imported_by(path)) for module, path in FILES.items()}


def height(module):
    # The top-level names stand for everything but the command.
    layer = "cli" if module == "cogdiag" else module.split(".")[1]
    return LAYERS.index(layer) if layer in LAYERS else -1


def test_every_package_has_its_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= set(LAYERS)


def test_no_module_imports_from_a_higher_layer():
    assert "cogdiag.model.model" in IMPORTS["cogdiag.calibration.fitting"]
    upward = [(user, used) for user in IMPORTS for used in IMPORTS[user] if height(used) > height(user)]
    assert upward == []


def test_no_modules_import_each_other():
    TopologicalSorter(IMPORTS).prepare()  # Raises CycleError, which names the modules.
