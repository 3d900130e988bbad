import pytest

from segue.actors.operations.planning.project_commands import guess_commands
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.starter import starter_plan
from support.git import make_repository, write

VENV, PIP, PYTEST = "python3 -m venv .venv", ".venv/bin/pip install -q", ".venv/bin/python -m pytest"
TESTS = {"tests/test_a.py": ""}
PACKAGE = "[build-system]\nrequires = []\n[project.optional-dependencies]\ntest = ['mock']\n"
APPLICATION = "[project]\ndependencies = ['a>1']\n[dependency-groups]\ndev = ['b', {include-group = 'c'}]\n"


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        (TESTS, [], "pytest"),
        (TESTS | {"pyproject.toml": PACKAGE}, [VENV, f"{PIP} -e '.[test]' pytest"], PYTEST),
        (TESTS | {"pyproject.toml": APPLICATION}, [VENV, f"{PIP} 'a>1' b pytest"], PYTEST),
        (TESTS | {"pyproject.toml": "project = 3"}, [], "pytest"),
        (
            TESTS | {"pyproject.toml": PACKAGE, "uv.lock": '"pytest"'},
            ["uv sync --extra test"],
            "uv run pytest",
        ),
        (
            {"requirements-dev.txt": "", "Makefile": "test:\n\tpytest\n"},
            [VENV, f"{PIP} -r requirements-dev.txt pytest"],
            ". .venv/bin/activate && make test",
        ),
        ({"Makefile": "test:\n", "go.mod": ""}, [], "make test"),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, ["npm install"], "npm test"),
    ],
)
def test_the_check_uses_what_the_set_up_makes_from_committed_files(tmp_path, files, setup, check):
    make_repository(tmp_path / "shop", files)
    write(tmp_path / "shop", {"package-lock.json": "Not committed."})

    assert guess_commands(tmp_path / "shop") == (setup, check)
    plan = parse_plan(starter_plan("shop", check, setup).encode(), "plan.toml")
    assert [each.run for each in plan.integration.setup] == setup
