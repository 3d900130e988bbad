"""A wheel holds only what pyproject.toml lists, which an editable install does not show."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
PACKAGES = {
    ".".join((name, *marker.parent.relative_to(ROOT / folder).parts)): marker.parent
    for name, folder in SETUPTOOLS["package-dir"].items()
    for marker in (ROOT / folder).rglob("__init__.py")
}


def test_every_package_is_listed():
    assert sorted(SETUPTOOLS["packages"]) == sorted(PACKAGES)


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
