"""A wheel holds only what pyproject.toml lists, which an editable install does not show."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SETUPTOOLS = PYPROJECT["tool"]["setuptools"]
PACKAGES = {
    ".".join((name, *marker.parent.relative_to(ROOT / folder).parts)): marker.parent
    for name, folder in SETUPTOOLS["package-dir"].items()
    for marker in (ROOT / folder).rglob("__init__.py")
}


def test_every_file_is_in_the_wheel():
    data = SETUPTOOLS["package-data"]
    shipped = {
        path
        for name, folder in PACKAGES.items()
        for pattern in ("*.py", *data.get("*", ()), *data.get(name, ()))
        for path in folder.glob(pattern)
    }
    present = {
        path
        for folder in SETUPTOOLS["package-dir"].values()
        for path in (ROOT / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert present - shipped == set()


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_dependencies_are_exactly_what_is_imported():
    def normal(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    modules = {
        name for folder in PACKAGES.values() for path in folder.glob("*.py") for name in imported_by(path)
    }
    providers = packages_distributions()
    imported = {
        normal(providers[name][0]) for name in modules - sys.stdlib_module_names - {"segue", "_typeshed"}
    }

    assert imported == {normal(each.partition(">=")[0]) for each in PYPROJECT["project"]["dependencies"]}
