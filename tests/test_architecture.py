"""The two rules of the layout."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PURE = (
    "agents",
    "agents",
    "backends",
    "coordinator",
    "engine",
    "hosts",
    "plan",
    "policy",
    "protocol",
    "trace",
    "worker",
)
EDGES = ("git", "runtime", "services")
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


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = ("segue", *package)[: len(package) + 2 - node.level] if node.level else ()
            module = (*start, *filter(None, (node.module or "").split(".")))
            yield from ((*module, alias.name) for alias in node.names)


@pytest.mark.parametrize(("package", "above"), [("actors", {"simulator", "cli"}), ("simulator", {"cli"})])
def test_imports_go_one_way(package, above):
    used = {
        name[1] for path in (ROOT / package).rglob("*.py") for name in imports(path) if name[0] == "segue"
    }

    assert "actors" in used
    assert not used & above


@pytest.mark.parametrize("package", PURE)
def test_a_pure_package_has_no_threads_clocks_randomness_or_io(package):
    paths = list((ROOT / "actors" / package).rglob("*.py"))
    assert len(paths) > 1
    for path in paths:
        for name in imports(path):
            assert name[0] not in IMPURE_MODULES, (path, name)
            assert name[:3] not in {("segue", "actors", edge) for edge in EDGES}, (path, name)
        calls = [node.func for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
        assert not {getattr(call, "id", getattr(call, "attr", "")) for call in calls} & IMPURE_CALLS, path
