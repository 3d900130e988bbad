"""The rules of the layout that import-linter cannot hold."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PURE = (
    "agents",
    "backends",
    "coordinator",
    "engine",
    "forge",
    "hosts",
    "plan",
    "policy",
    "protocol",
    "trace",
    "worker",
)
IMPURE_MODULES = {
    *("asyncio", "concurrent", "fcntl", "glob", "multiprocessing", "os", "pathlib", "psutil", "pykka"),
    *(
        "random",
        "secrets",
        "shutil",
        "signal",
        "socket",
        "subprocess",
        "tempfile",
        "threading",
        "time",
        "uuid",
    ),
}
IMPURE_CALLS = {"open", "print", "input", "now", "today", "utcnow"}


def nodes(path):
    return list(ast.walk(ast.parse(path.read_text())))


def libraries(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", ["cli", "actors/operations", "actors/runtime", "actors/store"])
def test_a_ledgers_states_are_read_through_its_overview(package):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    for path in paths:
        read = (ast.unparse(node) for node in nodes(path) if isinstance(node, ast.Attribute))
        assert not [each for each in read if re.search(r"\.coordinator$|ledger\.(hosts|workers)$", each)], (
            path
        )


def test_the_worker_knows_no_kind_of_channel():
    paths = list((ROOT / "actors/worker").rglob("*.py"))
    assert paths
    for path in paths:
        assert not re.search(
            r"(?i)\bacp|agents\.terminal|Terminal(Channel|State)|\.protocol ==", path.read_text()
        ), path


@pytest.mark.parametrize("package", PURE)
def test_a_pure_package_has_no_threads_clocks_randomness_or_io(package):
    paths = list((ROOT / "actors" / package).rglob("*.py"))
    assert len(paths) > 1
    for path in paths:
        assert not IMPURE_MODULES.intersection(libraries(path)), path
        calls = [node.func for node in nodes(path) if isinstance(node, ast.Call)]
        assert not {getattr(call, "id", getattr(call, "attr", "")) for call in calls} & IMPURE_CALLS, path
