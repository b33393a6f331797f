"""Imports go one way: a layer may use only those before it, and some may not know of others at all."""

import ast
import re

import pytest
from support import ROOT

PACKAGE = ROOT / "cnasql"

BASICS = ["spelling", "wording", "errors", "limits", "terminal", "progress", "arrays", "measures"]
LAYERS = [
    *BASICS,
    *["settings", "formulas", "engines", "sources", "factors", "dataset", "tally", "search", "results", "methods"],
    *["simulation", "studies", "output", "publishing", "api", "app", "estimator", "cli"],
]

SQL = ["sqlglot", "duckdb", "cnasql.engines", "cnasql.sources"]
KNOWS_NOTHING_OF = {
    "measures": SQL,
    "formulas": [*SQL, "pyarrow"],
    "search": [*SQL, "cnasql.dataset"],
    "tally": ["cnasql.sources"],
    "simulation": SQL,
    "output": ["cnasql.methods", "cnasql.tally", "cnasql.studies", "cnasql.simulation"],
    "cli": ["cnasql.methods", "cnasql.search", "cnasql.tally"],
}

# A result shows itself, and a model applies itself, through these late imports.
UPWARDS = {("results/result.py", "cnasql.output.showing"), ("results/model.py", "cnasql.api")}


def modules():
    """Each file's name within the package, its layer, and its syntax tree."""
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE)
        if not name.parts[0].startswith("__"):
            yield name.as_posix(), name.parts[0].removesuffix(".py"), ast.parse(path.read_text())


def imports():
    """Each file and its layer, with a dotted name that it imports."""
    for name, layer, tree in modules():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                yield from ((name, layer, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((name, layer, alias.name) for alias in node.names)


def within(imported, module):
    return imported == module or imported.startswith(module + ".")


def test_imports_go_one_way():
    upwards = [
        (name, imported)
        for name, layer, imported in imports()
        for later in LAYERS[LAYERS.index(layer) + 1 :]
        if within(imported, f"cnasql.{later}")
        and not any(name == file and within(imported, allowed) for file, allowed in UPWARDS)
    ]
    assert upwards == []


@pytest.mark.parametrize("layer", KNOWS_NOTHING_OF)
def test_a_layer_keeps_to_its_job(layer):
    found = [
        (name, imported)
        for name, importer, imported in imports()
        if importer == layer and any(within(imported, module) for module in KNOWS_NOTHING_OF[layer])
    ]
    assert found == []


def test_only_the_command_line_spells_flags():
    files = [path for path in PACKAGE.rglob("*.py") if "cli" not in path.relative_to(PACKAGE).parts]
    spelt = [
        (path.name, flag)
        for path in [*files, *(ROOT / "sql").glob("*.sql")]
        for flag in re.findall(r"(?<![\w(-])--[a-z][\w-]*", path.read_text())
    ]
    assert spelt == []


def test_the_tests_mirror_the_package():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert {name for name in packages if not list((ROOT / "tests" / name).rglob("test_*.py"))} == set()
