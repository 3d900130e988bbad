import ast
from pathlib import Path

from segue.actors.agents.programs import PROGRAMS

ROOT = Path(__file__).parents[3]


def test_only_a_programs_own_file_holds_its_name():
    """But for the default of the plan's `agent`. The simulator has its own models of the programs."""
    named = {
        (path.relative_to(ROOT).as_posix(), node.value)
        for package in ("actors", "cli")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in PROGRAMS and node.value != path.stem
    }

    assert named == {("actors/plan/keys.py", "claude")}
