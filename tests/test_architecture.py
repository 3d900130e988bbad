"""The two rules of the layout, and the names in a trace, which are permanent."""

import ast
import json
from pathlib import Path

import msgspec
import pytest

from segue.actors.protocol.values import Header
from segue.actors.trace.format import StoredStep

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


def stored_shapes():
    """Each stored record's fields, with their defaults."""
    shapes, seen, todo = {}, set(), list(msgspec.inspect.multi_type_info([Header, StoredStep]))
    while todo:
        info = todo.pop()
        if isinstance(info, msgspec.inspect.StructType):
            if info.cls in seen:
                continue
            seen.add(info.cls)
            module = info.cls.__module__.rpartition(".")[2]
            shapes[f"{module}.{info.tag or info.cls.__name__}"] = {
                field.encode_name: "required" if field.required else [default_of(field)]
                for field in info.fields
            }
            todo += (field.type for field in info.fields)
        else:
            todo += (*getattr(info, "types", ()), *getattr(info, "item_types", ()))
            todo += (getattr(info, name) for name in ("item_type", "value_type") if hasattr(info, name))
    return json.loads(msgspec.json.encode(shapes, order="sorted"))


def default_of(field):
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default


def test_what_format_1_stores_keeps_its_names_and_defaults():
    released = json.loads((ROOT / "tests/actors/trace/format-1.shapes.json").read_text())
    today = stored_shapes()

    for name, fields in released.items():
        assert fields.items() <= today[name].items(), name
        assert "required" not in [today[name][new] for new in today[name].keys() - fields.keys()], name
