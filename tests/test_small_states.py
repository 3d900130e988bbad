"""No record of an actor grows past what a reader can hold in mind."""

import ast
from pathlib import Path

ACTORS = Path(__file__).parents[1] / "actors"
PACKAGES = ("agents", "coordinator", "forge", "hosts", "worker")
FIELDS_MAX = 15
LARGER = {
    "agents/program.py:Program": "It is a constant that holds all that is known of one program, not a state.",
    "coordinator/state.py:CoordinatorState": "It only holds the parts, each of which is a small record.",
}
"""Each with its reason."""


def fields_of(definition):
    """Those that the class declares, and those that its methods set on `self`."""
    declared = {node.target.id for node in definition.body if isinstance(node, ast.AnnAssign)}
    return declared | {
        node.attr
        for node in ast.walk(definition)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }


def field_counts():
    return {
        f"{path.relative_to(ACTORS)}:{node.name}": len(fields_of(node))
        for package in PACKAGES
        for path in (ACTORS / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ClassDef)
    }


def test_no_record_of_an_actor_is_large_without_a_reason():
    counts = field_counts()

    assert {name.partition("/")[0] for name in counts} == set(PACKAGES)
    assert {name for name, count in counts.items() if count > FIELDS_MAX} == set(LARGER)


def test_fields_are_counted_however_they_are_made():
    source = (
        "class Row:\n    a: int\n    def adopt(self, other):\n        self.b, self.c = other.d = self.e, 0"
    )

    assert fields_of(ast.parse(source).body[0]) == {"a", "b", "c"}
